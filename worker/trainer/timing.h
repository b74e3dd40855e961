// Trains a kind of job for a moment, on made-up rows of its shape.
#ifndef UFM_WORKER_TRAINER_TIMING_H
#define UFM_WORKER_TRAINER_TIMING_H

#include "common/job/job.h"
#include "worker/engine/engine.h"

// It holds no pointer, so it goes to a trainer as it is: that is the same program.
typedef struct {
    Settings settings;
    Shape shape;
    ImageSize image_size;
    int rows, batch_size, members;
} Timing;

Timing timing_of(const Job *job, JobContext context, int members);

// Seconds a step for each member. It takes about a tenth of a second.
Status timing_take(const Timing *timing, Device *device, double *seconds, Error *error);

#endif
