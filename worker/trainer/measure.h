// What happens between epochs: members are measured, and those that end are recorded.
#ifndef UFM_WORKER_TRAINER_MEASURE_H
#define UFM_WORKER_TRAINER_MEASURE_H

#include "worker/trainer/pack_run.h"

// The first epoch, from `epoch` on, after which there is something to measure.
int64_t measure_next_epoch(const PackRun *run, int64_t epoch);

// Measuring twice at one epoch, as after a resume, comes to the same as once.
Status measure_epoch(PackRun *run, int64_t epoch, Error *error);

// `what` is "the loss was", or the like.
Status record_divergence(PackRun *run, Member *member, int64_t step, const char *what, Error *error);

#endif
