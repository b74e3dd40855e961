#include "common/folder/ledger.h"

#include <stdlib.h>

static Status add_record(Ledger *ledger, const Event *event, Error *error) {
    if (ledger->count == ledger->capacity) {
        Record *records = realloc(ledger->records, sizeof(Record) * (2 * (size_t)ledger->capacity + 64));
        if (!records)
            return NO_MEMORY(error);
        ledger->records = records;
        ledger->capacity = 2 * ledger->capacity + 64;
    }
    ledger->records[ledger->count] = (Record){
        event->id, event->lineage, .older_relative = map_get(&ledger->newest_by_lineage, event->lineage)};
    TRY(map_put(&ledger->newest_by_lineage, event->lineage, ledger->count, error));
    return map_put(&ledger->by_id, event->id, ledger->count++, error);
}

bool ledger_uses_file(const Ledger *ledger, uint64_t file) {
    return map_get(&ledger->states_in_file, file) > 0;
}

static Status count_state(Ledger *ledger, StateRef state, int change, Error *error) {
    if (!state.file)
        return STATUS_OK;
    int before = map_get(&ledger->states_in_file, state.file), after = (before > 0 ? before : 0) + change;
    if (after == 0 && !state.final)
        buffer_put(&ledger->unused_checkpoints, &state, sizeof state);
    return map_put(&ledger->states_in_file, state.file, after, error);
}

static Status replace_state(Ledger *ledger, Record *record, const Event *event, Error *error) {
    TRY(count_state(ledger, event->state, 1, error));
    TRY(count_state(ledger, record->state, -1, error));
    record->state = event->state;
    record->state_revision = event->revision;
    return STATUS_OK;
}

static void set_outcome(Record *record, const Event *event) {
    record->status = event->status;
    record->revision = event->revision;
    record->outcome = event->outcome;
}

Status ledger_apply(Ledger *ledger, const Event *event, Error *error) {
    if (map_get(&ledger->by_id, event->id) == MAP_ABSENT)
        TRY(add_record(ledger, event, error));
    Record *record = &ledger->records[map_get(&ledger->by_id, event->id)];
    switch (event->kind) {
    case EVENT_FINISHED:
        if (event->status != JOB_FAILED ||
            record->status != JOB_DONE) // a done job may be trained again for its model
            set_outcome(record, event);
        return event->status == JOB_FAILED ? STATUS_OK : replace_state(ledger, record, event, error);
    case EVENT_RETRY:
        set_outcome(record, event);
        return STATUS_OK;
    case EVENT_JUDGED:
        record->status = event->status;
        return STATUS_OK;
    case EVENT_RERUN:
        set_outcome(record, event);
        record->own_state_only = true;
        return replace_state(ledger, record, event, error);
    default:
        return replace_state(ledger, record, event, error);
    }
}

const Record *ledger_find(const Ledger *ledger, uint64_t id) {
    static const Record unknown = {.status = JOB_PENDING};
    int place = map_get(&ledger->by_id, id);
    return place == MAP_ABSENT ? &unknown : &ledger->records[place];
}

const Record *ledger_best_start(const Ledger *ledger, const Job *job, int64_t last_step) {
    const Record *own = ledger_find(ledger, job->id), *best = NULL;
    if (own->status == JOB_DONE && own->state.final) // the weights that its figures were measured on
        return own;
    const uint64_t lineages[] = {job->lineage, job->twin_lineage};
    for (int i = 0; i < 1 + (job->twin_lineage != job->lineage); i++)
        for (int place = map_get(&ledger->newest_by_lineage, lineages[i]); place != MAP_ABSENT;) {
            const Record *record = &ledger->records[place];
            bool usable = record->state.file && record->state_revision == NUMERICS_REVISION &&
                          record->state.step <= last_step && (record == own || !own->own_state_only);
            if (usable && (!best || record->state.step + (record == own) > best->state.step))
                best = record;
            place = record->older_relative;
        }
    return best;
}

void ledger_free(Ledger *ledger) {
    free(ledger->records);
    map_free(&ledger->by_id);
    map_free(&ledger->newest_by_lineage);
    map_free(&ledger->states_in_file);
    buffer_free(&ledger->unused_checkpoints);
    *ledger = (Ledger){0};
}

Tally ledger_tally(const Ledger *ledger, const Manifest *manifest) {
    Tally tally = {.jobs = manifest->job_count};
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        const Record *record = ledger_find(ledger, job.id);
        bool has_result = record->status == JOB_DONE || record->status == JOB_DIVERGED;
        tally.by_status[record->status]++;
        tally.outdated += has_result && record->revision < NUMERICS_REVISION;
        if (record->status == JOB_DONE)
            tally.steps_saved += (double)outcome_steps(record->outcome);
        if (record->status == JOB_DIVERGED) // or the count could fall, which would look like lost work
            tally.steps_saved += (double)job_steps(&job, manifest_context(manifest, &job).dataset);
        if (!record->state.final) // a done job has a checkpoint while it is trained again for its model
            tally.steps_saved += (double)record->state.step;
    }
    return tally;
}
