#include "cli/commands.h"

#include "answer/testing.h"
#include "cli/launch.h"
#include "cli/tune_table.h"
#include "common/base/signals.h"
#include "coordinator/plan/estimate.h"
#include "report/best/brief.h"
#include "report/phrase.h"
#include "tune/dry_run.h"
#include "tune/sweep_file.h"
#include "worker/engine/engine.h"

#include <math.h>

static const double DEFAULT_BUDGET = 60, MOST_EFFORT = 1e9;

typedef struct {
    TuneLimits limits;
    Score score;
    bool is_dry_run;
    Arena arena;
    SearchTable table;
    TuneSummary summary;
} Tuning;

static Status read_options(const Arguments *arguments, Tuning *tuning, Error *error) {
    const char *effort = option_text(arguments, "--effort");
    TuneLimits *limits = &tuning->limits;
    *limits =
        (TuneLimits){effort ? INFINITY : DEFAULT_BUDGET, INFINITY, option_given(arguments, "--compare")};
    if (effort && option_given(arguments, "--budget"))
        return BAD_INPUT(error, "--effort stands in place of --budget; give one of the two");
    if (effort &&
        !(parse_number(effort, &limits->effort) && limits->effort > 0 && limits->effort <= MOST_EFFORT))
        return BAD_INPUT(error, "--effort: it must be a number above 0, such as 30; not '%s'", effort);
    TRY(option_duration(arguments, "--budget", &limits->budget, error));
    int score = SCORE_RELATIVE;
    TRY(option_choice(arguments, "--score", key_info(KEY_SCORE)->choices, &score, error));
    tuning->score = (Score)score;
    tuning->is_dry_run = option_given(arguments, "--dry-run");
    if (tuning->is_dry_run && option_given(arguments, "--set"))
        return BAD_INPUT(error,
                         "--set changes a run, and --dry-run makes none; edit the file that it writes");
    return STATUS_OK;
}

// Files of one name in different places get a folder each.
static FilePath choose_folder(const char *given, const DatasetSpec *spec) {
    FilePath folder = output_folder(given, spec->name);
    for (int number = 2; !given && tuned_sweep_is_for_other_file(folder.text, spec->path); number++)
        folder = output_folder(NULL, path_format("%s-%d", spec->name, number).text);
    return folder;
}

static Status read_table(const Arguments *arguments, SweepOptions *options, Tuning *tuning, Error *error) {
    DatasetSpec spec;
    Dataset dataset;
    TRY(earlier_work_check(&options->run.earlier, error));
    TRY(tune_table_load(arguments, &tuning->arena, &spec, &dataset, error));
    options->folder = choose_folder(options->output, &spec);
    options->run.folder = options->folder.text;
    TRY(held_folder_check_folder(options->run.folder, error));
    TableRequest request = {&spec, &dataset, option_values(arguments, "--set"), tuning->score,
                            tuning->limits.compare};
    return search_table_open(&request, options->run.folder, &tuning->table, error);
}

static Status open_table(const Arguments *arguments, SweepOptions *options, Tuning *tuning, Error *error) {
    watchdog_guard_reading(fmax(options->run.time_limit, 1));
    Status status = read_table(arguments, options, tuning, error);
    watchdog_set(0);
    return status;
}

static void mention_gpu(void) {
    DeviceInfo gpu;
    int count;
    if (device_list_gpus(&gpu, 1, &count, &(Error){""}) == STATUS_OK)
        tell_user("note: `tune` takes the cores, as its networks are small; --device cuda would take the %s",
                  gpu.name);
}

static Status coordinate(const Arguments *arguments, SweepOptions *options, RunHosts *hosts, void *context,
                         Error *error) {
    Tuning *tuning = context;
    TRY(open_table(arguments, options, tuning, error));
    return tune_run(&tuning->table, tuning->limits, &options->run, hosts, &tuning->summary, error);
}

