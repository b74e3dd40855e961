// Warnings and notes that help before a run: nothing here changes what is trained.
#ifndef UFM_COORDINATOR_PLAN_WARNINGS_H
#define UFM_COORDINATOR_PLAN_WARNINGS_H

#include "common/job/manifest.h"

// Tells the user of unscaled inputs and large targets, and of what does not apply to a dataset.
void warn_of_data(const Manifest *manifest, const Samples *samples);

// Tells of each init file whose last layer some job draws afresh.
void warn_of_inits(const Manifest *manifest);

// Tells of `stop: converged` where it has no effect.
void warn_of_stopping(const Manifest *manifest);

#endif
