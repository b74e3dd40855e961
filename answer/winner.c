#include "answer/winner.h"

#include "answer/ensemble.h"
#include "common/base/macros.h"
#include "common/data/schema_json.h"
#include "common/folder/folder.h"
#include "common/folder/snapshot.h"
#include "common/job/hash.h"

#include <stdlib.h>
#include <string.h>

// Of the columns, and of which jobs are done.
static const char *digest_results(Answers *answers, const Answer *answer) {
    Buffer described = {0};
    schema_encode(&answer->info->schema, &described);
    const Manifest *manifest = answers->source.manifest;
    buffer_put_count(&described, manifest->ensemble);
    buffer_put_double(&described, manifest_value(manifest, 0, KEY_SCORE));
    for (const JobRow *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++) {
        const Record *record = ledger_find(&answers->source.journal->ledger, job->id);
        if (record->status != JOB_DONE)
            continue;
        buffer_put_u64(&described, job->id);
        buffer_put_count(&described, (uint64_t)record->revision);
    }
    uint64_t digest = hash_bytes(0, described.bytes, described.size);
    const char *text =
        described.failed ? NULL : arena_format(&answers->study.arena, "%s", format_hash(digest).text);
    buffer_free(&described);
    return text;
}

static FilePath stored_path(const Answers *answers) {
    return folder_path(answers->source.journal->folder, FOLDER_PREDICTOR);
}

static bool load_stored(Answers *answers, Answer *answer, const char *digest) {
    Predictor stored;
    if (!path_exists(stored_path(answers).text) ||
        predictor_load(stored_path(answers).text, &answers->study.arena, &stored, &(Error){""}) !=
            STATUS_OK ||
        !stored.results_digest || strcmp(stored.results_digest, digest) != 0)
        return false;
    answer->predictor = stored;
    return true;
}

bool answer_has_stored_predictor(Answers *answers, Answer *answer) {
    const char *digest = digest_results(answers, answer);
    return digest && load_stored(answers, answer, digest);
}

static Status average_winner(Answers *answers, const RatedSetting *winner, Predictor *predictor,
                             Error *error) {
    Arena *arena = &answers->study.arena;
    for (int target = 0; target < rated_networks(winner); target++) {
        JobList jobs;
        TRY(rated_jobs(winner, target, arena, &jobs, error));
        for (int i = 0; i < jobs.count; i++) {
            Job job = manifest_job(answers->source.manifest, (int)(jobs.items[i] - answers->study.jobs));
            Model model;
            TRY(source_job_model(answers->source, &job, arena, &model, error));
            TRY(predictor_add(predictor, &model, job_first_target(&job), 1.0 / jobs.count, arena, error));
        }
    }
    return STATUS_OK;
}

Status answer_fit_ridge(Answers *answers, Answer *answer, const Samples *samples, Error *error) {
    if (answer->ridge)
        return STATUS_OK;
    Ridge *ridge = ARENA_NEW(&answers->study.arena, Ridge, 1);
    if (!ridge)
        return NO_MEMORY(error);
    TRY(ridge_fit(answer->info, samples, &answers->study.arena, ridge, error));
    answer->ridge = ridge;
    return STATUS_OK;
}

static Status pick_from_pool(Answers *answers, Answer *answer, Field pool, const Samples *samples,
                             Predictor *predictor, Error *error) {
    TRY(answer_fit_ridge(answers, answer, samples, error));
    EnsembleBrief brief = {answers->source, &answers->study, answer->info, samples, pool, *answer->ridge};
    const float *validation;
    return ensemble_pick(&brief, &answers->study.arena, predictor, &validation, error);
}

// While no setting is complete, the best so far stands in for an ensemble.
static Status make_predictor(Answers *answers, Answer *answer, Predictor *predictor, Error *error) {
    Field pool = {0};
    if (answers->source.manifest->ensemble)
        TRY(ensemble_pool(&answers->study, &answer->ranking, &answers->study.arena, &pool, error));
    if (pool.count == 0)
        return average_winner(answers, answer->ranking.winner, predictor, error);
    Snapshot snapshot = {0};
    Status status = snapshot_open_cells(answers->source.journal->folder, answer->info, &snapshot, error);
    if (status == STATUS_OK)
        status = pick_from_pool(answers, answer, pool, &snapshot.samples, predictor, error);
    snapshot_close(&snapshot);
    return status;
}

// Of several settings that share the job, the best.
static const Setting *find_setting(const Ranking *ranking, const char *id) {
    for (int i = 0; id && i < ranking->count; i++) {
        const RatedSetting *rated = &ranking->rated_list[i];
        for (int target = 0; target < (rated->parts ? rated->targets : 1); target++) {
            const Setting *setting = rated_part(rated, target);
            for (int j = 0; j < setting->job_count; j++)
                if (strcmp(setting->jobs[j]->id, id) == 0)
                    return setting;
        }
    }
    return NULL;
}

static int compare_members(const void *left, const void *right) {
    const AnswerMember *a = left, *b = right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static Status list_members(Arena *arena, Answer *answer, Error *error) {
    const Predictor *predictor = &answer->predictor;
    if (!(answer->members = ARENA_NEW(arena, AnswerMember, predictor->member_count)))
        return NO_MEMORY(error);
    for (int i = 0; i < predictor->member_count; i++) {
        const PredictorMember *network = &predictor->members[i];
        const Setting *setting = find_setting(&answer->ranking, network->model.job);
        AnswerMember *member = answer->members;
        while (member < answer->members + answer->member_count && member->setting != setting)
            member++;
        if (member == answer->members + answer->member_count)
            answer->members[answer->member_count++] =
                (AnswerMember){setting, 0, ARENA_NEW(arena, double, answer->dataset->n)};
        if (!member->target_weights)
            return NO_MEMORY(error);
        for (int output = 0; output < network->model.shape.outputs; output++) {
            member->target_weights[network->first_target + output] += network->weights[output];
            member->weight += network->weights[output] / answer->dataset->n;
        }
    }
    qsort(answer->members, (size_t)answer->member_count, sizeof(AnswerMember), compare_members);
    return STATUS_OK;
}

Status answer_find_predictor(Answers *answers, Answer *answer, Error *error) {
    if (answer->predictor.member_count > 0)
        return STATUS_OK;
    if (!answer->info)
        return BAD_INPUT(error, "a results file holds no weights; give the whole output folder");
    if (!answer->ranking.winner)
        return BAD_INPUT(
            error,
            "%s has no winner, since no setting has finished; `ufmsweep status` says how its jobs stand",
            answers->source.journal->folder);
    Predictor made = {
        .schema = answer->info->schema, .has_names = true, .results_digest = digest_results(answers, answer)};
    if (!made.results_digest)
        return NO_MEMORY(error);
    if (answers->count > 1 || !load_stored(answers, answer, made.results_digest)) {
        TRY(make_predictor(answers, answer, &made, error));
        answer->predictor = made;
    }
    return list_members(&answers->study.arena, answer, error);
}

Status answer_store_predictor(Answers *answers, Answer *answer, Error *error) {
    TRY(answer_find_predictor(answers, answer, error));
    return predictor_save(stored_path(answers).text, &answer->predictor, error);
}
