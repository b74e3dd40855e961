// Ridge regression: the baseline that a network must beat, and a member of the ensemble where none does.
// Inputs are scaled robustly, and each target takes the penalty with the least error over five folds.
#ifndef UFM_ANSWER_RIDGE_H
#define UFM_ANSWER_RIDGE_H

#include "common/job/inputs.h"
#include "common/model/model.h"

// Both are NULL for images, and for a table on which a fit to all rows would take more than several seconds.
typedef struct {
    Model *model;            // fitted to all training rows
    const float *validation; // [training rows][targets], as cells: each row by the fit without its fold
} Ridge;

Status ridge_fit(const DatasetInfo *dataset, const Samples *samples, Arena *arena, Ridge *ridge,
                 Error *error);

#endif
