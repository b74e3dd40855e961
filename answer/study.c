#include "answer/study.h"

#include "common/base/files.h"
#include "common/base/macros.h"
#include "common/base/map.h"
#include "common/job/convergence.h"
#include "common/job/hash.h"
#include "common/network/limits.h"

#include <math.h>
#include <string.h>

#define ANY_WIDTH SIZE_MAX

const char *measure_name(Measure measure) {
    static const char *const names[] = {"train_mse",  "test_mse", "validation_mse", "ufm_mse",
                                        "linear_mse", "nrc1",     "nrc2",           "nrc3"};
    return names[measure];
}

const char *state_name(State state) {
    static const char *const names[] = {"converged", "not converged", "pruned",
                                        "missing",   "failed",        "diverged"};
    return names[state];
}

const StudyDataset *study_dataset(const Study *study, const Settings *settings) {
    return &study->datasets[setting_int(settings, KEY_DATASET)];
}

double study_variance(const Study *study, const Settings *settings, int target) {
    const StudyDataset *dataset = study_dataset(study, settings);
    double variance = 0, scale = settings->of[KEY_TARGET_SCALE];
    for (int i = 0; i < dataset->n; i++)
        if (target == ALL_TARGETS || target == i)
            variance += dataset->covariance[i * dataset->n + i];
    return variance * scale * scale;
}

double study_mean_variance(const Study *study, const Settings *settings) {
    return study_variance(study, settings, ALL_TARGETS) / study_dataset(study, settings)->n;
}

int settings_compare(const Settings *a, const Settings *b, KeySet keys) {
    for (Key key = 0; key < KEY_COUNT; key++)
        if (keys & KEY_BIT(key) && a->of[key] != b->of[key])
            return a->of[key] < b->of[key] ? -1 : 1;
    return 0;
}

KeySet settings_differences(const Settings *a, const Settings *b) {
    KeySet keys = 0;
    for (Key key = 0; key < KEY_COUNT; key++)
        if (a->of[key] != b->of[key])
            keys |= KEY_BIT(key);
    return keys;
}

// `wanted` gives the place, type and shape.
static Status find_array(const Study *study, Array wanted, const Array **found, Error *error) {
    static const char *const types[] = {"text", "whole numbers", "real numbers"};
    const Array *array = *found = results_find(study->results, wanted.group, wanted.name);
    if (!array)
        return BAD_INPUT(error, "it has no %s/%s", wanted.group, wanted.name);
    if (array->type != wanted.type)
        return BAD_INPUT(error, "%s/%s holds %s instead of %s", wanted.group, wanted.name, types[array->type],
                         types[wanted.type]);
    if (array->shape[0] != wanted.shape[0] ||
        (wanted.shape[1] != ANY_WIDTH && array->shape[1] != wanted.shape[1]))
        return BAD_INPUT(error, "%s/%s has the wrong shape", wanted.group, wanted.name);
    return STATUS_OK;
}

static Status find_column(const Study *study, const char *name, ArrayType type, const Array **found,
                          Error *error) {
    Array wanted = {"/jobs", name, .type = type, .shape = {(size_t)study->job_count, 1}};
    return find_array(study, wanted, found, error);
}

static Status find_reals(const Study *study, const char *group, const char *name, size_t rows, size_t width,
                         const Array **found, Error *error) {
    return find_array(study, (Array){group, name, .type = ARRAY_REAL, .shape = {rows, width}}, found, error);
}

// For what a results file of the first release lacks.
static bool is_absent(const Study *study, const char *group, const char *name) {
    return !results_find(study->results, group, name);
}

static Status number_names(Study *study, Key key, const Array *column, Map *positions, Error *error) {
    const char **names = NULL;
    int count = 0;
    for (int row = 0; row < study->job_count; row++) {
        const char *name = array_text(column, row);
        uint64_t hash = hash_bytes(0, name, strlen(name));
        if (map_get(positions, hash) == MAP_ABSENT) {
            names = arena_grow(&study->arena, names, count, sizeof *names);
            if (!names)
                return NO_MEMORY(error);
            names[count] = name;
            TRY(map_put(positions, hash, count++, error));
        }
        study->jobs[row].settings.of[key] = map_get(positions, hash);
    }
    study->names[key] = (TextList){names, count};
    return STATUS_OK;
}

