#include "common/results/derive.h"

#include "common/base/encoding.h"
#include "common/base/macros.h"
#include "common/base/version.h"
#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/message/ranks.h"
#include "common/results/file.h"
#include "common/results/fuller.h"
#include "common/ufm/linear.h"

#include <math.h>
#include <string.h>

// These come first in the results, so their positions are known.
enum { DIMENSION_JOB, DIMENSION_OUTPUT, DIMENSION_POINT };

// The next row of an array that has one for each job.
typedef struct {
    int place; // of the array in the results
    void *cell;
} Draft;

// Adding stops at the first failure, which is looked at once, before anything is filled.
typedef struct {
    const Manifest *manifest;
    const Ledger *ledger;
    Results *results;
    size_t outputs, points;
    Draft *drafts;
    int draft_count;
    bool has_validation, failed;
} Builder;

static void make_blank(ArrayType type, void *data, size_t size) {
    if (type != ARRAY_REAL)
        memset(data, 0, size);
    for (size_t i = 0; type == ARRAY_REAL && i < size / sizeof(double); i++)
        ((double *)data)[i] = NAN;
}

static Array *last_added(const Builder *builder) {
    return &builder->results->arrays[builder->results->count - 1];
}

static void *add(Builder *builder, Array array) {
    for (int axis = 0; array.role == ROLE_DATA && !builder->failed && axis < array.rank; axis++)
        array.shape[axis] = builder->results->arrays[array.dimensions[axis]].shape[0];
    void *data = builder->failed ? NULL : results_add(builder->results, array);
    builder->failed |= !data;
    return data;
}

static void put_text(char *place, const char *text) {
    memcpy(place, text, strlen(text) + 1);
    text_mend_utf8(place);
}

static void add_text(Builder *builder, ArrayRole role, const char *group, const char *name,
                     const char *text) {
    char *place = add(builder, (Array){group, name, role, ARRAY_TEXT, .item_size = strlen(text) + 1});
    if (place)
        put_text(place, text);
}

static void add_integer(Builder *builder, const char *group, const char *name, int64_t value) {
    int64_t *place = add(builder, (Array){group, name, ROLE_ATTRIBUTE, .type = ARRAY_INTEGER});
    if (place)
        *place = value;
}

static int add_dimension(Builder *builder, const char *group, const char *name, size_t length) {
    int64_t *numbers =
        add(builder, (Array){group, name, ROLE_DIMENSION, ARRAY_INTEGER, .rank = 1, .shape = {length}});
    for (size_t i = 0; numbers && i < length; i++)
        numbers[i] = (int64_t)i;
    return builder->results->count - 1;
}

static void add_provenance(Builder *builder) {
    const Manifest *manifest = builder->manifest;
    Buffer mpi = {0}, overrides = {0};
    ranks_describe_library(&mpi);
    for (int i = 0; i < manifest->overrides.count; i++)
        buffer_print(&overrides, "%s%s", i ? "\n" : "", manifest->overrides.items[i]);
    add_integer(builder, "/", "format_version", RESULTS_VERSION);
    add_text(builder, ROLE_ATTRIBUTE, "/", "name", manifest->name);
    add_text(builder, ROLE_ATTRIBUTE, "/", "version", PROGRAM_VERSION);
    add_text(builder, ROLE_ATTRIBUTE, "/", "commit", PROGRAM_COMMIT);
    add_text(builder, ROLE_ATTRIBUTE, "/", "mpi_version", buffer_text(&mpi));
    add_text(builder, ROLE_ATTRIBUTE, "/", "hdf5_version", results_library_version().text);
    add_text(builder, ROLE_ATTRIBUTE, "/", "blas_version", linear_library());
    add_text(builder, ROLE_ATTRIBUTE, "/", "grid_digest", format_hash(manifest_grid_digest(manifest)).text);
    add_integer(builder, "/", "halving", manifest->halving);
    add_integer(builder, "/", "ensemble", manifest->ensemble);
    add_text(builder, ROLE_DATA, "/sweep", "text", manifest->text);
    add_text(builder, ROLE_DATA, "/sweep", "overrides", buffer_text(&overrides));
    buffer_free(&mpi);
    buffer_free(&overrides);
}

