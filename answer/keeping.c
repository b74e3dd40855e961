#include "answer/keeping.h"

#include "answer/ensemble.h"
#include "answer/extras.h"
#include "answer/winner.h"

// `ids` gets the jobs of the pool, and of the settings that are unfinished and so may yet join it.
static Status list_contending_jobs(Answers *answers, Map *ids, Error *error) {
    const JobRow *jobs = answers->source.manifest->jobs;
    for (const Answer *answer = answers->items; answer < answers->items + answers->count; answer++) {
        Field pool;
        TRY(ensemble_pool(&answers->study, &answer->ranking, &answers->study.arena, &pool, error));
        for (int i = 0; i < answer->ranking.field.count; i++) {
            const Setting *setting = answer->ranking.field.items[i];
            if (!field_has(pool, setting) && setting->state_counts[STATE_MISSING] == 0 && pool.count > 0)
                continue;
            for (int j = 0; j < setting->job_count; j++)
                TRY(map_put(ids, jobs[setting->jobs[j] - answers->study.jobs].id, 0, error));
        }
    }
    return STATUS_OK;
}

// A file goes only once none of its states is wanted, so those that are move to a new one.
static Status move_survivors(Journal *journal, const Map *thinned_files, Error *error) {
    StateWriter writer = {.folder = journal->folder, .final = true};
    const Ledger *ledger = &journal->ledger;
    Status status = STATUS_OK;
    for (const Record *record = ledger->records;
         record < ledger->records + ledger->count && status == STATUS_OK; record++) {
        Event event = {EVENT_CHECKPOINT, record->id, record->lineage, record->state_revision,
                       .state = record->state};
        if (!record->state.final || map_get(thinned_files, record->state.file) == MAP_ABSENT)
            continue;
        status = state_copy(&writer, journal->folder, &event.state, error);
        if (status == STATUS_OK)
            journal_add(journal, &event);
        else if (status == STATUS_BAD_INPUT) // it was lost already
            status = STATUS_OK;
    }
    if (status == STATUS_OK)
        status = state_writer_sync(&writer, error);
    state_writer_close(&writer);
    if (status != STATUS_OK)
        buffer_truncate(&journal->uncommitted, 0);
    return status == STATUS_OK ? journal_commit(journal, error) : status;
}

static Status drop_losers(Answers *answers, Journal *journal, Map *contending, Map *thinned_files,
                          Error *error) {
    const Manifest *manifest = answers->source.manifest;
    TRY(list_contending_jobs(answers, contending, error));
    for (const JobRow *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++) {
        const Record *record = ledger_find(&journal->ledger, job->id);
        if (!record->state.final || map_get(contending, job->id) != MAP_ABSENT)
            continue;
        TRY(map_put(thinned_files, record->state.file, 0, error));
        journal_mark(journal, EVENT_STATE_GONE, record);
    }
    TRY(journal_commit(journal, error));
    return move_survivors(journal, thinned_files, error);
}

Status answer_keep(const Manifest *manifest, Journal *journal, Keeping keeping, Error *error) {
    Answers answers;
    Map contending = {0}, thinned_files = {0};
    Status status = answers_of_source((JobSource){manifest, journal}, &answers, error);
    if (status == STATUS_OK && answers.count == 1 && answers.items->ranking.winner) {
        answers.items->ridge = keeping.ridge;
        status = answer_add_extras(&answers, answers.items, keeping.is_interim ? 0 : ALL_EXTRAS, error);
        if (status == STATUS_OK)
            status = answer_store_predictor(&answers, answers.items, error);
    }
    if (status == STATUS_OK && !keeping.keeps_losers)
        status = drop_losers(&answers, journal, &contending, &thinned_files, error);
    map_free(&contending);
    map_free(&thinned_files);
    answers_free(&answers);
    return status;
}

Status answer_is_stored(JobSource source, bool *is_stored, Error *error) {
    Answers answers;
    Status status = answers_of_source(source, &answers, error);
    *is_stored = status == STATUS_OK && answer_has_stored_predictor(&answers, answers.items) &&
                 (answers.items->predictor.extras.domain.low || dataset_has_images(answers.items->info));
    answers_free(&answers);
    return status;
}

static Status renew_if_lost(JobSource source, Journal *journal, const Job *job, Error *error) {
    Arena arena = {0};
    const float *validation;
    const Record *record = ledger_find(&journal->ledger, job->id);
    Status status = source_job_validation(source, job, &arena, &validation, error);
    if (status == STATUS_OK && !validation && record->status == JOB_DONE)
        journal_mark(journal, EVENT_RERUN, record);
    arena_free(&arena);
    return status;
}

Status answer_renew_lost_states(const Manifest *manifest, Journal *journal, Error *error) {
    Answers answers;
    Map contending = {0};
    Status status = answers_of_source((JobSource){manifest, journal}, &answers, error);
    if (status == STATUS_OK)
        status = list_contending_jobs(&answers, &contending, error);
    for (int row = 0; row < manifest->job_count && status == STATUS_OK; row++) {
        Job job = manifest_job(manifest, row);
        if (map_get(&contending, job.id) != MAP_ABSENT)
            status = renew_if_lost(answers.source, journal, &job, error);
    }
    map_free(&contending);
    answers_free(&answers);
    return status == STATUS_OK ? journal_commit(journal, error) : status;
}
