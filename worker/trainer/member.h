// One job inside a trainer: its rows as they are trained on, its starting weights, and what is measured
// and saved when it ends.
#ifndef UFM_WORKER_TRAINER_MEMBER_H
#define UFM_WORKER_TRAINER_MEMBER_H

#include "common/folder/event.h"
#include "common/message/orders.h"
#include "common/model/fit.h"
#include "worker/engine/engine.h"
#include "worker/trainer/fold_inputs.h"

// An order with its samples at hand.
typedef struct {
    const PackOrder *pack_order;
    const char *folder;
    const Samples *samples;
    FoldMemory *folds;
} Workload;

typedef struct {
    const PackJob *job;
    int index;         // in the order
    Settings settings; // the effective ones
    Shape shape;
    RowRange held_out;
    Samples samples; // its cells, split as it sees them
    Encoder encoder;
    TargetFit targets;
    double *known[SPLIT_COUNT]; // [outputs]: the weight of the rows in which each target is known
    MemberSpec spec;
    double seconds; // its share of the time spent so far
    Curve curve;
    BestEpoch best;
    bool finished;
} Member;

// All but the arrays.
MemberSpec member_spec_from(const Settings *settings, int outputs);

// Shares the inputs and targets of one of the `earlier` members where it can.
Status member_prepare(const Workload *workload, int index, const Member *earlier, int earlier_count,
                      Arena *arena, Member *member, Error *error);

// A state of this member at `step`, over the caller's arrays.
TrainingState member_state(const Member *member, int64_t step, float *weights, float *slots);

// Draws the weights, or reads those of the job's init file, as far as they fit.
Status member_initial_weights(const Workload *workload, const Member *member, float *weights, Error *error);

double member_ufm_mse(const Workload *workload, const Member *member);

// `position` is the member's place in the pack, and `weights` are its final ones.
Status member_measure_collapse(const Member *member, Pack *pack, int position, const float *weights,
                               double nrc[COLLAPSE_MEASURES], Error *error);

// From a finished job's state.
Status member_save_model(const Workload *workload, const Member *member, TrainingState state, Error *error);

#endif