static Status read_reference(Study *study, Key key, Error *error) {
    const Array *column;
    TRY(find_column(study, key_info(key)->name, ARRAY_TEXT, &column, error));
    Map positions = {0};
    Status status = number_names(study, key, column, &positions, error);
    map_free(&positions);
    return status;
}

static Status read_setting(Study *study, Key key, Error *error) {
    static const ArrayType types[] = {
        [VALUE_REAL] = ARRAY_REAL, [VALUE_INTEGER] = ARRAY_INTEGER, [VALUE_CHOICE] = ARRAY_TEXT};
    const KeyInfo *info = key_info(key);
    if ((int)key > LAST_KEY_OF_EVERY_FILE && is_absent(study, "/jobs", info->name)) {
        for (int row = 0; row < study->job_count; row++)
            study->jobs[row].settings.of[key] = info->fallback;
        return STATUS_OK;
    }
    if (info->kind == VALUE_REFERENCE)
        return read_reference(study, key, error);
    const Array *column;
    TRY(find_column(study, info->name, types[info->kind], &column, error));
    for (int row = 0; row < study->job_count; row++) {
        double *value = &study->jobs[row].settings.of[key];
        TRY_IN(info->kind == VALUE_CHOICE ? key_parse(key, array_text(column, row), value, error)
                                          : key_accept_number(key, array_number(column, row), value, error),
               error, "/jobs/%s, row %d", info->name, row);
    }
    return STATUS_OK;
}

// By default `feature_decay` moves with `weight_decay`, and must not split a curve over that into points.
static void tie_feature_decay(Study *study) {
    bool separate = false;
    for (int row = 0; row < study->job_count; row++) {
        const double *of = study->jobs[row].settings.of;
        separate |= of[KEY_PENALTY] == PENALTY_FEATURES && of[KEY_FEATURE_DECAY] != of[KEY_WEIGHT_DECAY];
    }
    for (int row = 0; row < study->job_count; row++) {
        double *of = study->jobs[row].settings.of;
        if (!separate || of[KEY_PENALTY] == PENALTY_WEIGHTS)
            of[KEY_FEATURE_DECAY] = FOLLOWS_WEIGHT_DECAY;
    }
}

static Status read_texts(Study *study, const char *group, const char *name, size_t count, TextList *texts,
                         Error *error) {
    const Array *column;
    TRY(find_array(study, (Array){group, name, .type = ARRAY_TEXT, .shape = {count, 1}}, &column, error));
    const char **items = ARENA_NEW(&study->arena, const char *, count);
    if (!items)
        return NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        items[i] = array_text(column, i);
    *texts = (TextList){items, (int)count};
    return STATUS_OK;
}

// Zero if the file does not say.
static int read_count_attribute(const Study *study, const char *group, const char *name) {
    const Array *count = results_find(study->results, group, name);
    return count && array_size(count) > 0 ? (int)fmin(fmax(array_number(count, 0), 0), MAX_ROWS) : 0;
}

static Status read_dataset(Study *study, const char *name, StudyDataset *dataset, Error *error) {
    const char *group = dataset->group = arena_format(&study->arena, "/datasets/%s", name);
    if (!group)
        return NO_MEMORY(error);
    const Array *values = results_find(study->results, group, "eigenvalues"), *covariance, *correlation;
    size_t n = values ? MAX(1, MIN(values->shape[0], MAX_TARGETS)) : 1;
    TRY(find_reals(study, group, "eigenvalues", n, 1, &values, error));
    TRY(find_reals(study, group, "correlation_eigenvalues", n, 1, &correlation, error));
    TRY(find_reals(study, group, "covariance", n, n, &covariance, error));
    *dataset = (StudyDataset){
        group,
        (int)n,
        {read_count_attribute(study, group, "train_rows"), read_count_attribute(study, group, "test_rows")},
        .covariance = covariance->data,
        .eigenvalues = values->data,
        .correlation_eigenvalues = correlation->data};
    for (size_t i = 0; i < n * n; i++)
        if (!isfinite(dataset->covariance[i]))
            return BAD_INPUT(error, "%s/covariance is not finite", group);
    const Array *remarks = results_find(study->results, group, "remarks");
    if (remarks)
        TRY(read_texts(study, group, "remarks", remarks->shape[0], &dataset->remarks, error));
    return read_texts(study, group, "target_names", n, &dataset->target_names, error);
}

