// A job's id is a chain of hashes: its rows and columns, its network, its init weights, and then each
// effective setting that is not at its default. A key added later therefore leaves old ids as they are.
#include "common/job/job.h"

#include "common/job/architecture.h"
#include "common/job/hash.h"

// The keys that have no effect, given the others.
static KeySet idle_keys(const Settings *settings, const DatasetInfo *dataset) {
    const double *of = settings->of;
    KeySet keys = of[KEY_OPTIMIZER] == OPTIMIZER_SGD
                      ? KEY_BIT(KEY_BETA1) | KEY_BIT(KEY_BETA2) | KEY_BIT(KEY_EPSILON)
                      : KEY_BIT(KEY_MOMENTUM);
    if (dataset_has_images(dataset))
        keys |= KEY_BIT(KEY_INPUT_SCALING) | KEY_BIT(KEY_ACTIVATION);
    if (of[KEY_WARMUP] == 1)
        keys |= KEY_BIT(KEY_WARMUP);
    if (of[KEY_STOP] != STOP_VALIDATION)
        keys |= KEY_BIT(KEY_PATIENCE) | KEY_BIT(KEY_SCORE);
    if (!can_spare_diagnostics(settings))
        keys |= KEY_BIT(KEY_DIAGNOSTICS);
    if (dataset->schema.value_count == 0)
        keys |= KEY_BIT(KEY_EMBEDDING);
    if (dataset->schema.value_count == 0 || of[KEY_EMBEDDING] == EMBEDDING_NONE)
        keys |= KEY_BIT(KEY_EMBEDDING_SCALE);
    if (of[KEY_STOP] == STOP_CONVERGED && of[KEY_SCHEDULE] != SCHEDULE_CONSTANT) // its error is yet to drop
        keys |= KEY_BIT(KEY_STOP);
    return keys;
}

static void reset_keys(Settings *settings, KeySet keys) {
    for (; keys; keys &= keys - 1)
        settings->of[__builtin_ctzll(keys)] = key_info(__builtin_ctzll(keys))->fallback;
}

bool job_has_plain_targets(const Job *job, const DatasetInfo *dataset) {
    const SchemaColumn *targets = dataset->schema.targets + job_first_target(job);
    for (int i = 0; i < job_outputs(job, dataset); i++)
        if (targets[i].has_gaps || targets[i].is_logarithmic)
            return false;
    return !dataset->has_weights;
}

Settings job_effective_settings(const Job *job, JobContext context) {
    Settings settings = job->settings;
    double *of = settings.of;
    of[KEY_TASK] = TASK_MULTI; // the columns say it all
    of[KEY_BATCH_SIZE] = job_batch_size(job, context.dataset);
    if (of[KEY_BATCH_SIZE] == job_train_rows(job, context.dataset))
        of[KEY_SHUFFLE] = false;
    if (!job_draws_last_layer(job, context) && !setting_int(&settings, KEY_SHUFFLE))
        of[KEY_SEED] = 0;
    reset_keys(&settings, idle_keys(&settings, context.dataset));
    if (of[KEY_PENALTY] == PENALTY_WEIGHTS)
        of[KEY_FEATURE_DECAY] = of[KEY_WEIGHT_DECAY];
    if (of[KEY_FEATURE_DECAY] == 0 && of[KEY_WEIGHT_DECAY] == 0)
        of[KEY_PENALTY] = PENALTY_WEIGHTS;
    if (job_outputs(job, context.dataset) == 1) {
        of[KEY_LOSS] = LOSS_SUM;
        of[KEY_SCORE] = SCORE_MSE;
        if (of[KEY_PREPROCESSING] == PREPROCESSING_WHITEN)
            of[KEY_PREPROCESSING] = PREPROCESSING_NORMALIZE;
    }
    return settings;
}

static uint64_t hash_content(const Job *job, JobContext context) {
    const DatasetInfo *dataset = context.dataset;
    uint64_t hash = hash_bytes(dataset->input_digest, dataset->target_digests + job_first_target(job),
                               sizeof(uint64_t) * job_outputs(job, dataset));
    hash = architecture_hash(hash, context.architecture);
    return context.init ? hash_bytes(hash, &context.init->digest, sizeof(uint64_t)) : hash;
}

static uint64_t hash_settings(uint64_t content, const Settings *settings) {
    Settings defaults = settings_defaults();
    defaults.of[KEY_FEATURE_DECAY] = settings->of[KEY_WEIGHT_DECAY];
    double changed[KEY_COUNT][2];
    size_t count = 0;
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (settings->of[key] == defaults.of[key] || key == KEY_EPOCHS ||
            key_info(key)->kind == VALUE_REFERENCE)
            continue;
        changed[count][0] = key;
        changed[count++][1] = settings->of[key];
    }
    return hash_bytes(content, changed, count * sizeof changed[0]);
}

uint64_t job_recipe(const Job *job, JobContext context) {
    Settings settings = job_effective_settings(job, context);
    return hash_settings(hash_content(job, context), &settings);
}

void job_identify(Job *job, JobContext context) {
    Settings settings = job_effective_settings(job, context);
    uint64_t content = hash_content(job, context);
    job->lineage = job->twin_lineage = hash_settings(content, &settings);
    job->id = hash_bytes(job->lineage, &job->settings.of[KEY_EPOCHS], sizeof(double));
    if (settings.of[KEY_SCHEDULE] != SCHEDULE_CONSTANT) { // every step then depends on the length
        job->lineage = job->twin_lineage = job->id;
    } else if (settings.of[KEY_STOP] == STOP_NEVER) {
        settings.of[KEY_STOP] = STOP_CONVERGED;
        job->twin_lineage = hash_settings(content, &settings);
    }
}
