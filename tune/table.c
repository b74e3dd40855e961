#include "tune/table.h"

#include "common/base/macros.h"
#include "common/data/schema_json.h"
#include "common/job/hash.h"
#include "common/job/holdout.h"
#include "common/sweep/read.h"
#include "common/sweep/write.h"
#include "tune/sweep_file.h"

#include <math.h>
#include <string.h>
#include <strings.h>

// Where rows are few, a tenth more of them for each network is worth more than longer training.
enum { FOLDS = 5, FOLDS_OF_FEW_ROWS = 10, FEW_ROWS = 2000 };

// Whitening takes the cube of the number of targets in every job.
enum { MOST_TARGETS_TO_WHITEN = 64 };

static const TunedSetting ANY_SETTING = {
    .width = 1, .depth = 1, .batch_size = 1, .epochs = 1, .learning_rate = 1};

static Status write_sections(const SearchTable *table, const TunedSetting *settings, int first, int count,
                             Buffer *text, Error *error) {
    TRY(sweep_write_dataset(&table->spec, text, error));
    tuned_write_grid(&table->tuned, text);
    buffer_print(text, "settings:\n");
    for (int i = first; i < first + count; i++) {
        if (i == first || settings[i].round != settings[i - 1].round)
            buffer_print(text, "  # Round %d\n", settings[i].round + 1);
        tuned_write_setting(&table->tuned, &settings[i], i, text);
    }
    return text->failed ? NO_MEMORY(error) : STATUS_OK;
}

Status search_table_plan(const SearchTable *table, const TunedSetting *settings, int first, int count,
                         Plan *plan, Error *error) {
    Buffer text = {0};
    *plan = (Plan){.stored = false};
    Status status = write_sections(table, settings, first, count, &text, error);
    if (status == STATUS_OK)
        status = plan_make_on(&table->loaded, table->sweep_path.text, buffer_reader(&text), table->overrides,
                              plan, error);
    buffer_free(&text);
    return status;
}

static void add_job(const Manifest *manifest, const Job *job, const Record *record, SettingResult *result) {
    Outcome outcome;
    outcome_decode(record->outcome, &outcome);
    const double *of = job->settings.of;
    int targets = manifest->spectra->n,
        repeats = manifest->job_count / (job->target == ALL_TARGETS ? 1 : targets);
    result->is_finished &= record->status != JOB_PENDING;
    if (record->status != JOB_DONE)
        result->score = result->relative_error = INFINITY;
    for (int i = 0, target = job_first_target(job); i < outcome.outputs; i++, target++) {
        double mse = outcome.mse_by_output[SPLIT_VALIDATION][i] / pow(of[KEY_TARGET_SCALE], 2) / repeats;
        double variance = spectrum_variance(manifest->spectra, target), relative = mse / variance;
        if (isnan(relative) || variance == 0)
            continue;
        result->errors[target] += relative;
        result->relative_error += relative / targets;
        result->score += of[KEY_SCORE] == SCORE_RELATIVE ? relative / targets : mse;
    }
}

Status search_table_result(const SearchTable *table, const TunedSetting *settings, int position,
                           const Ledger *ledger, SettingResult *result, Error *error) {
    Plan plan;
    Status status = search_table_plan(table, settings, position, 1, &plan, error);
    *result = (SettingResult){.is_finished = true};
    for (int row = 0; status == STATUS_OK && row < plan.manifest.job_count; row++) {
        Job job = manifest_job(&plan.manifest, row);
        add_job(&plan.manifest, &job, ledger_find(ledger, job.id), result);
    }
    plan_free(&plan);
    return status;
}

static Status describe(SearchTable *table, const DatasetSpec *spec, const Dataset *dataset, Error *error) {
    const Samples *samples = &dataset->samples;
    table->loaded.samples = *samples;
    TRY(dataset_info_make(spec, dataset, &table->arena, &table->loaded.info, error));
    table->remarks = table->loaded.info.remarks;
    Columns targets = {samples->targets[SPLIT_TRAIN], samples->rows[SPLIT_TRAIN], samples->target_count,
                       samples->target_count};
    return spectrum_of_columns(targets, 1, &table->arena, &table->loaded.spectrum, error);
}

static bool overrides_dataset(TextList overrides) {
    for (int i = 0; i < overrides.count; i++)
        if (strncasecmp(overrides.items[i], "datasets.", strlen("datasets.")) == 0)
            return true;
    return false;
}

// --set can change the dataset's keys, and the table is then read again.
static Status follow_overrides(SearchTable *table, Buffer *text, Sweep *sweep, Error *error) {
    Dataset dataset;
    TRY(write_sections(table, &ANY_SETTING, 0, 1, text, error));
    TRY(sweep_parse(table->sweep_path.text, buffer_reader(text), table->overrides, sweep, error));
    if (sweep->dataset_count > 1)
        return BAD_INPUT(error, "--set: `tune` has one dataset, and its name is '%s'", table->spec.name);
    DatasetSpec spec = sweep->datasets[0];
    spec.name = table->spec.name;
    TRY(dataset_load(&spec, &table->arena, &dataset, error));
    return describe(table, &spec, &dataset, error);
}

