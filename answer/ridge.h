// Ridge regression, as the baseline that a network must beat. Inputs are standardized, and each target takes
// the penalty with the least leave-one-out error on the training rows.
#ifndef UFM_REPORT_BEST_RIDGE_H
#define UFM_REPORT_BEST_RIDGE_H

#include "common/data/dataset.h"

// The training rows that it is fitted on: all, or evenly spaced ones of a table that would take over seconds.
int ridge_fitted_rows(const Samples *samples);

// mse [target_count]. There must be inputs and test rows.
Status ridge_test_errors(const Samples *samples, double *mse, Error *error);

#endif