static void add_names(Builder *builder, const char *group, const char *name, TextList names, int dimension) {
    size_t size = 1;
    for (int i = 0; i < names.count; i++)
        size = MAX(size, strlen(names.items[i]) + 1);
    char *place =
        add(builder, (Array){group, name, ROLE_DATA, ARRAY_TEXT, size, 1, .dimensions = {dimension}});
    for (int i = 0; place && i < names.count; i++)
        put_text(place + i * size, names.items[i]);
}

static void add_reals(Builder *builder, Array array, const double *values) {
    array.type = ARRAY_REAL;
    double *place = add(builder, array);
    if (place)
        memcpy(place, values, array_size(last_added(builder)));
}

static void add_dataset(Builder *builder, const DatasetInfo *dataset, const Spectrum *spectrum) {
    FilePath path = path_format("/datasets/%s", dataset->name);
    const char *group = path.text;
    int target = add_dimension(builder, group, "target", (size_t)spectrum->n);
    int other = add_dimension(builder, group, "other_target", (size_t)spectrum->n);
    int direction = add_dimension(builder, group, "direction", (size_t)spectrum->n);
    add_names(builder, group, "target_names", dataset->schema.target_names, target);
    double *mean =
        add(builder, (Array){group, "mean", ROLE_DATA, ARRAY_REAL, .rank = 1, .dimensions = {target}});
    for (int i = 0; mean && i < spectrum->n; i++)
        mean[i] = spectrum->mean[i] + dataset->schema.targets[i].offset;
    if (dataset->remarks.count > 0)
        add_names(builder, group, "remarks", dataset->remarks,
                  add_dimension(builder, group, "remark", (size_t)dataset->remarks.count));
    add_reals(builder, (Array){group, "covariance", .rank = 2, .dimensions = {target, other}},
              spectrum->covariance);
    add_reals(builder, (Array){group, "eigenvalues", .rank = 1, .dimensions = {direction}},
              spectrum->eigenvalues);
    add_reals(builder, (Array){group, "correlation_eigenvalues", .rank = 1, .dimensions = {direction}},
              spectrum->correlation_eigenvalues);
    add_integer(builder, group, "inputs", dataset->schema.input_names.count);
    if (dataset_has_images(dataset)) {
        add_integer(builder, group, "image_height", dataset->images.resized.height);
        add_integer(builder, group, "image_width", dataset->images.resized.width);
    }
    add_integer(builder, group, "train_rows", dataset->rows[SPLIT_TRAIN]);
    add_integer(builder, group, "test_rows", dataset->rows[SPLIT_TEST]);
    add_text(builder, ROLE_ATTRIBUTE, group, "source", dataset->source);
    add_text(builder, ROLE_ATTRIBUTE, group, "test_source", dataset->test_source);
    add_text(builder, ROLE_ATTRIBUTE, group, "left_out", dataset->left_out);
    add_text(builder, ROLE_ATTRIBUTE, group, "digest", format_hash(dataset->digest).text);
}

// Returns its draft's cell. The array stays as small as one row until two jobs differ in it.
static void *add_by_job(Builder *builder, Array array) {
    array.is_uniform = true;
    if (!add(builder, array))
        return NULL;
    Arena *arena = &builder->results->arena;
    size_t size = array_row_size(last_added(builder));
    void *cell = arena_allocate(arena, 1, size);
    builder->drafts = arena_grow(arena, builder->drafts, (size_t)builder->draft_count, sizeof(Draft));
    builder->failed = !cell || !builder->drafts;
    if (builder->failed)
        return NULL;
    make_blank(array.type, cell, size);
    builder->drafts[builder->draft_count++] = (Draft){builder->results->count - 1, cell};
    return cell;
}

