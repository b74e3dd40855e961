// The training error that a deep linear network predicts for a job.
#ifndef UFM_WORKER_TRAINER_LINEAR_MSE_H
#define UFM_WORKER_TRAINER_LINEAR_MSE_H

#include "worker/trainer/member.h"

// NaN where the model does not apply. A trainer remembers it for jobs that differ in seed, width or rate.
Status member_linear_mse(const Workload *workload, const Member *member, double *mse, Error *error);

#endif