// Raw targets are brought near 1 by one factor for all, which leaves their proportions as they are.
static double scale_near_one(const LoadedDataset *loaded) {
    double largest = 0;
    for (int i = 0; i < loaded->spectrum.n; i++) {
        double size = hypot(loaded->spectrum.mean[i], sqrt(spectrum_variance(&loaded->spectrum, i)));
        largest = fmax(largest, loaded->info.schema.targets[i].is_logarithmic ? fabs(log(size)) + 1 : size);
    }
    return largest > 0 ? pow(10, fmin(fmax(-round(log10(largest)), -30), 30)) : 1;
}

// The planner knows what stands against it, such as a target that is a sum of others in one fold.
static bool can_whiten(const SearchTable *table, bool compare) {
    int targets = table->loaded.spectrum.n;
    if (targets == 1 || (targets > MOST_TARGETS_TO_WHITEN && !compare))
        return false;
    TunedSetting whitened = ANY_SETTING;
    whitened.preprocessing = PREPROCESSING_WHITEN;
    Plan plan;
    Error why;
    bool can = search_table_plan(table, &whitened, 0, 1, &plan, &why) == STATUS_OK;
    plan_free(&plan);
    const char *reason = can ? NULL : strstr(why.text, "cannot whiten");
    if (reason && compare)
        tell_user("note: %s", reason);
    return can;
}

// The one fold that could judge such a target has nothing to learn it from, so it would come out as a
// constant.
static Status check_gaps_span_folds(const SearchTable *table, int target, Error *error) {
    enum { ENOUGH_TO_LEARN = 10 };
    const Samples *samples = &table->loaded.samples;
    int known = 0, most_in_a_fold = 0;
    for (int fold = 0; fold < table->tuned.folds; fold++) {
        RowRange rows = dataset_fold(&table->loaded.info, fold, table->tuned.folds);
        int in_fold = 0;
        for (size_t row = (size_t)rows.first; row < (size_t)rows.first + rows.count; row++)
            in_fold += !isnan(samples->targets[SPLIT_TRAIN][row * samples->target_count + target]);
        known += in_fold;
        most_in_a_fold = MAX(most_in_a_fold, in_fold);
    }
    if (known < ENOUGH_TO_LEARN || most_in_a_fold < known)
        return STATUS_OK;
    return BAD_INPUT(
        error,
        "%s: the %d training rows that have '%s' are all held out together, as one group or stretch, "
        "so no model of it can be judged. Take it out of --targets, or tune it on a table of those rows",
        table->spec.path, known, table->loaded.info.schema.target_names.items[target]);
}

static Status digest_request(SearchTable *table, bool compare, Error *error) {
    Buffer asked = {0};
    Status status = sweep_write_dataset(&table->spec, &asked, error);
    schema_encode(&table->loaded.info.schema, &asked);
    buffer_print(&asked, "%d %d", table->tuned.score, compare);
    for (int i = 0; i < table->overrides.count; i++)
        buffer_put_text(&asked, table->overrides.items[i]);
    table->request = hash_bytes(table->loaded.info.digest, asked.bytes, asked.size);
    status = asked.failed ? NO_MEMORY(error) : status;
    buffer_free(&asked);
    return status;
}

Status search_table_open(const TableRequest *request, const char *folder, SearchTable *table, Error *error) {
    *table = (SearchTable){
        .spec = *request->spec,
        .overrides = request->overrides,
        .sweep_path = tuned_sweep_path(folder),
        .tuned = {.dataset = &table->loaded.info, .folds = 2, .score = request->score, .raw_scale = 1}};
    TRY(describe(table, request->spec, request->dataset, error));
    if (overrides_dataset(table->overrides)) {
        Buffer text = {0};
        Sweep sweep = {0};
        Status status = follow_overrides(table, &text, &sweep, error);
        sweep_free(&sweep);
        buffer_free(&text);
        TRY(status);
    }
    table->tuned.has_few_rows = table->loaded.info.rows[SPLIT_TRAIN] < FEW_ROWS;
    int folds = table->tuned.has_few_rows ? FOLDS_OF_FEW_ROWS : FOLDS;
    table->tuned.folds = MIN(folds, dataset_most_folds(&table->loaded.info));
    if (table->tuned.folds < 2)
        return BAD_INPUT(error,
                         "%s: all rows for training and validation are of one group, so none can be held out",
                         table->spec.path);
    for (int target = 0; target < table->loaded.samples.target_count; target++)
        if (table->loaded.info.schema.targets[target].has_gaps)
            TRY(check_gaps_span_folds(table, target, error));
    table->tuned.raw_scale = scale_near_one(&table->loaded);
    table->tuned.can_whiten = can_whiten(table, request->compare);
    return digest_request(table, request->compare, error);
}

Status search_table_set_logarithms(SearchTable *table, const bool *chosen, Error *error) {
    Schema *schema = &table->loaded.info.schema;
    const char **names = ARENA_NEW(&table->arena, const char *, schema->target_names.count);
    if (!names)
        return NO_MEMORY(error);
    table->spec.log_targets = (TextList){names, 0};
    for (int i = 0; i < schema->target_names.count; i++) {
        schema->targets[i].is_logarithmic = chosen[i];
        if (chosen[i])
            names[table->spec.log_targets.count++] = schema->target_names.items[i];
    }
    table->tuned.raw_scale = scale_near_one(&table->loaded);
    table->loaded.info.remarks = table->remarks;
    TRY(dataset_info_remark_on_logarithms(&table->arena, &table->loaded.info, error));
    return dataset_info_digest(&table->loaded.samples, &table->arena, &table->loaded.info, error);
}

void search_table_close(SearchTable *table) {
    arena_free(&table->arena);
}
