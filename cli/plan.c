#include "cli/commands.h"

#include "cli/sweep_options.h"
#include "common/folder/folder.h"
#include "common/folder/models.h"
#include "coordinator/plan/estimate.h"
#include "coordinator/plan/explain.h"
#include "coordinator/summary.h"
#include "report/json.h"
#include "worker/gauge.h"

#include <math.h>

typedef struct {
    const Manifest *manifest;
    const Journal *journal;
    Tally tally;
    Outlook outlook;
    Gauge gauge;
    Estimate estimate;
} Forecast;

static int finished(const Tally *tally) {
    return tally->by_status[JOB_DONE] + tally->by_status[JOB_DIVERGED] + tally->by_status[JOB_PRUNED];
}

static Status print_json(const Forecast *forecast, Error *error) {
    const Tally *tally = &forecast->tally;
    const Estimate *estimate = &forecast->estimate;
    return json_print(
        json_pack("{s:o, s:o, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:{s:o, s:o, s:i, s:o, s:o, s:o}}", "name",
                  json_text(forecast->manifest->name), "folder", json_text(forecast->journal->folder), "jobs",
                  tally->jobs, "done", finished(tally), "todo", forecast->outlook.to_train, "failed",
                  tally->by_status[JOB_FAILED], "outdated", tally->outdated, "from_state",
                  forecast->outlook.from_state, "models", forecast->outlook.models, "estimate", "seconds",
                  json_figure(estimate->seconds), "trainer_seconds", json_figure(estimate->trainer_seconds),
                  "workers", forecast->gauge.trainers, "device", json_text(forecast->gauge.label.text),
                  "memory_bytes", json_count(estimate->memory), "disk_bytes", json_count(estimate->disk)),
        error);
}

static FilePath describe_inputs(const DatasetInfo *dataset) {
    if (!dataset_has_images(dataset))
        return path_format("%s", format_count(dataset->schema.input_names.count, "input").text);
    ImageSize stored = dataset->images.stored, resized = dataset->images.resized;
    FilePath text = path_format("images of %d x %d (%s in the cache)", stored.height, stored.width,
                                format_bytes((double)dataset_pixel_bytes(dataset)).text);
    return image_size_equal(stored, resized)
               ? text
               : path_format("%s resized to %d x %d", text.text, resized.height, resized.width);
}

static void print_datasets(const Manifest *manifest) {
    puts("\nData");
    for (int i = 0; i < manifest->dataset_count; i++) {
        const DatasetInfo *dataset = &manifest->datasets[i];
        printf("  %-14s %s, %s, %s training and %s test rows, mean variance %.4g\n", dataset->name,
               describe_inputs(dataset).text, format_count(dataset->schema.target_names.count, "target").text,
               format_count(dataset->rows[SPLIT_TRAIN], "").text,
               format_count(dataset->rows[SPLIT_TEST], "").text,
               spectrum_total_variance(&manifest->spectra[i]) / manifest->spectra[i].n);
    }
}

static Status print_what_changed(const Manifest *manifest, const Ledger *ledger, const char *folder,
                                 Error *error) {
    Manifest before = {0};
    Error ignored;
    Status status = STATUS_OK;
    if (folder_load_manifest(folder, &before, &ignored) == STATUS_OK &&
        manifest_grid_digest(&before) != manifest_grid_digest(manifest)) {
        printf("\nChanged since the last run, which had %s\n", format_count(before.job_count, "job").text);
        status = print_changes(&before, manifest, stdout, error);
        if (status == STATUS_OK)
            status = print_fresh_starts(&before, manifest, ledger, stdout, error);
    }
    manifest_free(&before);
    return status;
}

static bool can_stop_early(const Manifest *manifest) {
    for (int row = 0; row < manifest->job_count; row++)
        if (manifest_value(manifest, row, KEY_STOP) != STOP_NEVER)
            return true;
    return false;
}

static void print_estimate(const Forecast *forecast) {
    const Estimate *estimate = &forecast->estimate;
    puts("\nEstimated");
    if (!isnan(estimate->seconds)) {
        printf("  %-14s %s with %s on %s", "time", format_duration(estimate->seconds).text,
               format_count(forecast->gauge.trainers, "trainer").text, forecast->gauge.label.text);
        if (forecast->gauge.trainers > 1)
            printf(", %s in all", format_duration(estimate->trainer_seconds).text);
        puts("; from a short measurement on this machine");
        const double *other = estimate->trainer_seconds_in;
        if (other[PRECISION_BF16] > 0)
            printf("  %-14s tf32 would take about %.0f%% of that time and bf16 %.0f%%, with more rounding\n",
                   "precision", 100 * other[PRECISION_TF32] / estimate->trainer_seconds,
                   100 * other[PRECISION_BF16] / estimate->trainer_seconds);
    }
    if (forecast->manifest->halving)
        printf("  %-14s the best 1 in %d goes on at each rung, for about %.0f%% of the work of running all "
               "to their end\n",
               "halving", forecast->manifest->halving, 100 * estimate->work / estimate->full_work);
    if (can_stop_early(forecast->manifest))
        printf("  %-14s the time is for all epochs, and jobs may end sooner\n", "stop");
    printf("  %-14s %s for a trainer with the largest job\n", "memory", format_bytes(estimate->memory).text);
    printf("  %-14s %s more, and a copy of the data\n", "disk", format_bytes(estimate->disk).text);
}

