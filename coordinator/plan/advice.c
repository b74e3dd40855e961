#include "coordinator/plan/advice.h"

#include "common/base/macros.h"
#include "common/base/map.h"
#include "common/job/hash.h"

#include <math.h>
#include <string.h>

// Plain SGD at the default rate tends to diverge on values of about this size.
static const double LARGE_INPUT = 30, LARGE_TARGET = 20;

enum { VALUES_SHOWN = 12, ROWS_FOR_A_MEAN = 30, ROWS_FOR_A_SIZE = 1000 };

static void advise_on_inputs(const DatasetInfo *dataset, const Samples *samples) {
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

static void advise_on_targets(const DatasetInfo *dataset, const Spectrum *spectrum, double scale) {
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

static void advise_on_split(const DatasetInfo *dataset, const Spectrum *spectrum, const Samples *samples) {
    int rows = samples->rows[SPLIT_TEST];
    for (int i = 0; i < spectrum->n && rows >= ROWS_FOR_A_MEAN; i++) {
        double mean = 0, deviation = sqrt(spectrum_variance(spectrum, i));
        for (size_t row = 0; row < (size_t)rows; row++)
            mean += (double)samples->targets[SPLIT_TEST][row * spectrum->n + i] / rows;
        if (deviation > 0 && fabs(mean - spectrum->mean[i]) > deviation * (0.3 + 3 / sqrt(rows))) {
            tell_user("warning: '%s' of '%s' has mean %.3g in the training rows and %.3g in the test rows; "
                      "if the file "
                      "is sorted, consider `shuffle_rows: 0`",
                      dataset->schema.target_names.items[i], dataset->name, spectrum->mean[i], mean);
            return;
        }
    }
}

void advise_on_data(const Manifest *manifest, const Samples *samples) {
    for (int i = 0; i < manifest->dataset_count; i++) {
        bool raw_inputs = false, scaled_inputs = false, has_closed_form = false;
        double raw_target_scale = 0;
        for (const Job *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++) {
            const double *of = job->settings.of;
            raw_inputs |= of[KEY_DATASET] == i && of[KEY_INPUT_SCALING] == INPUT_SCALING_NONE;
            scaled_inputs |= of[KEY_DATASET] == i && of[KEY_INPUT_SCALING] != INPUT_SCALING_NONE;
            has_closed_form |= of[KEY_DATASET] == i &&
                               optimizer_minimises_penalty(setting_int(&job->settings, KEY_OPTIMIZER));
            if (of[KEY_DATASET] == i && of[KEY_PREPROCESSING] == PREPROCESSING_NONE)
                raw_target_scale = fmax(raw_target_scale, of[KEY_TARGET_SCALE]);
        }
        const DatasetInfo *dataset = &manifest->datasets[i];
        if (dataset->left_out[0])
            tell_user("note: '%s': %s", dataset->name, dataset->left_out);
        if (scaled_inputs && dataset_has_images(dataset))
            tell_user("note: input_scaling has no effect on '%s': images are normalised as for ImageNet",
                      dataset->name);
        if (raw_inputs && !dataset_has_images(dataset))
            advise_on_inputs(dataset, &samples[i]);
        advise_on_targets(dataset, &manifest->spectra[i], raw_target_scale);
        advise_on_split(dataset, &manifest->spectra[i], &samples[i]);
        if (has_closed_form && !job_has_plain_targets(&(Job){.target = ALL_TARGETS}, dataset))
            tell_user(
                "note: the closed forms do not apply to targets with gaps, weights or logarithms, so such "
                "jobs on '%s' have no ufm_mse",
                dataset->name);
    }
}

void advise_on_stopping(const Manifest *manifest) {
    int idle = 0;
    for (const Job *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++)
        idle += job->settings.of[KEY_STOP] == STOP_CONVERGED &&
                job->settings.of[KEY_SCHEDULE] != SCHEDULE_CONSTANT;
    if (idle)
        tell_user("note: `stop: converged` has no effect on %s whose rate is scheduled down, since that "
                  "alone flattens a "
                  "curve; they run all their epochs unless `schedule` is constant",
                  format_count(idle, "job").text);
}

void advise_on_inits(const Manifest *manifest) {
    for (int i = 0; i < manifest->init_count; i++) {
        int drawing = 0;
        for (const Job *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++)
            drawing +=
                job->settings.of[KEY_INIT] == i && job_draws_last_layer(job, manifest_context(manifest, job));
        if (drawing > 0)
            tell_user(
                "note: %s has no last layer of the size needed by %s; there it is drawn afresh from the seed",
                manifest->inits[i].name, format_count(drawing, "job").text);
    }
}

// What a value stands for, so that it can be looked for in another manifest.
static uint64_t value_identity(const Manifest *manifest, Key key, double value) {
    if (key == KEY_DATASET)
        return hash_bytes(0, manifest->datasets[(int)value].name,
                          strlen(manifest->datasets[(int)value].name));
    if (key == KEY_ARCHITECTURE)
        return architecture_hash(0, &manifest->architectures[(int)value]);
    if (key == KEY_INIT && value != NO_INIT)
        return manifest->inits[(int)value].digest;
    return hash_bytes(0, &value, sizeof value);
}

// Lists the key's values that `seen` lacks, and adds them to it.
static Status list_new_values(const Manifest *manifest, Key key, Map *seen, Buffer *list, Error *error) {
    int count = 0;
    for (int row = 0; row < manifest->job_count; row++) {
        const double *of = manifest->jobs[row].settings.of;
        if ((row > 0 && of[key] == manifest->jobs[row - 1].settings.of[key]) ||
            (key == KEY_FEATURE_DECAY && of[key] == of[KEY_WEIGHT_DECAY]))
            continue;
        uint64_t identity = value_identity(manifest, key, of[key]);
        if (map_get(seen, identity) != MAP_ABSENT)
            continue;
        TRY(map_put(seen, identity, 0, error));
        if (count++ < VALUES_SHOWN)
            buffer_print(list, "%s%s", list->size ? ", " : "",
                         manifest_format_value(manifest, key, of[key]).text);
    }
    if (count > VALUES_SHOWN)
        buffer_print(list, ", ... (%s)", format_count(count, "value").text);
    return STATUS_OK;
}

// Prints the values that `manifest` has and `other` lacks; `other` may be NULL.
static Status print_values(const Manifest *manifest, const Manifest *other, Key key, const char *verb,
                           FILE *out, Error *error) {
    Map seen = {0};
    Buffer list = {0};
    Status status = other ? list_new_values(other, key, &seen, &list, error) : STATUS_OK;
    buffer_truncate(&list, 0);
    if (status == STATUS_OK)
        status = list_new_values(manifest, key, &seen, &list, error);
    if (list.size > 0)
        fprintf(out, "  %-14s %s%s\n", key_info(key)->name, verb, buffer_text(&list));
    map_free(&seen);
    buffer_free(&list);
    return status;
}

static void print_readings(const Manifest *manifest, FILE *out) {
    int printed = 0;
    for (const DatasetInfo *info = manifest->datasets; info < manifest->datasets + manifest->dataset_count;
         info++)
        if (info->reading && *info->reading)
            fprintf(out, "%s  %-14s %s\n", printed++ ? "" : "\nTables\n", info->name, info->reading);
}

Status print_axes(const Manifest *manifest, FILE *out, Error *error) {
    KeySet varying = manifest_varying_keys(manifest);
    for (Key key = 0; key < KEY_COUNT; key++)
        if (key != KEY_FOLD &&
            (varying >> key & 1 || manifest->jobs[0].settings.of[key] != key_info(key)->fallback))
            TRY(print_values(manifest, NULL, key, "", out, error));
    print_readings(manifest, out);
    return STATUS_OK;
}

Status print_changes(const Manifest *before, const Manifest *now, FILE *out, Error *error) {
    for (const DatasetInfo *old = before->datasets; old < before->datasets + before->dataset_count; old++)
        for (const DatasetInfo *dataset = now->datasets; dataset < now->datasets + now->dataset_count;
             dataset++)
            if (strcmp(old->name, dataset->name) == 0 && old->digest != dataset->digest)
                fprintf(out, "  %-14s the data of '%s' changed: other values, rows or columns\n", "dataset",
                        old->name);
    for (Key key = 0; key < KEY_COUNT; key++) {
        TRY(print_values(now, before, key, "new: ", out, error));
        TRY(print_values(before, now, key, "gone: ", out, error));
    }
    return STATUS_OK;
}

static Status list_done_recipes(const Manifest *manifest, const Ledger *ledger, Map *epochs, Error *error) {
    for (const Job *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++)
        if (ledger_find(ledger, job->id)->status == JOB_DONE)
            TRY(map_put(epochs, job_recipe(job, manifest_context(manifest, job)),
                        setting_int(&job->settings, KEY_EPOCHS), error));
    return STATUS_OK;
}

Status print_fresh_starts(const Manifest *before, const Manifest *now, const Ledger *ledger, FILE *out,
                          Error *error) {
    static const char *const reasons[] = {"under a schedule, every step's rate depends on `epochs`",
                                          "the finished ones have run for longer",
                                          "the finished ones' states were not kept"};
    int counts[COUNT_OF(reasons)] = {0};
    Map epochs = {0};
    Status status = list_done_recipes(before, ledger, &epochs, error);
    for (const Job *job = now->jobs; job < now->jobs + now->job_count && status == STATUS_OK; job++) {
        JobContext context = manifest_context(now, job);
        int had = map_get(&epochs, job_recipe(job, context));
        const Record *record = ledger_find(ledger, job->id);
        if (had != MAP_ABSENT && record->status == JOB_PENDING && !record->own_state_only &&
            !ledger_best_start(ledger, job, job_steps(job, context.dataset)))
            counts[job->settings.of[KEY_SCHEDULE] != SCHEDULE_CONSTANT
                       ? 0
                       : 1 + (had < job->settings.of[KEY_EPOCHS])]++;
    }
    map_free(&epochs);
    for (int i = 0; i < COUNT_OF(reasons); i++)
        if (counts[i])
            fprintf(out, "  %-14s %s cannot go on from finished ones, and must start again: %s\n", "epochs",
                    format_count(counts[i], "job").text, reasons[i]);
    return status;
}
