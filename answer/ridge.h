// Ridge regression: the baseline that a network must beat, and a member of the ensemble where none does.
// Each target takes the penalty with the least error over five folds. Inputs are scaled robustly, unless
// those errors show that their far values are real.
#ifndef UFM_ANSWER_RIDGE_H
#define UFM_ANSWER_RIDGE_H

#include "common/job/inputs.h"
#include "common/model/model.h"

// The pointers are NULL for images, and for a table on which a fit to all rows would take more than several
// seconds.
typedef struct {
    Model *model;            // fitted to all training rows
    const float *validation; // [training rows][targets], as cells: each row by the fit without its fold
    InputScaling scaling;
    double error; // of the normalized targets over the folds, summed
} Ridge;

Status ridge_fit(const DatasetInfo *dataset, const Samples *samples, Arena *arena, Ridge *ridge,
                 Error *error);

#endif
