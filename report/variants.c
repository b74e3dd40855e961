#include "report/variants.h"

#include "common/base/macros.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void spread_add(Spread *spread, double value) {
    if (!isfinite(value))
        return;
    spread->least = spread->count ? fmin(spread->least, value) : value;
    spread->most = spread->count ? fmax(spread->most, value) : value;
    spread->sum += value;
    spread->count++;
}

double spread_mean(Spread spread) {
    return spread.count ? spread.sum / spread.count : NAN;
}

static int compare_jobs(const void *left, const void *right) {
    const StudyJob *a = *(const StudyJob *const *)left, *b = *(const StudyJob *const *)right;
    int order = settings_compare(&a->settings, &b->settings, VARIANT_KEYS);
    if (order == 0)
        order = settings_compare(&a->settings, &b->settings, REPEAT_KEYS);
    return order ? order : a->target - b->target;
}

// Rows that differ only in a setting without effect are one job.
static int sort_without_doubles(const StudyJob **jobs, int count) {
    qsort(jobs, count, sizeof(const StudyJob *), compare_jobs);
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (kept == 0 || compare_jobs(&jobs[kept - 1], &jobs[i]) != 0)
            jobs[kept++] = jobs[i];
    return kept;
}

static int count_alike(const StudyJob *const *jobs, int count, KeySet keys) {
    int alike = 1;
    while (alike < count && settings_compare(&jobs[0]->settings, &jobs[alike]->settings, keys) == 0)
        alike++;
    return alike;
}

static Repeat sum_jobs(const Study *study, const StudyJob *const *jobs, int count) {
    const Settings *settings = &jobs[0]->settings;
    bool single = settings->of[KEY_TASK] == TASK_SINGLE;
    bool complete = !single || count == study_dataset(study, settings)->n;
    Repeat repeat = {jobs, count, complete ? STATE_CONVERGED : STATE_MISSING, .measures = {0}};
    for (int i = 0; i < count; i++)
        repeat.state = MAX(repeat.state, jobs[i]->state);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        bool known = measure == MEASURE_UFM ? complete : state_is_done(repeat.state);
        bool adds_up = !single || measure < ERROR_MEASURES;
        for (int i = 0; i < count; i++)
            repeat.measures[measure] += known && adds_up ? jobs[i]->measures[measure] : NAN;
    }
    return repeat;
}

static Variant make_variant(const Study *study, const StudyJob *const *jobs, int count, Repeat *repeats) {
    Variant variant = {jobs[0]->settings, repeats, .jobs = jobs, .job_count = count};
    int of_first_seed = count_alike(jobs, count, KEY_BIT(KEY_SEED));
    for (int at = 0, alike; at < count; at += alike) {
        alike = count_alike(jobs + at, count - at, ALL_KEYS);
        Repeat repeat = sum_jobs(study, jobs + at, alike);
        repeat.is_copy = at >= of_first_seed && strcmp(jobs[at]->id, jobs[at % of_first_seed]->id) == 0;
        repeats[variant.repeat_count++] = repeat;
        variant.state_counts[repeat.state]++;
    }
    return variant;
}

Status variants_group(const Study *study, Arena *arena, Variants *variants, Error *error) {
    const StudyJob **jobs = ARENA_NEW(arena, const StudyJob *, study->job_count);
    Repeat *repeats = ARENA_NEW(arena, Repeat, study->job_count);
    *variants = (Variants){ARENA_NEW(arena, Variant, study->job_count), 0};
    if (!jobs || !repeats || !variants->items)
        return NO_MEMORY(error);
    for (int i = 0; i < study->job_count; i++)
        jobs[i] = &study->jobs[i];
    int count = sort_without_doubles(jobs, study->job_count);
    for (int at = 0, alike; at < count; at += alike) {
        alike = count_alike(jobs + at, count - at, VARIANT_KEYS);
        variants->items[variants->count++] = make_variant(study, jobs + at, alike, repeats + at);
    }
    return STATUS_OK;
}

static int compare_with_variant(const void *settings, const void *variant) {
    return settings_compare(settings, &((const Variant *)variant)->settings, VARIANT_KEYS);
}

const Variant *variants_find_with(Variants variants, const Variant *variant, Key key, double value) {
    Settings wanted = variant->settings;
    if (wanted.of[key] == value)
        return NULL;
    wanted.of[key] = value;
    return bsearch(&wanted, variants.items, variants.count, sizeof(Variant), compare_with_variant);
}

const StudyJob *repeat_job(const Repeat *repeat, int target) {
    const StudyJob *job = repeat->jobs[MIN(target, repeat->job_count - 1)];
    return job->target == target || job->target == ALL_TARGETS ? job : NULL;
}

Spread variant_spread(const Variant *variant, Measure measure) {
    Spread spread = {0};
    for (int i = 0; i < variant->repeat_count; i++)
        spread_add(&spread, variant->repeats[i].measures[measure]);
    return spread;
}
