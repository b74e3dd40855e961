// Successive halving: which jobs go on, and how far.
//
// The settings of one dataset, preprocessing and task are a heat. At each rung its best share goes on. A rung
// lies at an epoch of every learning curve, so the outcome follows from the curves in the ledger alone,
// whenever and in whatever order they were made. A setting goes on as soon as no result still to come could
// keep it back.
#ifndef UFM_COORDINATOR_PLAN_HALVING_H
#define UFM_COORDINATOR_PLAN_HALVING_H

#include "common/folder/journal.h"

typedef struct Heat Heat;
typedef struct HalvedSetting HalvedSetting;
typedef struct HalvingRow HalvingRow;

// For a manifest without halving it holds nothing, and has every job run to its end.
typedef struct {
    const Manifest *manifest;
    const Ledger *ledger;
    Arena arena;
    Heat *heats;
    HalvedSetting *settings;
    HalvingRow *rows;
    int heat_count, setting_count;
    Buffer changed; // rows, as ints
} Halving;

#define NO_HALVING(manifest, ledger) (&(const Halving){manifest, ledger, .rows = NULL})

// What is wanted of a row's job, for the sake of all rows with its id.
typedef struct {
    int first_row, row_count; // with that id
    int pause_epoch;          // where it is to wait for the next decision; 0 if it is to run to its end
    bool is_there;            // it has reached that epoch
    bool is_out;              // and will go no further
} Ruling;

// Takes every decision that the ledger allows. Close it after a failure too.
Status halving_open(const Manifest *manifest, const Ledger *ledger, Halving *halving, Error *error);
void halving_close(Halving *halving);

Ruling halving_ruling(const Halving *halving, int row);

// Marks a row's job as seen to, until its next halving_note. False if it already was.
bool halving_claim(Halving *halving, int row);

// Call halving_note for each job with a new outcome, and then halving_decide. The rows whose ruling may have
// changed are then in `changed`, which the caller empties.
void halving_note(Halving *halving, int row);
Status halving_decide(Halving *halving, Error *error);

// The share of its epochs that a row's job can expect to have run in the end, if all settings have equal
// chances.
double halving_expected_share(const Halving *halving, int row);

// What the rungs that are not yet decided will add to the work, by that reckoning.
double halving_work_ahead(const Halving *halving);

// Records that jobs are pruned, or are no longer, where the sweep or its results have changed since that was
// judged.
Status halving_review(const Manifest *manifest, Journal *journal, Error *error);

// Adds the event that makes a job pruned or pending.
void halving_record(Journal *journal, const Job *job, JobStatus status);

#endif