static void *add_column(Builder *builder, const char *name, ArrayType type, size_t text_size) {
    return add_by_job(builder,
                      (Array){"/jobs", name, ROLE_DATA, type, text_size, 1, .dimensions = {DIMENSION_JOB}});
}

static double *add_grid(Builder *builder, const char *group, const char *name, int dimension) {
    return add_by_job(builder, (Array){group, name, ROLE_DATA, ARRAY_REAL, .rank = 2,
                                       .dimensions = {DIMENSION_JOB, dimension}});
}

static bool is_uniform(const Manifest *manifest, Key key) {
    return !(manifest->settings.varying & KEY_BIT(key));
}

static int rows_to_fill(const Manifest *manifest, Key key) {
    return is_uniform(manifest, key) ? 1 : manifest->job_count;
}

static void *add_key_column(Builder *builder, Key key, ArrayType type, size_t text_size) {
    return add(builder,
               (Array){"/jobs", key_info(key)->name, ROLE_DATA, type, text_size, 1,
                       .dimensions = {DIMENSION_JOB}, .is_uniform = is_uniform(builder->manifest, key)});
}

static bool repeats_previous(const Manifest *manifest, int row, Key key) {
    return row > 0 && manifest_value(manifest, row, key) == manifest_value(manifest, row - 1, key);
}

static Label spelt_value(const Manifest *manifest, int row, Key key) {
    return manifest_format_value(manifest, key, manifest_value(manifest, row, key));
}

static void add_spelt_setting(Builder *builder, Key key) {
    const Manifest *manifest = builder->manifest;
    size_t size = 1;
    for (int row = 0; row < rows_to_fill(manifest, key); row++)
        if (!repeats_previous(manifest, row, key))
            size = MAX(size, strlen(spelt_value(manifest, row, key).text) + 1);
    char *cell = add_key_column(builder, key, ARRAY_TEXT, size);
    for (int row = 0; cell && row < rows_to_fill(manifest, key); row++, cell += size) {
        if (repeats_previous(manifest, row, key))
            memcpy(cell, cell - size, size);
        else
            put_text(cell, spelt_value(manifest, row, key).text);
    }
}

static void add_setting(Builder *builder, Key key) {
    ValueKind kind = key_info(key)->kind;
    if (kind == VALUE_CHOICE || kind == VALUE_REFERENCE) {
        add_spelt_setting(builder, key);
        return;
    }
    void *column = add_key_column(builder, key, kind == VALUE_REAL ? ARRAY_REAL : ARRAY_INTEGER, 0);
    for (int row = 0; column && row < rows_to_fill(builder->manifest, key); row++) {
        double value = manifest_value(builder->manifest, row, key);
        if (kind == VALUE_REAL)
            ((double *)column)[row] = value;
        else
            ((int64_t *)column)[row] = (int64_t)value;
    }
}

enum { ID_SIZE = 17, STATUS_SIZE = 9, REASON_SIZE = 11 };

// The drafts of one job's row.
typedef struct {
    char *id, *status, *device, *message, *stop_reason;
    int64_t *target, *steps, *revision, *epochs_run, *kept_epoch;
    double *mse[SPLIT_COUNT], *ufm_mse, *linear_mse, *nrc[COLLAPSE_MEASURES], *seconds;
    double *mse_by_target[SPLIT_COUNT], *curve_epoch, *curve_mse[SPLIT_COUNT];
} Cells;