static Status read_datasets(Study *study, Error *error) {
    TextList names = study->names[KEY_DATASET];
    study->datasets = ARENA_NEW(&study->arena, StudyDataset, names.count);
    if (!study->datasets)
        return NO_MEMORY(error);
    for (int i = 0; i < names.count; i++)
        TRY(read_dataset(study, names.items[i], &study->datasets[i], error));
    return STATUS_OK;
}

static Status read_targets(Study *study, Error *error) {
    const Array *column;
    TRY(find_column(study, "target", ARRAY_INTEGER, &column, error));
    for (int row = 0; row < study->job_count; row++) {
        StudyJob *job = &study->jobs[row];
        double target = array_number(column, row);
        bool is_one = target >= 0 && target < study_dataset(study, &job->settings)->n;
        if (job->settings.of[KEY_TASK] == TASK_SINGLE ? !is_one : target != ALL_TARGETS)
            return BAD_INPUT(error, "/jobs/target, row %d: the job can have no target %g", row, target);
        job->target = (int)target;
    }
    return STATUS_OK;
}

// A column that the file may lack is then NULL.
static Status find_newer_column(const Study *study, const char *name, ArrayType type, const Array **found,
                                Error *error) {
    *found = NULL;
    return is_absent(study, "/jobs", name) ? STATUS_OK : find_column(study, name, type, found, error);
}

static Status read_measures(Study *study, Error *error) {
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const Array *column;
        bool is_newer = measure == MEASURE_VALIDATION || measure == MEASURE_LINEAR;
        TRY((is_newer ? find_newer_column : find_column)(study, measure_name(measure), ARRAY_REAL, &column,
                                                         error));
        for (int row = 0; row < study->job_count; row++)
            study->jobs[row].measures[measure] = column ? array_number(column, row) : NAN;
    }
    return STATUS_OK;
}

static Status read_lengths(Study *study, Error *error) {
    const Array *steps, *run, *kept;
    TRY(find_column(study, "steps", ARRAY_INTEGER, &steps, error));
    TRY(find_newer_column(study, "epochs_run", ARRAY_INTEGER, &run, error));
    TRY(find_newer_column(study, "kept_epoch", ARRAY_INTEGER, &kept, error));
    for (int row = 0; row < study->job_count; row++) {
        StudyJob *job = &study->jobs[row];
        bool keeps_best = kept && job->settings.of[KEY_STOP] == STOP_VALIDATION;
        job->steps = array_number(steps, row);
        job->epochs_run = run ? array_number(run, row) : job->settings.of[KEY_EPOCHS];
        job->kept_epoch = keeps_best ? array_number(kept, row) : job->epochs_run;
    }
    return STATUS_OK;
}

static Status read_errors_by_target(Study *study, Split split, Error *error) {
    FilePath name = path_format("%s_by_target", measure_name((Measure)split));
    const Array *errors;
    if (is_absent(study, "/jobs", name.text))
        return STATUS_OK;
    TRY(find_reals(study, "/jobs", name.text, study->job_count, ANY_WIDTH, &errors, error));
    for (int row = 0; row < study->job_count; row++) {
        StudyJob *job = &study->jobs[row];
        if (errors->shape[1] < (size_t)study_dataset(study, &job->settings)->n)
            return BAD_INPUT(error, "/jobs/%s has the wrong shape", name.text);
        job->by_target[split] = array_row(errors, row);
    }
    return STATUS_OK;
}

static Status read_curves(Study *study, Error *error) {
    const Array *epochs, *errors;
    TRY(find_reals(study, "/curves", "epoch", study->job_count, ANY_WIDTH, &epochs, error));
    size_t width = epochs->shape[1];
    for (int row = 0; row < study->job_count; row++) {
        StudyJob *job = &study->jobs[row];
        job->curve_epoch = array_row(epochs, row);
        while (job->curve_points < (int)width && isfinite(job->curve_epoch[job->curve_points]))
            job->curve_points++;
    }
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        const char *name = measure_name((Measure)split);
        if (split != SPLIT_TRAIN && is_absent(study, "/curves", name))
            continue;
        TRY(find_reals(study, "/curves", name, study->job_count, width, &errors, error));
        for (int row = 0; row < study->job_count; row++)
            study->jobs[row].curve_mse[split] = array_row(errors, row);
    }
    return STATUS_OK;
}

