#include "coordinator/plan/warnings.h"

#include "common/base/macros.h"

#include <math.h>

// Plain SGD at the default rate tends to diverge on values of about this size.
static const double LARGE_INPUT = 30, LARGE_TARGET = 20;

enum { ROWS_FOR_A_SIZE = 1000 };

static void warn_of_inputs(const DatasetInfo *dataset, const Samples *samples) {
    int largest = 0, rows = MIN(samples->rows[SPLIT_TRAIN], ROWS_FOR_A_SIZE);
    double size = 0;
    for (int i = 0; i < samples->input_count; i++) {
        const SchemaColumn *column = &dataset->schema.inputs[i];
        double squares = 0;
        for (size_t row = 0; column->kind != COLUMN_CATEGORY && row < (size_t)rows; row++)
            squares += fmax(
                pow(samples->inputs[SPLIT_TRAIN][row * samples->input_count + i] + column->offset, 2), 0);
        if (sqrt(squares / rows) > size) {
            size = sqrt(squares / rows);
            largest = i;
        }
    }
    if (size > LARGE_INPUT)
        tell_user("warning: the inputs of '%s' are unscaled ('%s' is typically %.3g), so training may "
                  "diverge; consider "
                  "`input_scaling: standardize`",
                  dataset->name, dataset->schema.input_names.items[largest], size);
}

static void warn_of_targets(const DatasetInfo *dataset, const Spectrum *spectrum, double scale) {
    for (int i = 0; i < spectrum->n; i++) {
        double size = scale * hypot(spectrum->mean[i], sqrt(spectrum_variance(spectrum, i)));
        if (size > LARGE_TARGET) {
            tell_user("warning: the target '%s' of '%s' is typically %.3g, so jobs without preprocessing may "
                      "diverge; "
                      "consider `target_scale` or a lower `learning_rate`",
                      dataset->schema.target_names.items[i], dataset->name, size);
            return;
        }
    }
}

void warn_of_data(const Manifest *manifest, const Samples *samples) {
    for (int i = 0; i < manifest->dataset_count; i++) {
        bool raw_inputs = false, scaled_inputs = false, has_closed_form = false;
        double raw_target_scale = 0;
        for (int row = 0; row < manifest->job_count; row++) {
            if (manifest_value(manifest, row, KEY_DATASET) != i)
                continue;
            Settings settings = manifest_job(manifest, row).settings;
            const double *of = settings.of;
            raw_inputs |= of[KEY_INPUT_SCALING] == INPUT_SCALING_NONE;
            scaled_inputs |= of[KEY_INPUT_SCALING] != INPUT_SCALING_NONE;
            has_closed_form |= optimizer_minimises_penalty(setting_int(&settings, KEY_OPTIMIZER));
            if (of[KEY_PREPROCESSING] == PREPROCESSING_NONE)
                raw_target_scale = fmax(raw_target_scale, of[KEY_TARGET_SCALE]);
        }
        const DatasetInfo *dataset = &manifest->datasets[i];
        if (scaled_inputs && dataset_has_images(dataset))
            tell_user("note: input_scaling has no effect on '%s': images are normalised as for ImageNet",
                      dataset->name);
        if (raw_inputs && !dataset_has_images(dataset))
            warn_of_inputs(dataset, &samples[i]);
        warn_of_targets(dataset, &manifest->spectra[i], raw_target_scale);
        if (has_closed_form && !job_has_plain_targets(&(Job){.target = ALL_TARGETS}, dataset))
            tell_user(
                "note: the closed forms do not apply to targets with gaps, weights or logarithms, so such "
                "jobs on '%s' have no ufm_mse or linear_mse",
                dataset->name);
    }
}

void warn_of_stopping(const Manifest *manifest) {
    int idle = 0;
    for (int row = 0; row < manifest->job_count; row++)
        idle += manifest_value(manifest, row, KEY_STOP) == STOP_CONVERGED &&
                manifest_value(manifest, row, KEY_SCHEDULE) != SCHEDULE_CONSTANT;
    if (idle)
        tell_user("note: `stop: converged` has no effect on %s whose rate is scheduled down, since that "
                  "alone flattens a "
                  "curve; they run all their epochs unless `schedule` is constant",
                  format_count(idle, "job").text);
}

void warn_of_inits(const Manifest *manifest) {
    for (int i = 0; i < manifest->init_count; i++) {
        int drawing = 0;
        for (int row = 0; row < manifest->job_count; row++) {
            if (manifest_value(manifest, row, KEY_INIT) != i)
                continue;
            Job job = manifest_job(manifest, row);
            drawing += job_draws_last_layer(&job, manifest_context(manifest, &job));
        }
        if (drawing > 0)
            tell_user(
                "note: %s has no last layer of the size needed by %s; there it is drawn afresh from the seed",
                manifest->inits[i].name, format_count(drawing, "job").text);
    }
}