static Cells add_job_columns(Builder *builder) {
    Cells cells = {0};
    size_t device_size = 1, message_size = 1;
    for (int row = 0; row < builder->manifest->job_count; row++) {
        Outcome outcome;
        outcome_decode(ledger_find(builder->ledger, builder->manifest->jobs[row].id)->outcome, &outcome);
        device_size = MAX(device_size, strlen(outcome.device) + 1);
        message_size = MAX(message_size, strlen(outcome.message) + 1);
    }
    cells.id = add_column(builder, "id", ARRAY_TEXT, ID_SIZE);
    cells.status = add_column(builder, "status", ARRAY_TEXT, STATUS_SIZE);
    for (Key key = 0; (int)key <= LAST_KEY_OF_EVERY_FILE; key++)
        add_setting(builder, key);
    cells.target = add_column(builder, "target", ARRAY_INTEGER, 0);
    cells.mse[SPLIT_TRAIN] = add_column(builder, "train_mse", ARRAY_REAL, 0);
    cells.mse[SPLIT_TEST] = add_column(builder, "test_mse", ARRAY_REAL, 0);
    cells.ufm_mse = add_column(builder, "ufm_mse", ARRAY_REAL, 0);
    for (int i = 0; i < COLLAPSE_MEASURES; i++)
        cells.nrc[i] = add_column(builder, path_format("nrc%d", i + 1).text, ARRAY_REAL, 0);
    cells.steps = add_column(builder, "steps", ARRAY_INTEGER, 0);
    cells.seconds = add_column(builder, "seconds", ARRAY_REAL, 0);
    cells.device = add_column(builder, "device", ARRAY_TEXT, device_size);
    cells.revision = add_column(builder, "revision", ARRAY_INTEGER, 0);
    cells.message = add_column(builder, "message", ARRAY_TEXT, message_size);
    cells.mse_by_target[SPLIT_TRAIN] = add_grid(builder, "/jobs", "train_mse_by_target", DIMENSION_OUTPUT);
    cells.mse_by_target[SPLIT_TEST] = add_grid(builder, "/jobs", "test_mse_by_target", DIMENSION_OUTPUT);
    for (Key key = LAST_KEY_OF_EVERY_FILE + 1; key <= KEY_FOLD;
         key++) // scripts count on the older columns' places
        add_setting(builder, key);
    cells.mse[SPLIT_VALIDATION] = add_column(builder, "validation_mse", ARRAY_REAL, 0);
    cells.mse_by_target[SPLIT_VALIDATION] =
        add_grid(builder, "/jobs", "validation_mse_by_target", DIMENSION_OUTPUT);
    cells.epochs_run = add_column(builder, "epochs_run", ARRAY_INTEGER, 0);
    cells.stop_reason = add_column(builder, "stop_reason", ARRAY_TEXT, REASON_SIZE);
    cells.kept_epoch = add_column(builder, "kept_epoch", ARRAY_INTEGER, 0);
    for (Key key = KEY_FOLD + 1; key < KEY_COUNT; key++)
        add_setting(builder, key);
    cells.linear_mse = add_column(builder, "linear_mse", ARRAY_REAL, 0);
    cells.curve_epoch = add_grid(builder, "/curves", "epoch", DIMENSION_POINT);
    cells.curve_mse[SPLIT_TRAIN] = add_grid(builder, "/curves", "train_mse", DIMENSION_POINT);
    cells.curve_mse[SPLIT_TEST] = add_grid(builder, "/curves", "test_mse", DIMENSION_POINT);
    if (builder->has_validation) // a script's dropna would drop every point for a curve that is all NaN
        cells.curve_mse[SPLIT_VALIDATION] = add_grid(builder, "/curves", "validation_mse", DIMENSION_POINT);
    return cells;
}

static const char *stop_reason(JobStatus status, StopRule rule) {
    static const char *const reasons[] = {"epochs", "validation", "converged"};
    if (status == JOB_DONE)
        return reasons[rule];
    return status == JOB_PENDING ? "" : job_status_name(status);
}