static Status read_state(const Study *study, const char *status, StudyJob *job, Error *error) {
    static const char *const statuses[] = {"done", "pending", "failed", "diverged", "pruned"};
    static const State states[] = {STATE_CONVERGED, STATE_MISSING, STATE_FAILED, STATE_DIVERGED,
                                   STATE_PRUNED};
    int found = text_find((TextList){statuses, COUNT_OF(statuses)}, status);
    if (found < 0)
        return BAD_INPUT(error, "'%s' is not a status", status);
    job->state = states[found];
    job->doubt = "";
    if (job->state != STATE_CONVERGED)
        return STATUS_OK;
    bool may_lack_rows = settings_hold_out(&job->settings); // all that have its target may be held out
    if (job->measures[MEASURE_TRAIN] < 0 || (isnan(job->measures[MEASURE_TRAIN]) && !may_lack_rows))
        return BAD_INPUT(error, "the job is done, but has no train_mse");
    TrainingCurve curve = {&job->settings,   job->epochs_run,
                           job->steps,       study_variance(study, &job->settings, job->target),
                           job->curve_epoch, job->curve_mse[SPLIT_TRAIN],
                           job->curve_points};
    job->doubt = job->kept_epoch < job->epochs_run ? "kept an earlier epoch" : convergence_doubt(&curve);
    job->state = *job->doubt ? STATE_UNCONVERGED : STATE_CONVERGED;
    return STATUS_OK;
}

static Status read_states(Study *study, Error *error) {
    const Array *ids, *statuses, *messages;
    TRY(find_column(study, "id", ARRAY_TEXT, &ids, error));
    TRY(find_column(study, "status", ARRAY_TEXT, &statuses, error));
    TRY(find_column(study, "message", ARRAY_TEXT, &messages, error));
    for (int row = 0; row < study->job_count; row++) {
        StudyJob *job = &study->jobs[row];
        job->id = array_text(ids, row);
        job->message = array_text(messages, row);
        TRY_IN(read_state(study, array_text(statuses, row), job, error), error, "/jobs/status, row %d", row);
        study->state_counts[job->state]++;
    }
    return STATUS_OK;
}

static Status find_axes(Study *study, Error *error) {
    int datasets = study->names[KEY_DATASET].count;
    const Settings **first_of_dataset = ARENA_NEW(&study->arena, const Settings *, datasets);
    if (!first_of_dataset)
        return NO_MEMORY(error);
    study->axes = datasets > 1 ? KEY_BIT(KEY_DATASET) : 0;
    for (const StudyJob *job = study->jobs; job < study->jobs + study->job_count; job++) {
        const Settings **first = &first_of_dataset[setting_int(&job->settings, KEY_DATASET)];
        if (!*first)
            *first = &job->settings;
        study->axes |= settings_differences(*first, &job->settings);
    }
    return STATUS_OK;
}

Status study_read(const Results *results, Study *study, Error *error) {
    const Array *ids = results_find(results, "/jobs", "id");
    *study = (Study){.results = results, .job_count = ids ? (int)ids->shape[0] : 0};
    if (study->job_count == 0)
        return BAD_INPUT(error, "it has no jobs");
    study->jobs = ARENA_NEW(&study->arena, StudyJob, study->job_count);
    if (!study->jobs)
        return NO_MEMORY(error);
    for (Key key = 0; key < KEY_COUNT; key++)
        TRY(read_setting(study, key, error));
    study->ensemble = read_count_attribute(study, "/", "ensemble");
    tie_feature_decay(study);
    TRY(read_datasets(study, error));
    TRY(read_targets(study, error));
    TRY(read_measures(study, error));
    TRY(read_lengths(study, error));
    for (Split split = 0; split < SPLIT_COUNT; split++)
        TRY(read_errors_by_target(study, split, error));
    TRY(read_curves(study, error));
    TRY(read_states(study, error));
    return find_axes(study, error);
}
