// Validation rows are no part of a dataset: each job cuts its own from the training rows.
#ifndef UFM_JOB_HOLDOUT_H
#define UFM_JOB_HOLDOUT_H

#include "common/job/job.h"

// Each fold needs a row, and a group if there are groups.
static inline int dataset_most_folds(const DatasetInfo *dataset) {
    return dataset->cut_count > 0 ? dataset->cut_count + 1 : dataset->rows[SPLIT_TRAIN];
}

// The rows that a job with this `fold` of so many `folds` holds out.
static inline RowRange dataset_fold(const DatasetInfo *dataset, int fold, int folds) {
    Job job = {.settings = settings_defaults()};
    job.settings.of[KEY_FOLDS] = folds;
    job.settings.of[KEY_FOLD] = fold;
    return job_held_out(&job, dataset);
}

// False if `validation` and `folds` cannot be met with these rows, as only a damaged manifest has it.
bool job_can_hold_out(const Job *job, const DatasetInfo *dataset);

// The samples with `held_out` as their validation split. Rows are copied only where that leaves a gap. Pixels
// stay as they are, and weights are not scaled again.
Status samples_hold_out(const Samples *all, RowRange held_out, Arena *arena, Samples *samples, Error *error);

#endif
