#include "answer/ranking.h"

#include "common/base/macros.h"

#include <math.h>
#include <stdlib.h>

// Welford's running mean and sum of squares.
typedef struct {
    int count;
    double mean, squares;
} Averager;

static void averager_add(Averager *averager, double value) {
    if (!isfinite(value))
        return;
    double step = value - averager->mean;
    averager->mean += step / ++averager->count;
    averager->squares += step * (value - averager->mean);
}

static Average averager_result(Averager averager) {
    return (Average){averager.count ? averager.mean : NAN,
                     averager.count > 1 ? sqrt(averager.squares / (averager.count - 1)) : NAN};
}

static double job_error(const StudyJob *job, int target, Measure measure) {
    if (!job || job->state > STATE_PRUNED)
        return NAN;
    if (job->target == target)
        return job->measures[measure] * settings_unscaling(&job->settings);
    bool is_known = measure < MEASURE_UFM && job->by_target[measure];
    return is_known ? job->by_target[measure][target] * settings_unscaling(&job->settings) : NAN;
}

// Such a job has no error only if none of its validation rows has the target.
static bool is_validated(const StudyJob *job, Measure measure) {
    return job && measure == MEASURE_VALIDATION && state_is_done(job->state) &&
           settings_hold_out(&job->settings);
}

double repeat_error(const Repeat *repeat, int target, Measure measure) {
    if (target != ALL_TARGETS)
        return job_error(repeat_job(repeat, target), target, measure);
    double sum = repeat->state > STATE_PRUNED ? NAN : 0;
    for (int i = 0; i < repeat->job_count; i++) {
        double error = job_error(repeat->jobs[i], repeat->jobs[i]->target, measure);
        sum += isnan(error) && is_validated(repeat->jobs[i], measure) ? 0 : error;
    }
    return sum;
}

static State repeat_state(const Repeat *repeat, int target) {
    if (target == ALL_TARGETS)
        return repeat->state;
    return repeat_job(repeat, target) ? repeat_job(repeat, target)->state : STATE_MISSING;
}

// A constant target counts for nothing, and so does one that none of the measured rows has.
double repeat_score(const Study *study, const Repeat *repeat, int target, Measure measure) {
    const Settings *settings = &repeat->jobs[0]->settings;
    double error = repeat_error(repeat, target, measure);
    if (isnan(error) && target != ALL_TARGETS && is_validated(repeat_job(repeat, target), measure))
        return 0;
    if (settings->of[KEY_SCORE] == SCORE_MSE || isnan(error))
        return error;
    const StudyDataset *dataset = study_dataset(study, settings);
    double sum = 0;
    for (int i = MAX(target, 0); i < (target == ALL_TARGETS ? dataset->n : target + 1); i++) {
        double share = repeat_error(repeat, i, measure) / study_target_variance(dataset, i);
        sum += isfinite(share) ? share : 0;
    }
    return sum / dataset->n;
}

static Completeness completeness_of(State worst, int done, double pruned_at) {
    if (worst > STATE_MISSING)
        return SETTING_BROKEN;
    if (pruned_at > 0 || worst == STATE_PRUNED)
        return SETTING_PRUNED;
    if (worst == STATE_MISSING)
        return done ? SETTING_UNFINISHED : SETTING_UNSTARTED;
    return SETTING_COMPLETE;
}

RatedSetting setting_rate(const Study *study, const Setting *setting, int target) {
    RatedSetting rated = {setting, .targets = study_dataset(study, &setting->values)->n};
    Averager errors[ERROR_MEASURES] = {0}, scores[SPLIT_COUNT] = {0};
    for (const Repeat *repeat = setting->repeats; repeat < setting->repeats + setting->repeat_count;
         repeat++) {
        if (repeat->is_copy)
            continue;
        State state = repeat_state(repeat, target);
        rated.repeats++;
        rated.done += state_is_done(state);
        rated.worst = MAX(rated.worst, state);
        for (int i = 0; state == STATE_PRUNED && i < repeat->job_count; i++)
            rated.pruned_at = fmax(rated.pruned_at, repeat->jobs[i]->epochs_run);
        for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
            averager_add(&errors[measure], repeat_error(repeat, target, measure));
        for (Split split = 0; split < SPLIT_COUNT; split++)
            averager_add(&scores[split], repeat_score(study, repeat, target, (Measure)split));
    }
    for (Split split = 0; split < SPLIT_COUNT; split++)
        rated.scores[split] = averager_result(scores[split]);
    for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
        rated.errors[measure] = averager_result(errors[measure]);
    rated.completeness = completeness_of(rated.worst, rated.done, rated.pruned_at);
    return rated;
}

bool settings_hold_out_alike(const Setting *a, const Setting *b) {
    return settings_compare(&a->values, &b->values, KEY_BIT(KEY_VALIDATION) | KEY_BIT(KEY_FOLDS)) == 0;
}

static bool whitens_one_output(const RatedSetting *rated) {
    const double *of = rated->setting->values.of;
    return of[KEY_PREPROCESSING] == PREPROCESSING_WHITEN &&
           (of[KEY_TASK] == TASK_SINGLE || rated->targets == 1);
}

// To whiten one output is to normalize it, so that name wins their tie. Other ties go to the earlier setting.
static int compare_rated(const void *left, const void *right, void *basis) {
    const RatedSetting *a = left, *b = right;
    double x = a->scores[*(Measure *)basis].mean, y = b->scores[*(Measure *)basis].mean;
    if (isnan(x) != isnan(y))
        return isnan(x) ? 1 : -1;
    if (a->completeness != b->completeness)
        return (int)a->completeness - (int)b->completeness;
    if (a->pruned_at != b->pruned_at)
        return a->pruned_at > b->pruned_at ? -1 : 1;
    if (x != y && !isnan(x))
        return x < y ? -1 : 1;
    if (a->mixed_keys != b->mixed_keys)
        return a->mixed_keys ? 1 : -1;
    if (whitens_one_output(a) != whitens_one_output(b))
        return whitens_one_output(a) ? 1 : -1;
    return (a->setting > b->setting) - (a->setting < b->setting);
}

