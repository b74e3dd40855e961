// A whole run, as rank 0 sees it: hold the folder, train what it lacks, write the results, and sum up.
#ifndef UFM_COORDINATOR_RUN_H
#define UFM_COORDINATOR_RUN_H

#include "common/message/message.h"
#include "common/message/placement.h"
#include "common/message/ranks.h"
#include "coordinator/dispatch.h"

typedef struct {
    const char *folder;
    EarlierWork earlier;
    double started_at; // on clock_now
    double time_limit, checkpoint_every, silence_limit;
    bool save_models, keep_state;
    bool is_search; // it trains in many short turns, which do not each show their progress
    int threads;
    Status (*print_summary)(const Manifest *manifest, const Ledger *ledger, Error *error); // or NULL
    Status (*keep_ensemble)(const Manifest *manifest, Journal *journal, bool keeps_losers,
                            Error *error); // likewise
} RunOptions;

typedef struct {
    Ranks *ranks;
    const Placement *placement;
    Link own_trainers; // used when there is no other rank
    bool rank_lost;    // set by the run: the ranks can then only be aborted
} RunHosts;

// A failed job is a failure, once all the others have run.
Status run_sweep(Plan *plan, const RunOptions *options, RunHosts *hosts, Error *error);

// The steps of run_sweep, for a search that gives the folder one sweep after another.
typedef struct {
    const RunOptions *options;
    RunHosts *hosts; // NULL if it is not to train
    HeldFolder held;
    DispatchResult result; // of the last turn of training, but for the count of all that were trained
    double ends_at;        // by the time limit or the allocation; 0 until it has been asked
} Run;

// Close it after a failure too.
Status run_open(const RunOptions *options, RunHosts *hosts, Run *run, Error *error);
void run_close(Run *run);

// Makes the plan the folder's sweep.
Status run_adopt(Run *run, Plan *plan, Error *error);
void run_tell_of_places(const Run *run);

// At `give_up_at`, on clock_now, it saves its work and returns as out of budget.
Status run_train(Run *run, const Manifest *manifest, double give_up_at, Error *error);
Status run_publish(Run *run, const Manifest *manifest, Error *error);

// Publishes and sums up. `status` is that of the steps before, with `error` as they left it.
Status run_finish(Run *run, const Manifest *manifest, Status status, Error *error);

#endif
