#include "coordinator/plan/earlier.h"

#include "common/folder/folder.h"
#include "common/job/hash.h"

#include <stdio.h>
#include <string.h>

// --rerun takes the keys of the grid, and these columns beside them.
enum { COLUMN_ID = KEY_COUNT, COLUMN_STATUS, COLUMN_TARGET, COLUMN_REVISION, COLUMN_COUNT };

typedef struct {
    int column;
    double number; // of a column that is not compared as text
    Label text;    // the canonical spelling
} Condition;

static bool compared_as_text(int column) {
    return column == COLUMN_ID || column == COLUMN_STATUS ||
           (column < KEY_COUNT && key_info(column)->kind == VALUE_REFERENCE);
}

static Status parse_value(const char *value, Condition *condition, Error *error) {
    Architecture architecture;
    snprintf(condition->text.text, sizeof condition->text.text, "%s", value);
    if (condition->column == KEY_ARCHITECTURE) {
        TRY(architecture_parse(value, &architecture, error));
        snprintf(condition->text.text, sizeof condition->text.text, "%s",
                 architecture_name(&architecture).text);
    }
    if (compared_as_text(condition->column))
        return STATUS_OK;
    if (condition->column < KEY_COUNT)
        return key_parse(condition->column, value, &condition->number, error);
    return parse_number(value, &condition->number) ? STATUS_OK
                                                   : BAD_INPUT(error, "'%s' is not a number", value);
}

static Status parse_condition(const char *option, Condition *condition, Error *error) {
    const char *names[COLUMN_COUNT] = {[COLUMN_ID] = "id", "status", "target", "revision"},
               *equals = strchr(option, '=');
    for (Key key = 0; key < KEY_COUNT; key++)
        names[key] = key_info(key)->name;
    if (!equals)
        return BAD_INPUT(error, "expected KEY=VALUE, as in --rerun seed=2");
    FilePath name = path_format("%.*s", (int)(equals - option), option);
    condition->column = text_find((TextList){names, COLUMN_COUNT}, name.text);
    if (condition->column < 0)
        return BAD_INPUT(error, "unknown key '%s'; %s", name.text,
                         suggest((TextList){names, COLUMN_COUNT}, name.text).text);
    if (equals[1] == '[')
        return BAD_INPUT(error, "it takes one value; repeat the option for several");
    return parse_value(equals + 1, condition, error);
}

static Status parse_conditions(TextList options, Arena *arena, Condition **conditions, Error *error) {
    *conditions = ARENA_NEW(arena, Condition, options.count);
    if (!*conditions)
        return NO_MEMORY(error);
    for (int i = 0; i < options.count; i++)
        TRY_IN(parse_condition(options.items[i], &(*conditions)[i], error), error, "--rerun %s",
               options.items[i]);
    return STATUS_OK;
}

static bool condition_holds(const Condition *condition, const Manifest *manifest, const Job *job,
                            const Record *record) {
    const char *text = condition->text.text;
    switch (condition->column) {
    case COLUMN_ID:
        return strcmp(format_hash(job->id).text, text) == 0;
    case COLUMN_STATUS:
        return strcmp(job_status_name(record->status), text) == 0;
    case COLUMN_TARGET:
        return job->target == condition->number;
    case COLUMN_REVISION:
        return record->revision == condition->number;
    default:
        if (compared_as_text(condition->column))
            return strcmp(
                       manifest_format_value(manifest, condition->column, job->settings.of[condition->column])
                           .text,
                       text) == 0;
        return job->settings.of[condition->column] == condition->number;
    }
}

static bool job_matches(const Condition *conditions, int count, const Manifest *manifest, const Job *job,
                        const Record *record) {
    KeySet named = 0, held = 0;
    for (const Condition *condition = conditions; condition < conditions + count; condition++) {
        named |= KEY_BIT(condition->column);
        held |= (KeySet)condition_holds(condition, manifest, job, record) << condition->column;
    }
    return count > 0 && named == held;
}

