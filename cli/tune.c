#include "cli/commands.h"

#include "cli/best.h"
#include "cli/launch.h"
#include "cli/tune_table.h"
#include "common/base/clock.h"
#include "common/base/signals.h"
#include "common/job/hash.h"
#include "common/sweep/write.h"
#include "coordinator/held_folder.h"
#include "coordinator/plan/design.h"
#include "coordinator/slurm/queue.h"
#include "worker/gauge.h"

#include <math.h>
#include <string.h>

#define SWEEP_NAME "sweep"

static const double DEFAULT_BUDGET = 60;
// Of the budget: what training is designed to fill, and when it is stopped if it is slower.
static const double PLANNED_SHARE = 0.85, STOPPING_SHARE = 1.17;
static const double SECONDS_TO_START_AND_END = 0.2, SECONDS_TO_SCORE_A_CELL = 1e-7;

typedef struct {
    const Arguments *arguments;
    SweepOptions *options;
    double budget;
    int trainers;
    Arena arena;
    Buffer keys, text, earlier_text;
    FilePath folder, path;
} Tuner;

// Those that have no core of their own add nothing.
static int count_useful_trainers(const Placement *placement) {
    int count = 0;
    for (const TrainerPlace *place = placement->places; place < placement->places + placement->count; place++)
        count += place->kind != DEVICE_CPU || place->turn < place->cores;
    return count;
}

// What `best` takes after the run, for its baselines and the winner's test error.
static double scoring_seconds(const Samples *samples) {
    return SECONDS_TO_SCORE_A_CELL * samples->rows[SPLIT_TRAIN] *
           (samples->input_count + samples->target_count);
}

// The run reads the table again, so the time that reading took is spent twice.
static Status design_grid(Tuner *tuner, const Dataset *dataset, double reading_seconds, Error *error) {
    Gauge gauge;
    Design design;
    double spent = clock_now() - tuner->options->run.started_at + reading_seconds + SECONDS_TO_START_AND_END +
                   scoring_seconds(&dataset->samples);
    Status status = gauge_open(tuner->options->trainers, &gauge, error);
    gauge.crowd = MIN(gauge.trainers, gauge.cores);
    DesignBrief brief = {
        &dataset->samples, dataset->schema.input_names,          dataset->schema.target_names, &gauge,
        tuner->trainers,   PLANNED_SHARE * tuner->budget - spent};
    if (status == STATUS_OK)
        status = design_make(&brief, &design, error);
    gauge_close(&gauge);
    TRY(status);
    design_write(&design, &tuner->text);
    design_tell(&design, tuner->budget, spent);
    return tuner->text.failed ? NO_MEMORY(error) : STATUS_OK;
}

static Status keep_earlier_file(const Tuner *tuner, Error *error) {
    FilePath kept;
    for (int number = 1; number == 1 || path_exists(kept.text); number++)
        kept = path_format("%s/" SWEEP_NAME "-%d.yaml", tuner->folder.text, number);
    tell_user("note: %s was for another request, and is kept as %s", tuner->path.text, kept.text);
    return file_publish(tuner->path.text, kept.text, error);
}

// Under the lease, so that a running sweep keeps the file that it came from.
static Status replace_file(const Tuner *tuner, Error *error) {
    Lease lease = {0};
    Reader text = buffer_reader(&tuner->text);
    Status status = lease_take(tuner->folder.text, slurm_job_has_ended, &lease, error);
    if (status == STATUS_OK && path_exists(tuner->path.text))
        status = keep_earlier_file(tuner, error);
    if (status == STATUS_OK)
        status = file_replace(tuner->path.text, &text, 1, error);
    lease_release(&lease);
    return status;
}

// The first line tells requests apart, by a digest of the dataset's keys and values.
static Status begin_text(Tuner *tuner, const DatasetSpec *spec, const Samples *samples, Error *error) {
    DatasetInfo info = {0};
    TRY(dataset_info_digest(samples, &tuner->arena, &info, error));
    TRY(sweep_write_dataset(spec, &tuner->keys, error));
    buffer_print(&tuner->text, "# Written by `ufmsweep tune`, for %s on %s and the table %s.\n",
                 format_duration(tuner->budget).text, format_count(tuner->trainers, "trainer").text,
                 format_hash(hash_bytes(info.digest, tuner->keys.bytes, tuner->keys.size)).text);
    return STATUS_OK;
}