static Status print_text(const Forecast *forecast, Error *error) {
    const Manifest *manifest = forecast->manifest;
    const char *folder = forecast->journal->folder;
    const Tally *tally = &forecast->tally;
    Buffer details = {0};
    summary_describe_outlook(&forecast->outlook, &forecast->journal->ledger, &details);
    printf("%s: %s in %s, %s done and %s to do%s\n", manifest->name, format_count(tally->jobs, "job").text,
           folder, format_count(finished(tally), "").text, format_count(forecast->outlook.to_train, "").text,
           buffer_text(&details));
    buffer_free(&details);
    if (tally->by_status[JOB_FAILED])
        printf("%s failed, and will wait for --retry-failed.\n",
               format_count(tally->by_status[JOB_FAILED], "job").text);
    if (tally->outdated)
        printf("%s made by numerics older than revision %d; --rerun revision=N renews those of revision N.\n",
               format_count(tally->outdated, "result").text, NUMERICS_REVISION);
    puts("\nGrid");
    TRY(print_axes(manifest, stdout, error));
    print_datasets(manifest);
    TRY(print_what_changed(manifest, &forecast->journal->ledger, folder, error));
    if (forecast->outlook.to_train > 0)
        print_estimate(forecast);
    return STATUS_OK;
}

static Status look_ahead(Forecast *forecast, bool save_models, Error *error) {
    Map models = {0};
    Status status =
        save_models ? models_find_sound(forecast->manifest, forecast->journal, &models, error) : STATUS_OK;
    forecast->outlook =
        backlog_outlook(forecast->manifest, &forecast->journal->ledger, save_models ? &models : NULL);
    map_free(&models);
    return status;
}

// A login node may lack the device that the jobs will have, and the plan is still sound.
static Status estimate_rest(Forecast *forecast, const SweepOptions *options, Error *error) {
    const RunOptions *run = &options->run;
    if (forecast->outlook.to_train + forecast->outlook.models == 0)
        return STATUS_OK;
    bool has_device = gauge_open(options->trainers, &forecast->gauge, error) == STATUS_OK;
    if (!has_device)
        tell_user("note: no time is estimated: %s", error->text);
    Status status = estimate_backlog(forecast->manifest, &forecast->journal->ledger,
                                     run->save_models ? run->folder : NULL, run->keep_state,
                                     has_device ? &forecast->gauge : NULL, &forecast->estimate, error);
    gauge_close(&forecast->gauge);
    return status;
}

static Status show_plan(const Arguments *arguments, Plan *plan, Journal *journal, Error *error) {
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    TRY(sweep_options_plan(arguments, &options, plan, error));
    TRY(earlier_work_check(&options.run.earlier, error));
    TRY(journal_open(options.run.folder, false, journal, error));
    TRY(earlier_work_apply(&options.run.earlier, &plan->manifest, journal, error));
    TRY(halving_review(&plan->manifest, journal, error));
    Forecast forecast = {&plan->manifest, journal, .tally = ledger_tally(&journal->ledger, &plan->manifest)};
    TRY(look_ahead(&forecast, options.run.save_models, error));
    TRY(estimate_rest(&forecast, &options, error));
    return (option_given(arguments, "--json") ? print_json : print_text)(&forecast, error);
}

static Status run(const Arguments *arguments, Error *error) {
    Plan plan = {0};
    Journal journal = {0};
    Status status = show_plan(arguments, &plan, &journal, error);
    journal_close(&journal);
    plan_free(&plan);
    return status;
}

static const Option OPTIONS[] = {{"--json", NULL, "print JSON", NULL}};

const Command PLAN_COMMAND = {
    "plan",
    "SWEEP|DIR [OPTION...]",
    "Check a sweep and its data, and show what is left and what it would take.\nIt records nothing.",
    1,
    1,
    {OPTIONS, COUNT_OF(OPTIONS)},
    .shared = {&SWEEP_OPTIONS},
    .run = run};