// Its setting is NULL if no single-task setting is complete for that target.
static RatedSetting best_for_target(const Study *study, Field field, Measure basis, int target) {
    RatedSetting best = {.setting = NULL};
    for (int i = 0; i < field.count; i++) {
        if (field.items[i]->values.of[KEY_TASK] != TASK_SINGLE)
            continue;
        RatedSetting rated = setting_rate(study, field.items[i], target);
        if (rated.completeness == SETTING_COMPLETE && !isnan(rated.errors[basis].mean) &&
            (!best.setting || compare_rated(&rated, &best, &basis) < 0))
            best = rated;
    }
    return best;
}

// Parts with other repeats than the first's cannot be summed repeat by repeat.
static double joined_deviation(const RatedSetting *join, Measure measure) {
    Averager sums = {0};
    for (int i = 0; i < join->setting->repeat_count; i++) {
        double sum = 0;
        for (int target = 0; target < join->targets; target++) {
            const Setting *part = join->parts[target];
            if (part->repeat_count != join->setting->repeat_count ||
                !settings_hold_out_alike(part, join->setting))
                return NAN;
            sum += repeat_error(&part->repeats[i], target, measure);
        }
        averager_add(&sums, join->setting->repeats[i].is_copy ? NAN : sum);
    }
    return averager_result(sums).deviation;
}

// False if there is no join, or if it is one of the settings.
static bool join_targets(const Study *study, Field field, Measure basis, const Setting **parts,
                         RatedSetting *join) {
    *join = (RatedSetting){.parts = parts, .targets = study_dataset(study, &field.items[0]->values)->n};
    for (int target = 0; target < join->targets; target++) {
        RatedSetting best = best_for_target(study, field, basis, target);
        if (!best.setting)
            return false;
        parts[target] = best.setting;
        join->mixed_keys |= settings_differences(&parts[0]->values, &best.setting->values) & SETTING_KEYS;
        join->worst = MAX(join->worst, best.worst);
        join->repeats = join->done = target ? MIN(join->done, best.done) : best.done;
        for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
            join->errors[measure].mean += best.errors[measure].mean;
        for (Split split = 0; split < SPLIT_COUNT; split++)
            join->scores[split] = (Average){join->scores[split].mean + best.scores[split].mean, NAN};
    }
    join->setting = parts[0];
    for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
        join->errors[measure].deviation = joined_deviation(join, measure);
    return join->mixed_keys != 0;
}

bool field_has(Field field, const Setting *setting) {
    for (int i = 0; i < field.count; i++)
        if (field.items[i] == setting)
            return true;
    return false;
}

Measure field_basis(Field field) {
    static const Measure held_out[] = {MEASURE_VALIDATION, MEASURE_TEST};
    for (int choice = 0; choice < COUNT_OF(held_out); choice++)
        for (int i = 0; i < field.count; i++)
            for (int j = 0; j < field.items[i]->job_count; j++)
                if (isfinite(field.items[i]->jobs[j]->measures[held_out[choice]]))
                    return held_out[choice];
    return MEASURE_TRAIN;
}

Status ranking_make(const Study *study, Field field, Measure basis, Arena *arena, Ranking *ranking,
                    Error *error) {
    *ranking = (Ranking){field, basis, .count = field.count};
    if (field.count == 0)
        return STATUS_OK;
    RatedSetting *rated_list = ranking->rated_list = ARENA_NEW(arena, RatedSetting, field.count + 1);
    const Setting **parts =
        ARENA_NEW(arena, const Setting *, study_dataset(study, &field.items[0]->values)->n);
    if (!rated_list || !parts)
        return NO_MEMORY(error);
    for (int i = 0; i < field.count; i++)
        rated_list[i] = setting_rate(study, field.items[i], ALL_TARGETS);
    ranking->count += join_targets(study, field, basis, parts, &rated_list[field.count]);
    qsort_r(rated_list, ranking->count, sizeof *rated_list, compare_rated, &basis);
    if (rated_list->completeness <= SETTING_UNFINISHED && !isnan(rated_list->errors[basis].mean))
        ranking->winner = rated_list;
    return STATUS_OK;
}

int ranking_count(const Ranking *ranking, Completeness completeness) {
    int count = 0;
    for (int i = 0; i < ranking->count; i++)
        count += ranking->rated_list[i].completeness == completeness;
    return count;
}

Status rated_jobs(const RatedSetting *rated, int target, Arena *arena, JobList *jobs, Error *error) {
    int first = MAX(target, 0), end = target == ALL_TARGETS ? rated_networks(rated) : target + 1;
    *jobs = (JobList){.count = 0};
    for (target = first; target < end; target++) {
        const Setting *part = rated_part(rated, target);
        for (const Repeat *repeat = part->repeats; repeat < part->repeats + part->repeat_count; repeat++) {
            if (repeat->is_copy || !state_is_done(repeat_state(repeat, rated->parts ? target : ALL_TARGETS)))
                continue;
            if (!(jobs->items = (const StudyJob **)arena_grow(arena, (void *)jobs->items, jobs->count,
                                                              sizeof(const StudyJob *))))
                return NO_MEMORY(error);
            jobs->items[jobs->count++] = repeat_job(repeat, target);
        }
    }
    return STATUS_OK;
}
