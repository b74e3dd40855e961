// What Slurm says about jobs.
#ifndef UFM_COORDINATOR_SLURM_QUEUE_H
#define UFM_COORDINATOR_SLURM_QUEUE_H

#include <stdbool.h>

// Seconds until this process's job reaches its time limit; infinite outside a job, or if Slurm does not say.
double slurm_seconds_left(void);

// True only if Slurm answers that the job is no longer running; silence is no answer. Several clusters may
// share a file system, and this one cannot answer for another's job.
bool slurm_job_has_ended(const char *cluster, const char *job);

// Whether one of this user's jobs that wait or run has this batch script.
bool slurm_has_job_of(const char *script);

#endif
