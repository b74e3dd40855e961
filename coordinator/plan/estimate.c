#include "coordinator/plan/estimate.h"

#include "common/base/macros.h"
#include "common/job/cost.h"
#include "common/job/hash.h"
#include "coordinator/plan/backlog.h"
#include "coordinator/plan/fit.h"

#include <math.h>

static const double LARGEST_PROBED_STEP = 1e11, LARGEST_PROBED_MEMORY = 2e9;
static const double RESNET_PROBE_WORK[] = {[DEVICE_CPU] = 2e10, [DEVICE_CUDA] = 1e12};
static const double GAIN_OF_TWICE_THE_THREADS = 1.7;
static const double BYTES_A_ROW = 450, BYTES_A_CURVE_POINT = 60;

enum { MAX_KINDS = 64, PROBED_KINDS = 10, GPU_PACK = 64 };

// Jobs of one architecture, image size, batch size and precision run at about one speed.
typedef struct {
    uint64_t key;
    Unit example;
    Precision precision;
    bool resnet;
    int count;
    double work, longest, rate; // rate: work a second, or 0 if not measured
} Kind;

typedef struct {
    Kind kinds[MAX_KINDS + 1]; // the last is for all that find no place
    int count;
} Kinds;

static void add_to_kind(Kinds *kinds, const Job *job, JobContext context, const Unit *unit) {
    ImageSize size = context.dataset->images.resized;
    double traits[] = {job->settings.of[KEY_ARCHITECTURE],
                       job->settings.of[KEY_BATCH_SIZE],
                       job->settings.of[KEY_PRECISION],
                       job->settings.of[KEY_OPTIMIZER],
                       job->settings.of[KEY_ACTIVATION],
                       job->settings.of[KEY_EMBEDDING],
                       size.height,
                       size.width};
    uint64_t key = hash_bytes(0, traits, sizeof traits);
    int place = 0;
    while (place < kinds->count && place < MAX_KINDS && kinds->kinds[place].key != key)
        place++;
    if (place == kinds->count)
        kinds->kinds[kinds->count++] =
            (Kind){key, *unit, setting_int(&job->settings, KEY_PRECISION), .resnet = size.height > 0};
    Kind *kind = &kinds->kinds[place];
    kind->count++;
    kind->work += unit->work;
    kind->longest = fmax(kind->longest, unit->work);
}

static void add_space(const Job *job, JobContext context, bool save_models, bool keep_state,
                      Estimate *estimate) {
    JobCost cost = job_cost(job, context);
    const DatasetInfo *dataset = context.dataset;
    bool can_go_on = job->lineage != job->id; // or else its state has only the kept weights
    double state =
        1 + can_go_on * (job_optimizer_slots(job) + (job->settings.of[KEY_STOP] == STOP_VALIDATION));
    double copies = save_models + keep_state * state;
    estimate->disk += copies > 0 ? sizeof(InputRule) * (double)dataset->schema.feature_count : 0;
    estimate->disk +=
        keep_state * sizeof(float) * (double)job_held_out(job, dataset).count * job_outputs(job, dataset);
    estimate->memory = fmax(estimate->memory, fit_trainer_memory(job, context));
    estimate->disk += copies * sizeof(float) * cost.parameters + BYTES_A_ROW +
                      BYTES_A_CURVE_POINT * curve_point_count(setting_int(&job->settings, KEY_EPOCHS));
}

static bool can_be_probed(const Kind *kind) {
    return kind->resnet ||
           (kind->example.step_work < LARGEST_PROBED_STEP && kind->example.memory < LARGEST_PROBED_MEMORY);
}

// A ResNet's step can take minutes, so it is measured on a smaller batch.
static Status probe_kind(const Manifest *manifest, const Gauge *gauge, const Kind *kind, Precision precision,
                         double *rate, Error *error) {
    Job job = manifest_job(manifest, kind->example.row);
    job.settings.of[KEY_PRECISION] = precision;
    JobContext context = manifest_context(manifest, &job);
    double fitting = gauge->memory / 2 / kind->example.memory;
    int together = kind->resnet ? 1 : (int)fmax(fmin(fmin(GPU_PACK, kind->count), fitting), 1);
    if (kind->resnet) {
        double share = fmin(RESNET_PROBE_WORK[gauge->kind] / kind->example.step_work, 1);
        job.settings.of[KEY_BATCH_SIZE] = fmax(floor(share * job_batch_size(&job, context.dataset)), 2);
    }
    return gauge_rate(gauge, job, context, together, rate, error);
}

static Kind *largest_unprobed(Kinds *kinds) {
    Kind *largest = NULL;
    for (Kind *kind = kinds->kinds; kind < kinds->kinds + kinds->count; kind++)
        if (kind->rate == 0 && can_be_probed(kind) && (!largest || kind->work > largest->work))
            largest = kind;
    return largest;
}