// A design follows the speed of the moment, so one for the same request is kept, and the run resumes.
static Status write_sweep(Tuner *tuner, Error *error) {
    DatasetSpec spec;
    Dataset dataset;
    double start = clock_now();
    TRY(earlier_work_check(&tuner->options->run.earlier, error));
    TRY(tune_table_load(tuner->arguments, &tuner->arena, &spec, &dataset, error));
    TRY(begin_text(tuner, &spec, &dataset.samples, error));
    double reading_seconds = clock_now() - start;
    tuner->options->run.budget = STOPPING_SHARE * tuner->budget - scoring_seconds(&dataset.samples);
    tuner->folder = output_folder(tuner->options->output, spec.name);
    tuner->path = path_format("%s/" SWEEP_NAME ".yaml", tuner->folder.text);
    TRY(held_folder_check_folder(tuner->folder.text, error));
    if (path_exists(tuner->path.text))
        TRY(file_read(tuner->path.text, MAX_SWEEP_BYTES, &tuner->earlier_text, error));
    if (strncmp(buffer_text(&tuner->earlier_text), buffer_text(&tuner->text), tuner->text.size) == 0) {
        tell_user("%s is for this request already, and stays as it is", tuner->path.text);
        return STATUS_OK;
    }
    buffer_print(&tuner->text, "%s", buffer_text(&tuner->keys));
    TRY(design_grid(tuner, &dataset, reading_seconds, error));
    return replace_file(tuner, error);
}

// A dry run may be for another machine, so there every trainer counts.
static Status make_plan(const Arguments *arguments, const Placement *placement, SweepOptions *options,
                        Plan *plan, Error *error) {
    Tuner tuner = {arguments, options, DEFAULT_BUDGET,
                   .trainers = option_given(arguments, "--dry-run") ? placement->count
                                                                    : count_useful_trainers(placement)};
    TRY(option_duration(arguments, "--budget", &tuner.budget, error));
    watchdog_guard_reading(fmax(options->run.time_limit, 1));
    Status status = write_sweep(&tuner, error);
    watchdog_set(0);
    arena_free(&tuner.arena);
    buffer_free(&tuner.keys);
    buffer_free(&tuner.text);
    buffer_free(&tuner.earlier_text);
    TRY(status);
    options->source = tuner.path.text;
    options->output = tuner.folder.text;
    status = sweep_options_plan(arguments, options, plan, error);
    options->source = options->output = NULL;
    return status;
}

static Status write_only(const Arguments *arguments, SweepOptions *options, Error *error) {
    if (option_given(arguments, "--set"))
        return BAD_INPUT(error,
                         "--set changes a run, and --dry-run makes none; edit the file that it writes");
    Placement placement;
    Plan plan = {0};
    Status status = place_trainers(&(Ranks){.size = 1}, options->trainers, &placement, error);
    if (status == STATUS_OK)
        status = make_plan(arguments, &placement, options, &plan, error);
    if (status == STATUS_OK) {
        printf("%s/" SWEEP_NAME ".yaml\n", options->folder.text);
        tell_user("it has %s; give it to `ufmsweep run` or `submit`, with -o %s",
                  format_count(plan.manifest.job_count, "job").text, options->folder.text);
    }
    plan_free(&plan);
    arena_free(&placement.arena);
    return status;
}

static Status run(const Arguments *arguments, Error *error) {
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    bool is_first_rank = ranks_launcher_rank() == 0;
    if (option_given(arguments, "--dry-run"))
        return is_first_rank ? write_only(arguments, &options, error) : STATUS_OK;
    options.run.save_models |= !options.run.keep_state; // `predict` needs one or the other
    TRY(launch_sweep(arguments, make_plan, &options, error));
    return options.run.folder ? best_print(options.run.folder, error) : STATUS_OK;
}

static const Option OPTIONS[] = {
    {"--budget", "T", "the time to take: 30s, 15m or 2h; by default a minute", NULL},
    {"--dry-run", NULL, "stop once the sweep file is written", NULL},
};

const Command TUNE_COMMAND = {"tune",
                              "DATA --targets NAME,... [OPTION...]",
                              "Find the best model for a table within a time budget, and say what to use.\n"
                              "It writes DIR/sweep.yaml, runs it, and prints what `best` prints. `predict "
                              "DIR DATA` applies the winner.",
                              1,
                              1,
                              {OPTIONS, COUNT_OF(OPTIONS)},
                              .shared = {&TUNE_TABLE_OPTIONS, &TABLE_OPTIONS, &SWEEP_OPTIONS},
                              .on_all_ranks = true,
                              .run = run};
