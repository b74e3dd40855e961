// What is known about every job that an output folder has ever run: the journal's events, applied in order.
#ifndef UFM_FOLDER_LEDGER_H
#define UFM_FOLDER_LEDGER_H

#include "common/base/map.h"
#include "common/folder/event.h"
#include "common/job/manifest.h"

typedef struct {
    uint64_t id, lineage;
    JobStatus status;
    int revision, state_revision;
    int older_relative;  // the previous record of the same lineage, or MAP_ABSENT
    bool own_state_only; // it is being run again, so it may not go on from a relative's state
    StateRef state;
    Reader outcome;
} Record;

// A zeroed Ledger is empty.
typedef struct {
    Record *records; // they move when an event is applied
    int count, capacity;
    Map by_id, newest_by_lineage, states_in_file;
    Buffer unused_checkpoints; // StateRefs, of files that the last events have made needless
} Ledger;

// The one transition function, for replayed and live events alike. The outcome's bytes must outlive the
// ledger.
Status ledger_apply(Ledger *ledger, const Event *event, Error *error);

// Never NULL: a job that the ledger has not heard of is pending.
const Record *ledger_find(const Ledger *ledger, uint64_t id);

// The record with the furthest state that the job can go on from, or NULL.
const Record *ledger_best_start(const Ledger *ledger, const Job *job, int64_t last_step);

bool ledger_uses_file(const Ledger *ledger, uint64_t file);
void ledger_free(Ledger *ledger);

// Counts of a manifest's rows.
typedef struct {
    int jobs, by_status[JOB_STATUS_COUNT];
    int outdated;       // made by older numerics
    double steps_saved; // of finished jobs and in checkpoints
} Tally;

Tally ledger_tally(const Ledger *ledger, const Manifest *manifest);

#endif