static double speed_with_lent_cores(const Manifest *manifest, const Gauge *gauge, const Kind *kind) {
    Job job = manifest_job(manifest, kind->example.row);
    int threads =
        MIN(job_most_threads(&job, manifest_context(manifest, &job)), MIN(gauge->trainers, gauge->cores));
    return gauge->lends_cores ? pow(GAIN_OF_TWICE_THE_THREADS, floor(log2(threads))) : 1;
}

static Status probe_kinds(const Manifest *manifest, const Gauge *gauge, Kinds *kinds, Estimate *estimate,
                          Error *error) {
    double best_rate = NAN;
    Kind *kind;
    for (int i = 0; i < PROBED_KINDS && (kind = largest_unprobed(kinds)); i++) {
        TRY(probe_kind(manifest, gauge, kind, kind->precision, &kind->rate, error));
        best_rate = fmax(best_rate, kind->rate);
    }
    for (kind = kinds->kinds; kind < kinds->kinds + kinds->count; kind++) {
        double rate = kind->rate > 0 ? kind->rate : best_rate;
        estimate->trainer_seconds += kind->work / rate;
        estimate->seconds =
            fmax(estimate->seconds, kind->longest / rate / speed_with_lent_cores(manifest, gauge, kind));
    }
    estimate->seconds =
        isnan(best_rate) ? NAN : fmax(estimate->seconds, estimate->trainer_seconds / gauge->trainers);
    return STATUS_OK;
}

// Only the kinds that take a twentieth of the time are tried again.
static Status probe_precisions(const Manifest *manifest, const Gauge *gauge, const Kinds *kinds,
                               Estimate *estimate, Error *error) {
    for (Precision precision = PRECISION_TF32; precision <= PRECISION_BF16; precision++) {
        double *seconds = &estimate->trainer_seconds_in[precision], rate;
        for (const Kind *kind = kinds->kinds; kind < kinds->kinds + kinds->count; kind++) {
            if (kind->precision != PRECISION_FP32 || kind->rate == 0 ||
                kind->work / kind->rate < estimate->trainer_seconds / 20)
                continue;
            TRY(probe_kind(manifest, gauge, kind, precision, &rate, error));
            *seconds = (*seconds > 0 ? *seconds : estimate->trainer_seconds) - kind->work / kind->rate +
                       kind->work / rate;
        }
    }
    return STATUS_OK;
}

static Status measure_time(const Manifest *manifest, const Gauge *gauge, Kinds *kinds, Estimate *estimate,
                           Error *error) {
    TRY(probe_kinds(manifest, gauge, kinds, estimate, error));
    return gauge->has_tensor_cores ? probe_precisions(manifest, gauge, kinds, estimate, error) : STATUS_OK;
}

// Halving is taken to give every setting the same chance, and `stop` to end no job early.
static void expect_halving(const Halving *halving, Unit *unit) {
    Job job = manifest_job(halving->manifest, unit->row);
    JobContext context = manifest_context(halving->manifest, &job);
    double last_step = halving_expected_share(halving, unit->row) * (double)job_steps(&job, context.dataset);
    if (halving->manifest->halving && ledger_find(halving->ledger, job.id)->status == JOB_PENDING)
        unit->work =
            job_work_between(&job, context, unit->first_step, MAX((int64_t)last_step, unit->first_step));
}

static Status sort_into_kinds(const Halving *halving, const char *models_in, bool keep_state, Kinds *kinds,
                              Estimate *estimate, Error *error) {
    const Manifest *manifest = halving->manifest;
    Scheduler queue = {0};
    Status status = backlog_queue(NO_HALVING(manifest, halving->ledger), models_in, &queue, error);
    for (Unit *unit = queue.heap; unit < queue.heap + queue.count; unit++) {
        Job job = manifest_job(manifest, unit->row);
        estimate->full_work += unit->work;
        expect_halving(halving, unit);
        estimate->work += unit->work;
        add_to_kind(kinds, &job, manifest_context(manifest, &job), unit);
        add_space(&job, manifest_context(manifest, &job), models_in, keep_state, estimate);
    }
    scheduler_free(&queue);
    return status;
}

Status estimate_backlog(const Manifest *manifest, const Ledger *ledger, const char *models_in,
                        bool keep_state, const Gauge *gauge, Estimate *estimate, Error *error) {
    *estimate = (Estimate){0};
    Kinds kinds = {0};
    Halving halving;
    Status status = halving_open(manifest, ledger, &halving, error);
    if (status == STATUS_OK)
        status = sort_into_kinds(&halving, models_in, keep_state, &kinds, estimate, error);
    halving_close(&halving);
    TRY(status);
    if (kinds.count == 0)
        return STATUS_OK;
    Error why;
    if (gauge && measure_time(manifest, gauge, &kinds, estimate, &why) == STATUS_OK)
        return STATUS_OK;
    if (gauge)
        tell_user("note: no time is estimated: %s", why.text);
    estimate->seconds = estimate->trainer_seconds = NAN;
    return STATUS_OK;
}
