// The sequence of settings follows from the table and the results alone. The folder's sweep is always a
// beginning of it, and the clock decides only how long a beginning. Settings that the journal has already are
// passed over at no cost, which is all that resuming takes.
#include "tune/tuner.h"

#include "answer/keeping.h"
#include "common/base/clock.h"
#include "common/base/macros.h"
#include "tune/logarithms.h"
#include "tune/rounds.h"
#include "tune/sweep_file.h"

#include <math.h>
#include <string.h>

// Of the budget. From the first, no setting is begun that is not expected to end in time. At the second, one
// that has been begun is given up.
static const double NEARLY_SPENT = 0.88, OVERSPENT = 1.04;

// Interim models take no more than this share of the time.
static const double SHARE_FOR_MODELS = 0.01;

typedef struct {
    SearchTable *table;
    TuneLimits limits;
    RunOptions options;
    TuneSummary *summary;
    Run run;
    Plan plan;
    Rounds rounds;
    int finished;                       // the settings before this one
    int64_t spent;                      // their cost, and that of trying logarithms
    double earlier_seconds;             // of runs before this one
    double timed_seconds, timed_effort; // of the recent training, for its pace
    double stored_at, answering_seconds;
    bool has_trained;
} Tuner;

static double seconds_spent(const Tuner *tuner) {
    return tuner->earlier_seconds + clock_now() - tuner->options.started_at;
}

static JobSource source_of(const Tuner *tuner) {
    return (JobSource){&tuner->plan.manifest, &tuner->run.held.journal};
}

// Makes the first `count` settings the folder's sweep.
static Status adopt_settings(Tuner *tuner, int count, Error *error) {
    plan_free(&tuner->plan);
    TRY(search_table_plan(tuner->table, tuner->rounds.settings, 0, count, &tuner->plan, error));
    const char *text = tuner->plan.manifest.text;
    TRY(run_adopt(&tuner->run, &tuner->plan, error));
    tuner->options.earlier = (EarlierWork){.reuse = tuner->options.earlier.reuse}; // the others are done once
    return tuned_sweep_write(tuner->options.folder, tuner->table->request, seconds_spent(tuner),
                             (Reader){text, strlen(text), false}, error);
}

static Status train(Tuner *tuner, double give_up_at, Error *error) {
    if (ledger_tally(&tuner->run.held.journal.ledger, &tuner->plan.manifest).by_status[JOB_PENDING] > 0) {
        if (!tuner->has_trained)
            run_tell_of_places(&tuner->run);
        tuner->has_trained = true;
        TRY(tuned_sweep_outdate_report(tuner->options.folder, error));
    }
    return run_train(&tuner->run, &tuner->plan.manifest, give_up_at, error);
}

static bool was_interrupted(const Tuner *tuner) {
    return tuner->run.result.stopped_early && !tuner->run.result.out_of_budget;
}

static Status result_of(const Tuner *tuner, int position, SettingResult *result, Error *error) {
    return search_table_result(tuner->table, tuner->rounds.settings, position,
                               &tuner->run.held.journal.ledger, result, error);
}

static Status try_first_setting(Tuner *tuner, const bool *logarithms, SettingResult *result, Error *error) {
    TRY(search_table_set_logarithms(tuner->table, logarithms, error));
    TRY(result_of(tuner, 0, result, error));
    if (result->is_finished || was_interrupted(tuner))
        return STATUS_OK;
    TRY(adopt_settings(tuner, 1, error));
    TRY(train(tuner, INFINITY, error));
    return result_of(tuner, 0, result, error);
}

static bool has_logarithms(const Schema *schema) {
    for (int i = 0; i < schema->target_names.count; i++)
        if (schema->targets[i].is_logarithmic)
            return true;
    return false;
}

// Each candidate is tried on a sweep of its own. Where all go one way, that sweep is the first round too.
static Status choose_logarithms(Tuner *tuner, Error *error) {
    SearchTable *table = tuner->table;
    if (table->spec.log_targets.count > 0 || has_logarithms(&table->loaded.info.schema))
        return STATUS_OK;
    int targets = table->loaded.samples.target_count, candidates = 0;
    double decades[MAX_TARGETS];
    bool none[MAX_TARGETS] = {false}, chosen[MAX_TARGETS] = {false};
    for (int i = 0; i < targets; i++) {
        decades[i] = target_decades(&table->loaded, i);
        candidates += chosen[i] = logarithm_is_worth_trying(decades[i]);
    }
    if (candidates == 0)
        return STATUS_OK;
    SettingResult plain, logarithmic;
    TRY(try_first_setting(tuner, none, &plain, error));
    TRY(try_first_setting(tuner, chosen, &logarithmic, error));
    for (int i = 0; i < targets; i++)
        chosen[i] &= isfinite(logarithmic.score) &&
                     logarithm_serves_better(decades[i], plain.errors[i], logarithmic.errors[i]);
    tuner->spent += tuner->rounds.settings[0].cost;
    return search_table_set_logarithms(table, chosen, error);
}