Status earlier_work_check(const EarlierWork *earlier, Error *error) {
    for (int i = 0; i < earlier->reuse.count; i++)
        if (!folder_has_manifest(earlier->reuse.items[i]))
            return BAD_INPUT(error, "--reuse %s: that is not an output folder of ufmsweep",
                             earlier->reuse.items[i]);
    Arena arena = {0};
    Condition *conditions;
    Status status = parse_conditions(earlier->rerun, &arena, &conditions, error);
    arena_free(&arena);
    return status;
}

static Status reopen_jobs(const EarlierWork *earlier, const Condition *conditions, const Manifest *manifest,
                          Journal *journal, Error *error) {
    int matched = 0;
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        const Record *record = ledger_find(&journal->ledger, job.id);
        bool rerun = job_matches(conditions, earlier->rerun.count, manifest, &job, record);
        matched += rerun;
        if (rerun)
            journal_mark(journal, EVENT_RERUN, &(Record){.id = job.id, .lineage = job.lineage});
        else if (earlier->retry_failed && record->status == JOB_FAILED)
            journal_mark(journal, EVENT_RETRY, record);
    }
    if (earlier->rerun.count > 0 && matched == 0)
        tell_user("warning: --rerun matches no job");
    return journal_commit(journal, error);
}

// A state that cannot be read is left behind: the figures do not depend on it.
static Status take_record(const Journal *other, const Record *record, StateWriter *states, Journal *journal,
                          Error *error) {
    Event event = {EVENT_FINISHED, record->id,    record->lineage, record->revision,
                   record->status, record->state, record->outcome};
    Status copied = event.state.final && journal->writable
                        ? state_copy(states, other->folder, &event.state, error)
                        : STATUS_BAD_INPUT;
    if (copied == STATUS_BAD_INPUT)
        event.state = (StateRef){0};
    else
        TRY(copied);
    journal_add(journal, &event);
    return STATUS_OK;
}

static bool has_result(const Record *record) {
    return record->status == JOB_DONE || record->status == JOB_DIVERGED;
}

// Where the other folder has only a shorter run of a job, that is taken, and the job goes on from it.
static Status take_jobs(const Journal *other, const Manifest *manifest, StateWriter *states, Map *taken,
                        Journal *journal, Error *error) {
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        const Record *record = ledger_find(&other->ledger, job.id),
                     *here = ledger_find(&journal->ledger, job.id);
        if (has_result(here) || here->own_state_only)
            continue;
        if (!has_result(record))
            record = ledger_best_start(&other->ledger, &job,
                                       job_steps(&job, manifest_context(manifest, &job).dataset));
        if (!record || !has_result(record) || has_result(ledger_find(&journal->ledger, record->id)) ||
            map_get(taken, record->id) != MAP_ABSENT)
            continue;
        TRY(map_put(taken, record->id, 0, error));
        TRY(take_record(other, record, states, journal, error));
    }
    TRY(state_writer_sync(states, error));
    return journal_commit(journal, error);
}

static Status reuse_folder(const char *folder, const Manifest *manifest, Journal *journal, Error *error) {
    Journal other;
    Map taken = {0};
    StateWriter states = {.folder = journal->folder, .final = true};
    Status status = journal_open(folder, false, &other, error);
    if (status == STATUS_OK)
        status = take_jobs(&other, manifest, &states, &taken, journal, error);
    if (status == STATUS_OK)
        tell_user("reusing %s from %s", format_count((double)taken.count, "job").text, folder);
    state_writer_close(&states);
    map_free(&taken);
    journal_close(&other);
    return status;
}

Status earlier_work_apply(const EarlierWork *earlier, const Manifest *manifest, Journal *journal,
                          Error *error) {
    for (int i = 0; i < earlier->reuse.count; i++)
        TRY(reuse_folder(earlier->reuse.items[i], manifest, journal, error));
    if (!earlier->retry_failed && earlier->rerun.count == 0)
        return STATUS_OK;
    Arena arena = {0};
    Condition *conditions;
    Status status = parse_conditions(earlier->rerun, &arena, &conditions, error);
    if (status == STATUS_OK)
        status = reopen_jobs(earlier, conditions, manifest, journal, error);
    arena_free(&arena);
    return status;
}
