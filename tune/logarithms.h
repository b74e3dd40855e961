// Which targets to learn as logarithms. The first setting is trained both ways, and its errors decide.
#ifndef UFM_TUNE_LOGARITHMS_H
#define UFM_TUNE_LOGARITHMS_H

#include "coordinator/plan/plan.h"

// The powers of ten that all but a target's few outermost training values span; 0 unless all are positive.
double target_decades(const LoadedDataset *loaded, int target);

bool logarithm_is_worth_trying(double decades);
bool logarithm_is_needed(double decades); // where nothing can be tried first

// From the validation errors both ways, in the data's units and over the target's variance.
bool logarithm_serves_better(double decades, double plain_error, double logarithmic_error);

#endif
