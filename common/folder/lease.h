// One run holds an output folder at a time. File locks are missing or node-local on many cluster file
// systems, so the lease is a numbered folder, made atomically, with a file that its holder keeps fresh.
#ifndef UFM_FOLDER_LEASE_H
#define UFM_FOLDER_LEASE_H

#include "common/base/files.h"
#include "common/job/job.h"

enum { MAX_LIVE_JOBS = 64 };

// A job in training.
typedef struct {
    int row; // in the manifest
    uint64_t id;
    int64_t step;
    double mse[SPLIT_COUNT]; // at the last point of its curve
} LiveJob;

// How far its holder has come.
typedef struct {
    int jobs, by_status[JOB_STATUS_COUNT];
    int training; // of the pending jobs
    int trainers, busy_trainers;
    double fraction;                       // of this run's estimated work
    double steps_per_second, seconds_left; // NaN until they are known
    bool may_end_sooner;                   // jobs can stop early, and none has yet shown when; not stored
    int live_count;
    LiveJob live[MAX_LIVE_JOBS]; // the first of those in training
} Progress;

typedef struct {
    char host[256], slurm_job[32], slurm_cluster[64];
    int process, slurm_restarts; // process 0 stands for a newer version, of which only `beat_at` is known
    uint64_t process_table;      // the same for processes that can see each other's numbers
    uint64_t process_start;      // tells the process from a later one with its number
    double beat_at;              // on the calendar
    Progress progress;
    FilePath folder; // where it works, as it sees that; empty if the lease does not say
} Holder;

typedef struct {
    const char *folder;
    int number; // zero when not held
    Holder holder;
} Lease;

// Asks the batch system. True only if it answers that the job is over.
typedef bool (*JobHasEnded)(const char *cluster, const char *job);

// A folder that a live run holds is refused with STATUS_BAD_INPUT, saying who it is. Makes the folder.
Status lease_take(const char *folder, JobHasEnded has_ended, Lease *lease, Error *error);

// Call often: it writes about once a second. It fails only if another run has taken the folder over.
Status lease_beat(Lease *lease, const Progress *progress, Error *error);
bool lease_is_held(const Lease *lease);
void lease_release(Lease *lease);

// False if no live run holds the folder.
bool lease_find_holder(const char *folder, JobHasEnded has_ended, Holder *holder);

// "process 412 on node7 (Slurm job 9001)"
Hint holder_describe(const Holder *holder);

#endif
