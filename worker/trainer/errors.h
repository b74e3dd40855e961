// The members' errors, as last evaluated. They count only the targets that are known, by their rows' weights.
#ifndef UFM_WORKER_TRAINER_ERRORS_H
#define UFM_WORKER_TRAINER_ERRORS_H

#include "worker/trainer/pack_run.h"

// On the splits from `first` to `last`. The engine measures what it trains on, such as a logarithm.
Status evaluate_pack(PackRun *run, Split first, Split last, Error *error);
Status evaluate_member(PackRun *run, int position, Split first, Split last, Error *error);

// Puts a member's errors on all splits into the data's units, where the engine's are not.
Status restate_errors(PackRun *run, int position, Split first, Split last, Error *error);

// Mean squared errors; NaN without rows. The second is their sum over the outputs.
double output_error(const PackRun *run, Split split, int position, int output);
double member_error(const PackRun *run, Split split, int position);

// Each output's validation error over its variance, averaged. Ask before restate_errors.
double member_relative_error(const PackRun *run, int position);

// cells [validation rows][outputs]
Status predict_validation_rows(PackRun *run, int position, float *cells, Error *error);

#endif
