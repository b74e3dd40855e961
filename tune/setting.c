#include "tune/setting.h"

#include "common/base/macros.h"
#include "common/job/cost.h"

#include <math.h>

// What a core with AVX-512 does in a second, in the units of common/job/cost.h.
static const double WORK_AN_EFFORT = 1.1e11;

// What a job takes beside its steps: to be recorded, to fit the rule of an input, and to encode a number,
// and to pause after an epoch.
static const double EFFORT_AN_EPOCH = 1e-5, EFFORT_A_JOB = 1.5e-3, EFFORT_AN_INPUT = 5e-5,
                    EFFORT_A_CELL = 6e-9;

enum { STEPS_A_WARMUP_STEP = 20 };

static Job first_job(const TunedTable *table, const TunedSetting *setting) {
    Job job = {settings_defaults(), .target = setting->task == TASK_SINGLE ? 0 : ALL_TARGETS};
    double *of = job.settings.of;
    of[KEY_OPTIMIZER] = OPTIMIZER_MUON;
    of[KEY_STOP] = setting->keeps_last_epoch ? STOP_NEVER : STOP_VALIDATION;
    of[KEY_DIAGNOSTICS] = DIAGNOSTICS_NONE;
    of[KEY_FOLDS] = table->folds;
    of[KEY_FOLD] = 0;
    of[KEY_EMBEDDING] = setting->embedding_scale > 0 ? EMBEDDING_PERIODIC : EMBEDDING_NONE;
    of[KEY_PREPROCESSING] = setting->preprocessing;
    of[KEY_BATCH_SIZE] = setting->batch_size;
    of[KEY_EPOCHS] = setting->epochs;
    return job;
}

double tuned_effort(const TunedTable *table, const TunedSetting *setting) {
    const DatasetInfo *dataset = table->dataset;
    const Schema *schema = &dataset->schema;
    Job job = first_job(table, setting);
    Architecture architecture = {.depth = setting->depth};
    for (int i = 0; i < setting->depth; i++)
        architecture.widths[i] = setting->width;
    double work =
        job_work_between(&job, (JobContext){dataset, &architecture, NULL}, 0, job_steps(&job, dataset));
    double cells = ((double)dataset->rows[SPLIT_TRAIN] + dataset->rows[SPLIT_TEST]) *
                   (schema->feature_count + job_outputs(&job, dataset));
    double each = work / WORK_AN_EFFORT + EFFORT_A_JOB + EFFORT_AN_INPUT * schema->value_count +
                  EFFORT_A_CELL * cells + EFFORT_AN_EPOCH * setting->epochs;
    return each * table->folds * (setting->task == TASK_SINGLE ? schema->target_names.count : 1);
}

int tuned_batches(const TunedTable *table, const TunedSetting *setting) {
    Job job = first_job(table, setting);
    return (int)job_batches(&job, table->dataset);
}

void tuned_fit_epochs(const TunedTable *table, double effort, TunedSetting *setting) {
    int affordable = 1, too_many = setting->most_epochs + 1;
    while (too_many - affordable > 1) {
        setting->epochs = affordable + (too_many - affordable) / 2;
        if (tuned_effort(table, setting) <= effort)
            affordable = setting->epochs;
        else
            too_many = setting->epochs;
    }
    setting->epochs = affordable;
}

void tuned_write_grid(const TunedTable *table, Buffer *out) {
    buffer_print(out,
                 "grid:\n"
                 "  input_scaling: robust\n"
                 "  preprocessing: normalize\n"
                 "  activation: silu\n"
                 "  loss: mean\n"
                 "  optimizer: muon\n"
                 "  beta2: 0.95\n"
                 "  schedule: cosine\n"
                 "  stop: validation\n"
                 "  patience: 1e9  # keeps the best epoch, and lets the cosine end\n"
                 "  diagnostics: none\n"
                 "  folds: %d\n"
                 "  score: %s\n"
                 "search:\n"
                 "  ensemble: true\n",
                 table->folds, key_format(KEY_SCORE, table->score).text);
}

void tuned_write_setting(const TunedTable *table, const TunedSetting *setting, int seed, Buffer *out) {
    int64_t batches = tuned_batches(table, setting);
    buffer_print(
        out,
        "  - {seed: %d, architecture: %dx%d, epochs: %d, batch_size: %d, warmup: %d, learning_rate: %.2g, "
        "weight_decay: %.2g",
        seed, setting->width, setting->depth, setting->epochs, setting->batch_size,
        (int)MIN(batches * setting->epochs / STEPS_A_WARMUP_STEP, MOST_TUNED_EPOCHS), setting->learning_rate,
        setting->shrinking / setting->learning_rate / (double)batches);
    if (setting->embedding_scale > 0)
        buffer_print(out, ", embedding: periodic, embedding_scale: %.2g", setting->embedding_scale);
    if (setting->keeps_last_epoch)
        buffer_print(out, ", stop: never");
    if (setting->takes_far_inputs)
        buffer_print(out, ", input_scaling: bounded");
    if (setting->activation != ACTIVATION_SILU)
        buffer_print(out, ", activation: %s", key_format(KEY_ACTIVATION, setting->activation).text);
    if (setting->preprocessing != PREPROCESSING_NORMALIZE)
        buffer_print(out, ", preprocessing: %s", key_format(KEY_PREPROCESSING, setting->preprocessing).text);
    if (setting->preprocessing == PREPROCESSING_NONE)
        buffer_print(out, ", target_scale: %g", table->raw_scale);
    if (setting->task == TASK_SINGLE)
        buffer_print(out, ", task: single");
    buffer_print(out, "}\n");
}
