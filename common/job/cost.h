// Estimates of work and memory, for packing, for the order of work and for the time left.
// Work is counted in floating-point operations, with fixed overheads as their equivalent.
#ifndef UFM_JOB_COST_H
#define UFM_JOB_COST_H

#include "common/job/job.h"

// A network is counted with all of its dataset's targets, so `step` and the sizes are the same for a whole
// pack.
typedef struct {
    double step;       // an average step, with its share of any validation after each epoch
    double evaluation; // a pass over all rows
    double finish;     // setting up its targets, the collapse measures and saving
    double parameters;
    double memory; // bytes while it trains
} JobCost;

JobCost job_cost(const Job *job, JobContext context);

// Of training from one step to another, and measuring there.
double job_work_between(const Job *job, JobContext context, int64_t first_step, int64_t last_step);

// The threads that speed it up on a CPU and leave its bits as they are.
int job_most_threads(const Job *job, JobContext context);

// A device at hand, on which work can be turned into time.
typedef struct Gauge {
    Hint label;
    DeviceKind kind;
    int trainers;  // that a run here would have
    double memory; // free bytes on a GPU
    bool has_tensor_cores;
    struct Instrument *instrument;
    int cores;        // of this process
    bool lends_cores; // idle ones, to wide networks
    // Seconds a step for each network, with `together` of them in lockstep. It takes about a tenth of a
    // second.
    Status (*time_step)(const struct Gauge *gauge, const Job *job, JobContext context, int together,
                        double *seconds, Error *error);
} Gauge;

// Work a second of one trainer.
Status gauge_rate(const Gauge *gauge, Job job, JobContext context, int together, double *rate, Error *error);

#endif
