// Whether the trainers fit the cores and the memory that their ranks may use.
#ifndef UFM_COORDINATOR_PLAN_FIT_H
#define UFM_COORDINATOR_PLAN_FIT_H

#include "common/job/manifest.h"
#include "common/message/placement.h"

// About the bytes that a CPU trainer takes for this job.
double fit_trainer_memory(const Job *job, JobContext context);

// Warns once of too few cores and once of too little memory, with the mend.
void fit_warn(const Manifest *manifest, const Placement *placement);

#endif