static Status print_answer(const char *folder, const Tuning *tuning, Error *error) {
    const TuneSummary *summary = &tuning->summary;
    if (summary->has_stopped_helping)
        tell_user("note: more has stopped helping, so the search has ended early");
    if (summary->seconds > 1.1 * tuning->limits.budget && summary->settings == 1)
        tell_user("note: the budget is too small for this table, whose first setting took longer");
    Phrase search = phrase_format("%s took %s; --effort %.2f repeats it.",
                                  format_count(summary->settings, "setting").text,
                                  format_duration(summary->seconds).text, summary->effort);
    Answers answers;
    Status status = answers_load(folder, &answers, error);
    if (status == STATUS_OK) {
        answers.items->ridge = summary->ridge;
        status = answers_complete(&answers, error);
    }
    if (status == STATUS_OK)
        status = answers_print_brief(&answers, search.text, error);
    answers_free(&answers);
    return status;
}

static Status tell_of_dry_run(const Plan *plan, const Tuning *tuning, const char *folder, Error *error) {
    const DatasetInfo *info = &tuning->table.loaded.info;
    Estimate estimate;
    TRY(estimate_backlog(&plan->manifest, &(Ledger){0}, NULL, true, NULL, &estimate, error));
    double cells = ((double)info->rows[SPLIT_TRAIN] + info->rows[SPLIT_TEST]) *
                   (info->schema.input_names.count + info->schema.target_names.count);
    for (int i = 0; i < info->remarks.count; i++)
        tell_user("note: %s", info->remarks.items[i]);
    puts(tuning->table.sweep_path.text);
    tell_user(
        "it has %s and needs %s of disk, most of which is freed at its end; give it to `ufmsweep run` or "
        "`submit`, with -o %s",
        format_count(plan->manifest.job_count, "job").text,
        format_bytes(estimate.disk + sizeof(float) * cells).text, folder);
    return STATUS_OK;
}

// It may be for another machine, so every trainer that is asked for counts.
static Status write_only(const Arguments *arguments, SweepOptions *options, Tuning *tuning, Error *error) {
    Placement placement;
    Plan plan = {0};
    Status status = place_trainers(&(Ranks){.size = 1}, options->trainers, &placement, error);
    if (status == STATUS_OK)
        status = open_table(arguments, options, tuning, error);
    if (status == STATUS_OK)
        status =
            tune_write_only(&tuning->table, tuning->limits, placement.count, &options->run, &plan, error);
    if (status == STATUS_OK)
        status = tell_of_dry_run(&plan, tuning, options->run.folder, error);
    plan_free(&plan);
    arena_free(&placement.arena);
    return status;
}

static Status tune(const Arguments *arguments, Tuning *tuning, Error *error) {
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    TRY(read_options(arguments, tuning, error));
    bool is_first_rank = ranks_launcher_rank() == 0;
    if (options.trainers.device == USE_ANY_DEVICE) { // no card has yet been measured to win
        options.trainers.device = USE_CPU;
        if (is_first_rank)
            mention_gpu();
    }
    if (tuning->is_dry_run)
        return is_first_rank ? write_only(arguments, &options, tuning, error) : STATUS_OK;
    TRY(launch_ranks(arguments, &options, coordinate, tuning, error));
    return options.run.folder ? print_answer(options.run.folder, tuning, error) : STATUS_OK;
}

static Status run(const Arguments *arguments, Error *error) {
    Tuning tuning = {.is_dry_run = false};
    Status status = tune(arguments, &tuning, error);
    arena_free(&tuning.summary.arena);
    search_table_close(&tuning.table);
    arena_free(&tuning.arena);
    return status;
}

static const Option OPTIONS[] = {
    {"--budget", "T", "the time to take: 30s, 15m or 2h; by default a minute", NULL},
    {"--effort", "N", "in its place, a fixed amount of work: about N seconds of one core", NULL},
    {"--score", "relative|mse", "each target's error over its variance, as by default, or their plain sum",
     NULL},
    {"--compare", NULL, "begin with the paper's questions: whiten or not, one network or several", NULL},
    {"--dry-run", NULL, "only write a sweep file for the budget and --workers, as for a cluster", NULL},
};

const Command TUNE_COMMAND = {
    "tune",
    "DATA --targets NAME,... [OPTION...]",
    "Find the best model for a table within a time budget.\n"
    "It leaves the model as DIR/model.safetensors. A larger budget goes on from a smaller one.",
    1,
    1,
    {OPTIONS, COUNT_OF(OPTIONS)},
    .shared = {&TUNE_TABLE_OPTIONS, &TABLE_OPTIONS, &SWEEP_OPTIONS},
    .on_all_ranks = true,
    .run = run};
