// A whole run, as rank 0 sees it: hold the folder, train what it lacks, write the results, and sum up.
#ifndef UFM_COORDINATOR_RUN_H
#define UFM_COORDINATOR_RUN_H

#include "common/message/message.h"
#include "common/message/placement.h"
#include "common/message/ranks.h"
#include "coordinator/plan/earlier.h"
#include "coordinator/plan/plan.h"

typedef struct {
    const char *folder;
    EarlierWork earlier;
    double started_at; // on clock_now
    double time_limit, checkpoint_every, silence_limit;
    double budget; // seconds after which it stops, once a job is done, and counts as complete
    bool save_models, keep_state;
    int threads;
    Status (*print_summary)(const Manifest *manifest, const Ledger *ledger, Error *error); // or NULL
} RunOptions;

typedef struct {
    Ranks *ranks;
    const Placement *placement;
    Link own_trainers; // used when there is no other rank
    bool rank_lost;    // set by the run: the ranks can then only be aborted
} RunHosts;

// A failed job is a failure, once all the others have run.
Status run_sweep(Plan *plan, const RunOptions *options, RunHosts *hosts, Error *error);

#endif