static Status pass_finished_settings(Tuner *tuner, Error *error) {
    for (; tuner->finished < tuner->rounds.count; tuner->finished++) {
        SettingResult result;
        TRY(result_of(tuner, tuner->finished, &result, error));
        if (!result.is_finished)
            break;
        tuner->rounds.settings[tuner->finished].score = result.score;
        tuner->rounds.settings[tuner->finished].relative_error = result.relative_error;
        tuner->spent += tuner->rounds.settings[tuner->finished].cost;
    }
    return STATUS_OK;
}

// What it takes after the last setting to make the model and to test it.
static double closing_seconds(const Tuner *tuner) {
    return 2 * tuner->answering_seconds + 0.02 * tuner->limits.budget;
}

static int count_within_effort(const Tuner *tuner, double effort) {
    int count = 0;
    for (int64_t cost = 0; tuner->finished + count < tuner->rounds.count; count++) {
        cost += tuner->rounds.settings[tuner->finished + count].cost;
        if ((double)cost > effort * HUNDREDTHS + 1e-6)
            break;
    }
    return count;
}

// Half of the time that is left, so that a pace which wavers is measured again before it runs out.
static int count_next_settings(const Tuner *tuner) {
    if (tuner->finished == 0)
        return 1;
    if (isinf(tuner->limits.budget))
        return count_within_effort(tuner, tuner->limits.effort - (double)tuner->spent / HUNDREDTHS);
    double budget = tuner->limits.budget, due = seconds_spent(tuner) + closing_seconds(tuner);
    double affordable = (budget - due) * tuner->timed_effort / tuner->timed_seconds;
    bool is_complete_already =
        !tuner->has_trained && tuner->earlier_seconds >= NEARLY_SPENT * budget - closing_seconds(tuner);
    if (is_complete_already || (due >= NEARLY_SPENT * budget && count_within_effort(tuner, affordable) == 0))
        return 0;
    return MAX(count_within_effort(tuner, affordable / 2), 1);
}

static Status train_next_settings(Tuner *tuner, int count, Error *error) {
    double start = clock_now(), left = OVERSPENT * tuner->limits.budget - seconds_spent(tuner);
    bool has_deadline = tuner->finished > 0 && isfinite(left);
    int64_t spent_before = tuner->spent;
    TRY(adopt_settings(tuner, tuner->finished + count, error));
    TRY(train(tuner, has_deadline ? start + left - closing_seconds(tuner) : INFINITY, error));
    TRY(pass_finished_settings(tuner, error));
    tuner->timed_seconds = tuner->timed_seconds / 2 + clock_now() - start;
    tuner->timed_effort = tuner->timed_effort / 2 + (double)(tuner->spent - spent_before) / HUNDREDTHS;
    return STATUS_OK;
}

static Status fit_ridge_once(Tuner *tuner, Error *error) {
    TuneSummary *summary = tuner->summary;
    if (summary->ridge)
        return STATUS_OK;
    Ridge *ridge = ARENA_NEW(&summary->arena, Ridge, 1);
    if (!ridge)
        return NO_MEMORY(error);
    const LoadedDataset *loaded = &tuner->table->loaded;
    TRY(ridge_fit(&loaded->info, &loaded->samples, &summary->arena, ridge, error));
    summary->ridge = ridge;
    tuner->table->tuned.far_inputs_matter = ridge->scaling == INPUT_SCALING_BOUNDED;
    return STATUS_OK;
}

static Status store_model(Tuner *tuner, bool is_interim, Error *error) {
    TRY(fit_ridge_once(tuner, error));
    double start = clock_now();
    Keeping keeping = {tuner->summary->ridge, is_interim, .keeps_losers = tuner->options.save_models};
    TRY(answer_keep(&tuner->plan.manifest, &tuner->run.held.journal, keeping, error));
    held_folder_tidy(&tuner->run.held);
    tuner->stored_at = clock_now();
    tuner->answering_seconds = tuner->stored_at - start;
    return STATUS_OK;
}

