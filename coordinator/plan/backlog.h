// What a manifest asks for that the ledger lacks, as units for the scheduler and as orders for trainers.
#ifndef UFM_COORDINATOR_PLAN_BACKLOG_H
#define UFM_COORDINATOR_PLAN_BACKLOG_H

#include "common/folder/ledger.h"
#include "common/message/orders.h"
#include "coordinator/plan/halving.h"
#include "coordinator/plan/scheduler.h"

// Queues each pending id that halving has not left waiting. With `models_in`, an output folder, also each
// done one whose model is not there.
Status backlog_queue(const Halving *halving, const char *models_in, Scheduler *scheduler, Error *error);

// Queues one id as its ruling has it.
Status backlog_add(const Halving *halving, Ruling ruling, Scheduler *scheduler, Error *error);

// What a run would do, in rows.
typedef struct {
    int to_train;
    int from_state, for_models; // of those: that go on from a saved state, and that are done but lack a model
    int models;                 // to write for done jobs, from their states or by training
} Outlook;

// `models` has the ids that need none, and is NULL unless models are wanted.
Outlook backlog_outlook(const Manifest *manifest, const Ledger *ledger, const Map *models);

// Sets a unit's key and costs from the furthest state that it can now start from.
void backlog_appraise(const Manifest *manifest, const Ledger *ledger, Unit *unit);

// The record whose state the unit's job starts from, or NULL.
const Record *backlog_start(const Manifest *manifest, const Ledger *ledger, const Unit *unit);
PackJob backlog_pack_job(const Manifest *manifest, const Ledger *ledger, const Unit *unit);

#endif
