// Short measurements of how fast this machine trains a kind of job, on made-up rows of the job's shape.
#ifndef UFM_WORKER_GAUGE_H
#define UFM_WORKER_GAUGE_H

#include "common/job/cost.h"
#include "worker/placing.h"

// Takes the device of the first trainer that the request would give this process. Close it in any case.
Status gauge_open(TrainerRequest request, Gauge *gauge, Error *error);
void gauge_close(Gauge *gauge);

#endif
