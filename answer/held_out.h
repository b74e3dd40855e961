// A predictor taken apart by fold, so that a training row can be given to networks that have not seen it.
#ifndef UFM_ANSWER_HELD_OUT_H
#define UFM_ANSWER_HELD_OUT_H

#include "answer/source.h"
#include "common/model/predictor.h"

typedef struct {
    RowRange rows;
    // The networks that held these rows out, weighted to stand for all folds; and ridge regression, which has
    // seen every row. A target's weights add up to less than 1 if no such network has it.
    Predictor predictor;
} Fold;

typedef struct {
    const DatasetInfo *dataset;
    const Samples *samples;
    const float *ridge_validation; // as in a Ridge, if that is a member
    Fold *folds;                   // by their rows, which do not overlap; none without validation rows
    int fold_count;
} HeldOut;

static inline bool member_is_ridge(const PredictorMember *member) {
    return !member->model.job;
}

// Sets the folds.
Status held_out_divide(JobSource source, const Predictor *predictor, Arena *arena, HeldOut *held_out,
                       Error *error);

// Some of the held-out rows, in order. Those of fold k are from fold_starts[k] up to fold_starts[k + 1].
typedef struct {
    int count, *rows, *fold_starts;
    float *cells; // [count][inputs]
} RowSample;

// So many, spread evenly over those with a weight above 0; and up to as many again for targets that are
// rarely known.
Status held_out_sample(const HeldOut *held_out, int most, Arena *arena, RowSample *sample, Error *error);

// Of a training row, in the data's units; NaN in a gap.
double held_out_truth(const HeldOut *held_out, int row, int target);

// The number of a training row's group. Without groups, each row is one.
int group_of_row(const DatasetInfo *dataset, int row);

// Place number `i` of `count` among `total`. Its jitter keeps the choice from falling in step with episodes.
int spread_evenly(int i, int count, int total);

#endif
