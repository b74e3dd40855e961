// The coordinator's picture of its trainers and of the jobs in their hands.
#ifndef UFM_COORDINATOR_DISPATCHER_H
#define UFM_COORDINATOR_DISPATCHER_H

#include "common/folder/journal.h"
#include "common/message/heartbeat.h"
#include "common/message/message.h"
#include "common/message/placement.h"
#include "coordinator/plan/backlog.h"
#include "coordinator/plan/lending.h"
#include "coordinator/progress.h"

typedef struct {
    TrainerSetup setup;
    double stop_at;    // on clock_now: trainers are told to save their work
    double abandon_at; // and are no longer waited for
    double give_up_at; // as `stop_at`, but without a word: a search has spent its budget
    double silence_limit;
    bool is_quiet; // progress is shown only if it takes long
} DispatchOptions;

typedef enum {
    TRAINER_OFF,
    TRAINER_STARTING,
    TRAINER_IDLE,
    TRAINER_BUSY,
    TRAINER_KILLED,
    TRAINER_RETIRED
} TrainerState;

typedef struct {
    Unit unit; // its work and first step move on with the trainer's progress
    struct {
        uint64_t owner, file;
    } start;                 // the state that it starts from, and whose that is
    bool was_pending;        // and not a done job that lacks its model
    bool settled;            // nothing more is wanted of it
    double mse[SPLIT_COUNT]; // as its trainer last told
} Assignment;

typedef struct {
    TrainerState state;
    double memory;
    int multiprocessors;
    double heard_at, allowance; // the seconds that one step or measurement of its pack may add to a silence
    int failed_starts;
    bool was_ready, unfit;
    bool in_long_pass; // at `pass_step`, with all of its work saved
    int64_t pass_step;
    Assignment *jobs; // room for MAX_PACK_SIZE
    int job_count, active_first, active_count;
    int threads, most_threads; // that it has for its pack, and could use
    Hint device, last_words;
} TrainerView;

typedef struct {
    const Manifest *manifest;
    Journal *journal;
    const Placement *placement;
    const DispatchOptions *options;
    Arena arena;
    TrainerView *trainers;
    TrainerLoad *loads; // room for one of each trainer
    Scheduler queue;
    Halving halving;
    double work_ahead; // that halving has yet to ask for
    Buffer orders;
    WakingClock clock;
    Progress progress;
    Pace pace;
    Endings endings;
    Display display;
    KeySet varying_keys;
    int trained, divergences_told;
    bool stopping, out_of_budget;
    bool on_cpu;    // every GPU has been given up
    Status trouble; // the first failure of the run itself
    Error trouble_text;
} Dispatcher;

// Tells every busy trainer to save its work, and hands out no more.
void dispatcher_stop(Dispatcher *dispatcher, const char *reason);

// Stops the trainers, and makes the run fail with this error unless an earlier one has.
void dispatcher_fail(Dispatcher *dispatcher, Status status, const Error *error);

// A batch of news is gone through twice: first for what it adds to the journal, and once that is
// committed, for all else. So a job goes back to the queue with the checkpoint that came just before.
void dispatcher_record(Dispatcher *dispatcher, Message news);
Status dispatcher_react(Dispatcher *dispatcher, Message news, Error *error);

// Once a batch of news is recorded: queues the jobs that now go on, and prunes those that do not.
Status dispatcher_follow_halving(Dispatcher *dispatcher, Error *error);

#endif
