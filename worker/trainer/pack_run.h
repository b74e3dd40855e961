// A pack in training, with what is known of its members. The steps of train.c share it.
#ifndef UFM_WORKER_TRAINER_PACK_RUN_H
#define UFM_WORKER_TRAINER_PACK_RUN_H

#include "worker/trainer/lent_cores.h"
#include "worker/trainer/member.h"
#include "worker/trainer/recorder.h"

typedef struct {
    const Workload *workload;
    Recorder *recorder;
    Hint device;
    Arena arena;
    Member *members;
    int count, unfinished;
    PackSpec spec;
    Pack *pack;
    LentCores lent_cores;
    int threads; // as last set; 0 while they are the device's
    PackChoice choice;
    float *weights, *slots; // one member's, on their way in or out
    int64_t *diverged_at;
    bool *improved;              // [count]: the last epoch was the member's best so far
    bool *best_is_in_pack;       // [count]: the pack keeps newer best weights than the member has
    double *errors[SPLIT_COUNT]; // [count][targets], from the last measurement
    double *last_errors;         // [count][SPLIT_COUNT], on their way to the coordinator
    int64_t step, saved_step, slice;
    int64_t last_epoch; // of this run: the jobs' own, or a rung of halving
    double charged_until, saved_at, reported_at;
    double step_seconds, steps_a_pass; // a pass over all rows costs as much as that many steps
} PackRun;

// Prepares the order's jobs [first, first + count), and the pack's spec. Set the first three fields before.
Status pack_run_prepare(PackRun *run, int first, int count, Error *error);

// Either all members of a pack keep their best weights, or none.
bool pack_run_keeps_best(const PackRun *run);

void pack_run_retire(PackRun *run, Member *member);

// Shares the time since the last call among the members.
void pack_run_charge_time(PackRun *run);

// Call often. It also tells the coordinator that this trainer is alive.
void pack_run_send_progress(PackRun *run);

#endif