static void fill_cells(const Builder *builder, const Cells *cells, int row) {
    Job job = manifest_job(builder->manifest, row);
    const Record *record = ledger_find(builder->ledger, job.id);
    Outcome outcome;
    outcome_decode(record->status == JOB_PENDING ? (Reader){0} : record->outcome, &outcome);
    put_text(cells->id, format_hash(job.id).text);
    put_text(cells->status, job_status_name(record->status));
    put_text(cells->device, outcome.device);
    put_text(cells->message, outcome.message);
    *cells->target = job.target;
    *cells->steps = record->status == JOB_PENDING ? record->state.step : outcome.steps;
    *cells->epochs_run = *cells->steps / job_batches(&job, manifest_context(builder->manifest, &job).dataset);
    *cells->kept_epoch = outcome.kept_epoch;
    put_text(cells->stop_reason, stop_reason(record->status, outcome.stopped_by));
    *cells->revision = record->status == JOB_PENDING ? NUMERICS_REVISION : record->revision;
    *cells->ufm_mse = outcome.ufm_mse;
    *cells->linear_mse = outcome.linear_mse;
    *cells->seconds = outcome.seconds;
    for (int i = 0; i < COLLAPSE_MEASURES; i++)
        *cells->nrc[i] = outcome.nrc[i];
    size_t first = (size_t)job_first_target(&job);
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        *cells->mse[split] = outcome_mse(&outcome, split);
        for (size_t i = 0; i < MIN((size_t)outcome.outputs, builder->outputs - first); i++)
            cells->mse_by_target[split][first + i] = outcome.mse_by_output[split][i];
        for (size_t i = 0; cells->curve_mse[split] && i < MIN((size_t)outcome.curve.count, builder->points);
             i++) {
            cells->curve_epoch[i] = (double)outcome.curve.points[i].epoch;
            cells->curve_mse[split][i] = outcome.curve.points[i].mse[split];
        }
    }
}

static Status fill_rows(const Builder *builder, const Cells *cells, Error *error) {
    Results *results = builder->results;
    for (int row = 0; row < builder->manifest->job_count; row++) {
        fill_cells(builder, cells, row);
        for (const Draft *draft = builder->drafts; draft < builder->drafts + builder->draft_count; draft++) {
            Array *array = &results->arrays[draft->place];
            if (!results_put_row(results, array, (size_t)row, draft->cell))
                return NO_MEMORY(error);
            make_blank(array->type, draft->cell, array_row_size(array));
        }
    }
    return STATUS_OK;
}

Status results_derive(const Manifest *manifest, const Ledger *ledger, Results *results, Error *error) {
    Builder builder = {manifest, ledger, results, .failed = false};
    int epochs = 0;
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        epochs = MAX(epochs, setting_int(&job.settings, KEY_EPOCHS));
        builder.has_validation |= job_held_out(&job, manifest_context(manifest, &job).dataset).count > 0;
    }
    builder.points = (size_t)curve_point_count(epochs);
    for (int i = 0; i < manifest->dataset_count; i++)
        builder.outputs = MAX(builder.outputs, (size_t)manifest->datasets[i].schema.target_names.count);

    add_dimension(&builder, "/", "job", (size_t)manifest->job_count);
    add_dimension(&builder, "/", "output", builder.outputs);
    add_dimension(&builder, "/", "point", builder.points);
    add_provenance(&builder);
    Cells cells = add_job_columns(&builder);
    for (int i = 0; i < manifest->dataset_count; i++)
        add_dataset(&builder, &manifest->datasets[i], &manifest->spectra[i]);
    return builder.failed ? NO_MEMORY(error) : fill_rows(&builder, &cells, error);
}

Status results_load(const char *folder_or_file, Results *results, Error *error) {
    TRY(folder_refuse_sweep_file(folder_or_file, error));
    if (!path_is_folder(folder_or_file))
        return results_read(folder_or_file, false, results, error);
    FilePath file = folder_path(folder_or_file, FOLDER_RESULTS);
    if (!folder_has_manifest(folder_or_file) &&
        path_exists(file.text)) // a folder that was shared without its journal
        return results_read(file.text, false, results, error);
    Manifest manifest = {0};
    Journal journal = {0};
    Status status = folder_load_manifest(folder_or_file, &manifest, error);
    if (status == STATUS_OK)
        status = journal_open(folder_or_file, false, &journal, error);
    if (status == STATUS_OK)
        status = fuller_warn(&journal, &manifest, error);
    if (status == STATUS_OK)
        status = results_derive(&manifest, &journal.ledger, results, error);
    journal_close(&journal);
    manifest_free(&manifest);
    return status;
}
