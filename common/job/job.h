// One row of a sweep.
#ifndef UFM_JOB_JOB_H
#define UFM_JOB_JOB_H

#include "common/job/inputs.h"
#include "common/job/settings.h"

typedef struct {
    Settings settings;
    int target;       // its position among the dataset's targets, or ALL_TARGETS
    uint64_t id;      // rows that share it train once
    uint64_t lineage; // shared by jobs that differ only in how far they go along the same training
    // That of its twin with `stop: converged`, whose steps are its own first ones; without one, `lineage`.
    uint64_t twin_lineage;
} Job;

// What a job's references point to.
typedef struct {
    const DatasetInfo *dataset;
    const Architecture *architecture;
    const InitInfo *init; // or NULL
} JobContext;

// Stored: add new ones at the end.
typedef enum { JOB_PENDING, JOB_DONE, JOB_DIVERGED, JOB_FAILED, JOB_PRUNED, JOB_STATUS_COUNT } JobStatus;

static inline const char *job_status_name(JobStatus status) {
    static const char *const names[JOB_STATUS_COUNT] = {"pending", "done", "diverged", "failed", "pruned"};
    return names[status];
}

static inline int job_outputs(const Job *job, const DatasetInfo *dataset) {
    return job->target == ALL_TARGETS ? dataset->schema.target_names.count : 1;
}

static inline int job_first_target(const Job *job) {
    return job->target == ALL_TARGETS ? 0 : job->target;
}

static inline Shape job_shape(const Job *job, JobContext context) {
    const Schema *schema = &context.dataset->schema;
    return (Shape){*context.architecture, schema->feature_count, job_outputs(job, context.dataset),
                   job->settings.of[KEY_EMBEDDING] == EMBEDDING_PERIODIC ? schema->value_count : 0};
}

// An init file of a ResNet may have a last layer of another size, which the job then draws from its seed.
static inline bool job_draws_last_layer(const Job *job, JobContext context) {
    return !context.init || context.init->shape.outputs != job_outputs(job, context.dataset);
}

// The dataset's training rows that the job validates on, and does not train on. There may be none.
RowRange job_held_out(const Job *job, const DatasetInfo *dataset);

static inline int job_train_rows(const Job *job, const DatasetInfo *dataset) {
    return dataset->rows[SPLIT_TRAIN] - job_held_out(job, dataset).count;
}

static inline int job_batch_size(const Job *job, const DatasetInfo *dataset) {
    int size = setting_int(&job->settings, KEY_BATCH_SIZE), rows = job_train_rows(job, dataset);
    return size < rows ? size : rows;
}

// In an epoch.
static inline int64_t job_batches(const Job *job, const DatasetInfo *dataset) {
    return (job_train_rows(job, dataset) - 1) / job_batch_size(job, dataset) + 1;
}

// Unless it stops early.
static inline int64_t job_steps(const Job *job, const DatasetInfo *dataset) {
    return job_batches(job, dataset) * setting_int(&job->settings, KEY_EPOCHS);
}

static inline int job_optimizer_slots(const Job *job) {
    return optimizer_slots(setting_int(&job->settings, KEY_OPTIMIZER), job->settings.of[KEY_MOMENTUM]);
}

// Whether each of its targets is known in every row, unweighted, and learnt as it is. The closed forms need
// that.
bool job_has_plain_targets(const Job *job, const DatasetInfo *dataset);

// For whitening, the closed forms or the collapse measures. It costs the cube of the number of outputs, so
// Muon, which has no closed form, goes without the measures where there are many.
static inline bool job_needs_covariance(const Job *job, const DatasetInfo *dataset) {
    enum { MANY_OUTPUTS = 32 };
    return job->settings.of[KEY_OPTIMIZER] != OPTIMIZER_MUON || job_outputs(job, dataset) <= MANY_OUTPUTS ||
           job->settings.of[KEY_PREPROCESSING] == PREPROCESSING_WHITEN;
}

// The settings that are really trained with. Jobs of one id have the same ones, references aside.
Settings job_effective_settings(const Job *job, JobContext context);

// A hash of all that decides a job's result but `epochs`.
uint64_t job_recipe(const Job *job, JobContext context);

// Sets `id` and the lineages from the job's content.
void job_identify(Job *job, JobContext context);

#endif
