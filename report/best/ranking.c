#include "report/best/ranking.h"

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
    bool is_known = measure != MEASURE_UFM && job->by_target[measure];
    return is_known ? job->by_target[measure][target] * settings_unscaling(&job->settings) : NAN;
}

double repeat_error(const Repeat *repeat, int target, Measure measure) {
    if (target != ALL_TARGETS)
        return job_error(repeat_job(repeat, target), target, measure);
    double sum = repeat->state > STATE_PRUNED ? NAN : 0;
    for (int i = 0; i < repeat->job_count; i++)
        sum += job_error(repeat->jobs[i], repeat->jobs[i]->target, measure);
    return sum;
}

static State repeat_state(const Repeat *repeat, int target) {
    if (target == ALL_TARGETS)
        return repeat->state;
    return repeat_job(repeat, target) ? repeat_job(repeat, target)->state : STATE_MISSING;
}

static Completeness completeness_of(State worst, int done, double pruned_at) {
    if (worst > STATE_MISSING)
        return ENTRANT_BROKEN;
    if (pruned_at > 0 || worst == STATE_PRUNED)
        return ENTRANT_PRUNED;
    if (worst == STATE_MISSING)
        return done ? ENTRANT_UNFINISHED : ENTRANT_UNSTARTED;
    return ENTRANT_COMPLETE;
}

Entrant variant_entrant(const Study *study, const Variant *variant, int target) {
    Entrant entrant = {variant, .targets = study_dataset(study, &variant->settings)->n};
    Averager errors[ERROR_MEASURES] = {0};
    for (const Repeat *repeat = variant->repeats; repeat < variant->repeats + variant->repeat_count;
         repeat++) {
        if (repeat->is_copy)
            continue;
        State state = repeat_state(repeat, target);
        entrant.repeats++;
        entrant.done += state_is_done(state);
        entrant.worst = MAX(entrant.worst, state);
        for (int i = 0; state == STATE_PRUNED && i < repeat->job_count; i++)
            entrant.pruned_at = fmax(entrant.pruned_at, repeat->jobs[i]->epochs_run);
        for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
            averager_add(&errors[measure], repeat_error(repeat, target, measure));
    }
    for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
        entrant.errors[measure] = averager_result(errors[measure]);
    entrant.completeness = completeness_of(entrant.worst, entrant.done, entrant.pruned_at);
    return entrant;
}

bool variants_hold_out_alike(const Variant *a, const Variant *b) {
    return settings_compare(&a->settings, &b->settings, KEY_BIT(KEY_VALIDATION) | KEY_BIT(KEY_FOLDS)) == 0;
}

static bool whitens_one_output(const Entrant *entrant) {
    const double *of = entrant->variant->settings.of;
    return of[KEY_PREPROCESSING] == PREPROCESSING_WHITEN &&
           (of[KEY_TASK] == TASK_SINGLE || entrant->targets == 1);
}

// To whiten one output is to normalize it, so that name wins their tie. Other ties go to the earlier variant.
static int compare_entrants(const void *left, const void *right, void *basis) {
    const Entrant *a = left, *b = right;
    double x = a->errors[*(Measure *)basis].mean, y = b->errors[*(Measure *)basis].mean;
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
    return (a->variant > b->variant) - (a->variant < b->variant);
}

// Its variant is NULL if no single-task variant is complete for that target.
static Entrant best_for_target(const Study *study, Field field, Measure basis, int target) {
    Entrant best = {.variant = NULL};
    for (int i = 0; i < field.count; i++) {
        if (field.items[i]->settings.of[KEY_TASK] != TASK_SINGLE)
            continue;
        Entrant entrant = variant_entrant(study, field.items[i], target);
        if (entrant.completeness == ENTRANT_COMPLETE && !isnan(entrant.errors[basis].mean) &&
            (!best.variant || compare_entrants(&entrant, &best, &basis) < 0))
            best = entrant;
    }
    return best;
}

// Parts with other repeats than the first's cannot be summed repeat by repeat.
static double joined_deviation(const Entrant *join, Measure measure) {
    Averager sums = {0};
    for (int i = 0; i < join->variant->repeat_count; i++) {
        double sum = 0;
        for (int target = 0; target < join->targets; target++) {
            const Variant *part = join->parts[target];
            if (part->repeat_count != join->variant->repeat_count ||
                !variants_hold_out_alike(part, join->variant))
                return NAN;
            sum += repeat_error(&part->repeats[i], target, measure);
        }
        averager_add(&sums, join->variant->repeats[i].is_copy ? NAN : sum);
    }
    return averager_result(sums).deviation;
}

// False if there is no join, or if it is one of the variants.
static bool join_targets(const Study *study, Field field, Measure basis, const Variant **parts,
                         Entrant *join) {
    *join = (Entrant){.parts = parts, .targets = study_dataset(study, &field.items[0]->settings)->n};
    for (int target = 0; target < join->targets; target++) {
        Entrant best = best_for_target(study, field, basis, target);
        if (!best.variant)
            return false;
        parts[target] = best.variant;
        join->mixed_keys |= settings_differences(&parts[0]->settings, &best.variant->settings) & VARIANT_KEYS;
        join->worst = MAX(join->worst, best.worst);
        join->repeats = join->done = target ? MIN(join->done, best.done) : best.done;
        for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
            join->errors[measure].mean += best.errors[measure].mean;
    }
    join->variant = parts[0];
    for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
        join->errors[measure].deviation = joined_deviation(join, measure);
    return join->mixed_keys != 0;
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
    Entrant *entrants = ranking->entrants = ARENA_NEW(arena, Entrant, field.count + 1);
    const Variant **parts =
        ARENA_NEW(arena, const Variant *, study_dataset(study, &field.items[0]->settings)->n);
    if (!entrants || !parts)
        return NO_MEMORY(error);
    for (int i = 0; i < field.count; i++)
        entrants[i] = variant_entrant(study, field.items[i], ALL_TARGETS);
    ranking->count += join_targets(study, field, basis, parts, &entrants[field.count]);
    qsort_r(entrants, ranking->count, sizeof *entrants, compare_entrants, &basis);
    if (entrants->completeness <= ENTRANT_UNFINISHED && !isnan(entrants->errors[basis].mean))
        ranking->winner = entrants;
    return STATUS_OK;
}

int ranking_count(const Ranking *ranking, Completeness completeness) {
    int count = 0;
    for (int i = 0; i < ranking->count; i++)
        count += ranking->entrants[i].completeness == completeness;
    return count;
}

Status entrant_jobs(const Entrant *entrant, int target, Arena *arena, JobList *jobs, Error *error) {
    int first = MAX(target, 0), end = target == ALL_TARGETS ? entrant_networks(entrant) : target + 1;
    *jobs = (JobList){.count = 0};
    for (target = first; target < end; target++) {
        const Variant *part = entrant_part(entrant, target);
        for (const Repeat *repeat = part->repeats; repeat < part->repeats + part->repeat_count; repeat++) {
            if (repeat->is_copy ||
                !state_is_done(repeat_state(repeat, entrant->parts ? target : ALL_TARGETS)))
                continue;
            if (!(jobs->items = (const StudyJob **)arena_grow(arena, (void *)jobs->items, jobs->count,
                                                              sizeof(const StudyJob *))))
                return NO_MEMORY(error);
            jobs->items[jobs->count++] = repeat_job(repeat, target);
        }
    }
    return STATUS_OK;
}
