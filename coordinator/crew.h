// The coordinator's picture of its trainers and of the jobs in their hands. Private to the dispatch loop.
#ifndef UFM_COORDINATOR_CREW_H
#define UFM_COORDINATOR_CREW_H

#include "common/message/patience.h"
#include "coordinator/backlog.h"
#include "coordinator/dispatch.h"

typedef enum {
    WORKER_OFF,
    WORKER_STARTING,
    WORKER_IDLE,
    WORKER_BUSY,
    WORKER_KILLED,
    WORKER_RETIRED
} WorkerState;

typedef struct {
    Unit unit; // its work and first step move on as the trainer reports progress
    struct {
        uint64_t owner, file;
    } start;          // the state that it starts from, and whose that is
    bool was_pending; // and not a done job that lacks its model
    bool settled;     // nothing more is wanted of it
} Assignment;

typedef struct {
    WorkerState state;
    double memory;
    int multiprocessors;
    double heard_at, allowance; // the seconds that one step or measurement of its pack may add to a silence
    int failed_starts;
    bool was_ready, unfit;
    bool in_long_pass; // at `pass_step`, with all of its work saved
    int64_t pass_step;
    Assignment *jobs; // room for MAX_PACK_SIZE
    int job_count, active_first, active_count;
    Hint device, last_words;
} Worker;

typedef struct {
    const Manifest *manifest;
    Journal *journal;
    const Roster *roster;
    const DispatchOptions *options;
    Arena arena;
    Worker *workers;
    Scheduler queue;
    Buffer orders;
    WakingClock clock;
    Progress progress;
    Pace pace;
    Display display;
    unsigned varying_keys;
    int trained, divergences_told;
    bool stopping;
    bool on_cpu;    // every GPU has been given up
    Status trouble; // the first failure of the run itself
    Error trouble_text;
} Crew;

// Tells every busy trainer to save its work, and hands out no more.
void crew_stop(Crew *crew, const char *reason);

// Stops the crew, and makes the run fail with this error unless an earlier one has.
void crew_fail(Crew *crew, Status status, const Error *error);

// A batch of reports is gone through twice: first for what it adds to the journal, and once that is
// committed, for all else. So a job goes back to the queue with the checkpoint that came just before.
void crew_record(Crew *crew, Message report);
Status crew_react(Crew *crew, Message report, Error *error);

#endif
