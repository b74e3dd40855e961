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
        order = settings_compare(&a->settings, &b->settings, KEY_BIT(KEY_SEED));
    return order ? order : a->target - b->target;
}

// Rows that differ only in a setting without effect are one job.
static int sort_without_repeats(const StudyJob **jobs, int count) {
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

static SeedSample sum_jobs(const Study *study, const StudyJob *const *jobs, int count) {
    const Settings *settings = &jobs[0]->settings;
    bool single = settings->of[KEY_TASK] == TASK_SINGLE;
    bool complete = !single || count == study_dataset(study, settings)->n;
    SeedSample sample = {settings->of[KEY_SEED], complete ? STATE_CONVERGED : STATE_MISSING, .measures = {0}};
    for (int i = 0; i < count; i++)
        sample.state = MAX(sample.state, jobs[i]->state);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        bool known = measure == MEASURE_UFM ? complete : state_is_done(sample.state);
        bool adds_up = !single || measure < MEASURE_NRC1;
        for (int i = 0; i < count; i++)
            sample.measures[measure] += known && adds_up ? jobs[i]->measures[measure] : NAN;
    }
    return sample;
}

static Variant make_variant(const Study *study, const StudyJob *const *jobs, int count, SeedSample *samples) {
    Variant variant = {jobs[0]->settings, samples, .jobs = jobs, .job_count = count};
    for (int at = 0, alike; at < count; at += alike) {
        alike = count_alike(jobs + at, count - at, ALL_KEYS);
        SeedSample sample = sum_jobs(study, jobs + at, alike);
        sample.is_repeat = at > 0 && strcmp(jobs[at]->id, jobs[0]->id) == 0;
        samples[variant.sample_count++] = sample;
        variant.state_counts[sample.state]++;
    }
    return variant;
}

Status variants_group(const Study *study, Arena *arena, Variants *variants, Error *error) {
    const StudyJob **jobs = ARENA_NEW(arena, const StudyJob *, study->job_count);
    SeedSample *samples = ARENA_NEW(arena, SeedSample, study->job_count);
    *variants = (Variants){ARENA_NEW(arena, Variant, study->job_count), 0};
    if (!jobs || !samples || !variants->items)
        return NO_MEMORY(error);
    for (int i = 0; i < study->job_count; i++)
        jobs[i] = &study->jobs[i];
    int count = sort_without_repeats(jobs, study->job_count);
    for (int at = 0, alike; at < count; at += alike) {
        alike = count_alike(jobs + at, count - at, VARIANT_KEYS);
        variants->items[variants->count++] = make_variant(study, jobs + at, alike, samples + at);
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

Spread variant_spread(const Variant *variant, Measure measure) {
    Spread spread = {0};
    for (int i = 0; i < variant->sample_count; i++)
        spread_add(&spread, variant->samples[i].measures[measure]);
    return spread;
}
