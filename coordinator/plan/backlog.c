#include "coordinator/plan/backlog.h"

#include "common/folder/models.h"
#include "common/job/cost.h"
#include "common/job/hash.h"

static int64_t last_step(const Manifest *manifest, const Unit *unit) {
    Job job = manifest_job(manifest, unit->row);
    const DatasetInfo *dataset = manifest_context(manifest, &job).dataset;
    return unit->pause_epoch ? unit->pause_epoch * job_batches(&job, dataset) : job_steps(&job, dataset);
}

const Record *backlog_start(const Manifest *manifest, const Ledger *ledger, const Unit *unit) {
    Job job = manifest_job(manifest, unit->row);
    return ledger_best_start(ledger, &job, last_step(manifest, unit));
}

// A job that got further under another sweep pauses where it is, rather than start again: its curve has the
// rung.
static void keep_own_progress(const Job *job, JobContext context, const Ledger *ledger, Unit *unit) {
    int64_t batches = job_batches(job, context.dataset),
            reached = (ledger_find(ledger, job->id)->state.step + batches - 1) / batches;
    if (unit->pause_epoch && reached > unit->pause_epoch)
        unit->pause_epoch = reached < setting_int(&job->settings, KEY_EPOCHS) ? (int)reached : 0;
}

void backlog_appraise(const Manifest *manifest, const Ledger *ledger, Unit *unit) {
    Job job = manifest_job(manifest, unit->row);
    const double *of = job.settings.of;
    JobContext context = manifest_context(manifest, &job);
    keep_own_progress(&job, context, ledger, unit);
    const Record *start = backlog_start(manifest, ledger, unit);
    unit->first_step = start ? start->state.step : 0;
    unit->last_step = last_step(manifest, unit);
    unit->may_end_early = of[KEY_STOP] != STOP_NEVER;
    double shared[] = {of[KEY_DATASET],
                       of[KEY_ARCHITECTURE],
                       of[KEY_ACTIVATION],
                       of[KEY_OPTIMIZER],
                       of[KEY_PRECISION],
                       of[KEY_EMBEDDING],
                       of[KEY_INPUT_SCALING],
                       of[KEY_STOP] == STOP_VALIDATION,
                       takes_diagnostics(&job.settings),
                       job_train_rows(&job, context.dataset),
                       job_batch_size(&job, context.dataset),
                       of[KEY_EPOCHS],
                       unit->pause_epoch,
                       (double)unit->first_step};
    JobCost cost = job_cost(&job, context);
    unit->pack_key = hash_bytes(0, shared, sizeof shared);
    unit->work = job_work_between(&job, context, unit->first_step, unit->last_step);
    unit->step_work = (float)cost.step;
    unit->memory = (float)cost.memory;
}

PackJob backlog_pack_job(const Manifest *manifest, const Ledger *ledger, const Unit *unit) {
    PackJob job = {.job = manifest_job(manifest, unit->row)};
    const InitInfo *init = manifest_context(manifest, &job.job).init;
    const Record *start = backlog_start(manifest, ledger, unit);
    if (init)
        job.init = *init;
    if (start) {
        job.start = start->state;
        job.model_only = start->id == job.job.id && start->status == JOB_DONE && start->state.final;
    }
    return job;
}

// `models` is NULL unless they are wanted.
static bool is_wanted(const JobRow *job, const Ledger *ledger, const Map *models) {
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
        outlook.from_state += backlog_start(manifest, ledger, &(Unit){.row = row}) != NULL;
    }
    return outlook;
}

Status backlog_add(const Halving *halving, Ruling ruling, Scheduler *scheduler, Error *error) {
    const Manifest *manifest = halving->manifest;
    Job job = manifest_job(manifest, ruling.first_row);
    bool is_resnet = manifest_context(manifest, &job).architecture->kind == ARCHITECTURE_RESNET18;
    Unit unit = {ruling.first_row, ruling.row_count, .pause_epoch = ruling.pause_epoch,
                 .pack_limit = is_resnet ? 1 : MAX_PACK_SIZE};
    backlog_appraise(manifest, halving->ledger, &unit);
    return scheduler_add(scheduler, unit, error);
}

static Status queue_rows(const Halving *halving, const Map *models, Map *row_counts, Scheduler *scheduler,
                         Error *error) {
    const Manifest *manifest = halving->manifest;
    const Ledger *ledger = halving->ledger;
    for (const JobRow *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++) {
        int before = map_get(row_counts, job->id);
        if (is_wanted(job, ledger, models))
            TRY(map_put(row_counts, job->id, before == MAP_ABSENT ? 1 : before + 1, error));
    }
    for (int row = 0; row < manifest->job_count; row++) {
        int row_count = map_get(row_counts, manifest->jobs[row].id);
        if (row_count <= 0)
            continue;
        bool lacks_model_only = ledger_find(ledger, manifest->jobs[row].id)->status == JOB_DONE;
        Ruling ruling = lacks_model_only ? (Ruling){.first_row = row} : halving_ruling(halving, row);
        ruling.row_count = row_count;
        if (!ruling.is_there)
            TRY(backlog_add(halving, ruling, scheduler, error));
        TRY(map_put(row_counts, manifest->jobs[row].id, 0, error));
    }
    return STATUS_OK;
}

Status backlog_queue(const Halving *halving, const char *models_in, Scheduler *scheduler, Error *error) {
    Map models = {0}, row_counts = {0};
    Status status = models_in ? models_list(models_in, &models, error) : STATUS_OK;
    if (status == STATUS_OK)
        status = queue_rows(halving, models_in ? &models : NULL, &row_counts, scheduler, error);
    map_free(&models);
    map_free(&row_counts);
    return status;
}