// A line each time that the time has doubled.
static void tell_of_progress(const Tuner *tuner, double seconds_before) {
    double seconds = clock_now() - tuner->options.started_at;
    if (seconds < 4 || floor(log2(seconds)) == floor(log2(seconds_before)))
        return;
    tell_user("after %s: %s; the lowest %s is %.4g", format_duration(seconds).text,
              format_count(tuner->finished, "setting").text,
              tuner->table->tuned.score == SCORE_RELATIVE ? "validation error over the variance"
                                                          : "validation MSE",
              rounds_best_score(&tuner->rounds, tuner->finished));
}

static Status search(Tuner *tuner, Error *error) {
    TRY(rounds_add_next(&tuner->rounds, error));
    TRY(choose_logarithms(tuner, error));
    while (!tuner->run.result.stopped_early) {
        TRY(pass_finished_settings(tuner, error));
        if (tuner->finished == tuner->rounds.count) {
            TRY(fit_ridge_once(tuner, error));
            TRY(rounds_add_next(&tuner->rounds, error));
            if ((tuner->summary->has_stopped_helping = tuner->finished == tuner->rounds.count))
                break;
            continue;
        }
        int count = count_next_settings(tuner), listed = tuner->finished + count;
        if (count == 0)
            break;
        double seconds_before = clock_now() - tuner->options.started_at;
        TRY(train_next_settings(tuner, count, error));
        tell_of_progress(tuner, seconds_before);
        bool goes_on =
            tuner->finished == listed && (listed == tuner->rounds.count || count_next_settings(tuner) > 0);
        if (goes_on && (clock_now() - tuner->stored_at) * SHARE_FOR_MODELS > tuner->answering_seconds)
            TRY(store_model(tuner, true, error));
    }
    return STATUS_OK;
}

// Settings that were begun and given up leave the sweep, and their checkpoints wait for a larger budget.
static Status conclude(Tuner *tuner, Error *error) {
    bool is_current;
    TRY(adopt_settings(tuner, tuner->finished, error));
    TRY(answer_is_stored(source_of(tuner), &is_current, error));
    if (!is_current || tuner->options.keep_state)
        TRY(answer_renew_lost_states(&tuner->plan.manifest, &tuner->run.held.journal, error));
    TRY(train(tuner, INFINITY, error));
    if (tuner->run.result.stopped_early)
        return STATUS_OK;
    if (!is_current)
        TRY(store_model(tuner, false, error));
    TuneSummary *summary = tuner->summary;
    summary->settings = tuner->finished;
    summary->rounds = tuner->rounds.settings[tuner->finished - 1].round + 1;
    summary->effort = (double)tuner->spent / HUNDREDTHS;
    summary->seconds = tuner->has_trained ? seconds_spent(tuner) : tuner->earlier_seconds;
    const char *text = tuner->plan.manifest.text;
    return tuned_sweep_write(tuner->options.folder, tuner->table->request, summary->seconds,
                             (Reader){text, strlen(text), false}, error);
}

static Status run_in_held_folder(Tuner *tuner, Error *error) {
    TRY(tuned_sweep_take_over(tuner->options.folder, tuner->table->request, &tuner->earlier_seconds, error));
    Status status = search(tuner, error);
    if (status == STATUS_OK && !was_interrupted(tuner))
        status = conclude(tuner, error);
    return tuner->plan.manifest.job_count > 0 ? run_finish(&tuner->run, &tuner->plan.manifest, status, error)
                                              : status;
}

// A request that the planner refuses, as for a mistaken --set, is to leave no folder behind.
static Status check_request(const SearchTable *table, Error *error) {
    Rounds rounds = {.table = &table->tuned};
    Plan plan = {0};
    Status status = rounds_add_next(&rounds, error);
    if (status == STATUS_OK)
        status = search_table_plan(table, rounds.settings, 0, 1, &plan, error);
    plan_free(&plan);
    rounds_free(&rounds);
    return status;
}

Status tune_run(SearchTable *table, TuneLimits limits, const RunOptions *options, RunHosts *hosts,
                TuneSummary *summary, Error *error) {
    // Until it is measured, the pace is taken for slow.
    Tuner tuner = {table,
                   limits,
                   *options,
                   summary,
                   .rounds = {.table = &table->tuned, .compare = limits.compare},
                   .timed_seconds = 0.03,
                   .timed_effort = 0.01};
    tuner.options.is_search = true;
    TRY(check_request(table, error));
    Status status = run_open(&tuner.options, hosts, &tuner.run, error);
    if (status == STATUS_OK)
        status = run_in_held_folder(&tuner, error);
    run_close(&tuner.run);
    plan_free(&tuner.plan);
    rounds_free(&tuner.rounds);
    return status;
}
