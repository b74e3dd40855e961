#include "coordinator/plan/backlog.h"

#include "common/folder/models.h"
#include "common/job/cost.h"
#include "common/job/hash.h"

const Record *backlog_start(const Manifest *manifest, const Ledger *ledger, int row) {
    const Job *job = &manifest->jobs[row];
    return ledger_best_start(ledger, job, job_steps(job, manifest_context(manifest, job).dataset));
}

void backlog_appraise(const Manifest *manifest, const Ledger *ledger, Unit *unit) {
    const Job *job = &manifest->jobs[unit->row];
    const double *of = job->settings.of;
    JobContext context = manifest_context(manifest, job);
    const Record *start = backlog_start(manifest, ledger, unit->row);
    unit->first_step = start ? start->state.step : 0;
    double shared[] = {of[KEY_DATASET],         of[KEY_ARCHITECTURE], of[KEY_EPOCHS],
                       of[KEY_INPUT_SCALING],   of[KEY_PRECISION],    job_batch_size(job, context.dataset),
                       (double)unit->first_step};
    JobCost cost = job_cost(job, context);
    unit->pack_key = hash_bytes(0, shared, sizeof shared);
    unit->work = job_work_from(job, context, unit->first_step);
    unit->step_work = (float)cost.step;
    unit->memory = (float)cost.memory;
}

PackJob backlog_pack_job(const Manifest *manifest, const Ledger *ledger, int row) {
    PackJob job = {.job = manifest->jobs[row]};
    const InitInfo *init = manifest_context(manifest, &job.job).init;
    const Record *start = backlog_start(manifest, ledger, row);
    if (init)
        job.init = *init;
    if (start) {
        job.start = start->state;
        job.model_only = start->id == job.job.id && start->status == JOB_DONE && start->state.final;
    }
    return job;
}

// `models` is NULL unless they are wanted.
static bool is_wanted(const Job *job, const Ledger *ledger, const Map *models) {
    JobStatus status = ledger_find(ledger, job->id)->status;
    return status == JOB_PENDING || (models && status == JOB_DONE && map_get(models, job->id) == MAP_ABSENT);
}

Outlook backlog_outlook(const Manifest *manifest, const Ledger *ledger, const Map *models) {
    Outlook outlook = {0};
    for (int row = 0; row < manifest->job_count; row++) {
        if (!is_wanted(&manifest->jobs[row], ledger, models))
            continue;
        const Record *record = ledger_find(ledger, manifest->jobs[row].id);
        outlook.models += record->status == JOB_DONE;
        if (record->status == JOB_DONE && record->state.final)
            continue;
        outlook.to_train++;
        outlook.for_models += record->status == JOB_DONE;
        outlook.from_state += backlog_start(manifest, ledger, row) != NULL;
    }
    return outlook;
}

static Status queue_rows(const Manifest *manifest, const Ledger *ledger, const Map *models, Map *row_counts,
                         Scheduler *scheduler, Error *error) {
    for (const Job *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++) {
        int before = map_get(row_counts, job->id);
        if (is_wanted(job, ledger, models))
            TRY(map_put(row_counts, job->id, before == MAP_ABSENT ? 1 : before + 1, error));
    }
    for (int row = 0; row < manifest->job_count; row++) {
        Unit unit = {row, map_get(row_counts, manifest->jobs[row].id), .pack_limit = MAX_PACK_SIZE};
        if (unit.row_count <= 0)
            continue;
        if (manifest_context(manifest, &manifest->jobs[row]).architecture->kind == ARCHITECTURE_RESNET18)
            unit.pack_limit = 1;
        backlog_appraise(manifest, ledger, &unit);
        TRY(scheduler_add(scheduler, unit, error));
        TRY(map_put(row_counts, manifest->jobs[row].id, 0, error));
    }
    return STATUS_OK;
}

Status backlog_queue(const Manifest *manifest, const Ledger *ledger, const char *models_in,
                     Scheduler *scheduler, Error *error) {
    Map models = {0}, row_counts = {0};
    Status status = models_in ? models_list(models_in, &models, error) : STATUS_OK;
    if (status == STATUS_OK)
        status = queue_rows(manifest, ledger, models_in ? &models : NULL, &row_counts, scheduler, error);
    map_free(&models);
    map_free(&row_counts);
    return status;
}
