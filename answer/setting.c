#include "answer/setting.h"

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
    int order = settings_compare(&a->settings, &b->settings, SETTING_KEYS);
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

static Setting make_setting(const Study *study, const StudyJob *const *jobs, int count, Repeat *repeats) {
    Setting setting = {jobs[0]->settings, repeats, .jobs = jobs, .job_count = count};
    int of_first_seed = count_alike(jobs, count, KEY_BIT(KEY_SEED));
    for (int at = 0, alike; at < count; at += alike) {
        alike = count_alike(jobs + at, count - at, ALL_KEYS);
        Repeat repeat = sum_jobs(study, jobs + at, alike);
        repeat.is_copy = at >= of_first_seed && strcmp(jobs[at]->id, jobs[at % of_first_seed]->id) == 0;
        repeats[setting.repeat_count++] = repeat;
        setting.state_counts[repeat.state]++;
    }
    return setting;
}

Status setting_list_make(const Study *study, Arena *arena, SettingList *setting_list, Error *error) {
    const StudyJob **jobs = ARENA_NEW(arena, const StudyJob *, study->job_count);
    Repeat *repeats = ARENA_NEW(arena, Repeat, study->job_count);
    *setting_list = (SettingList){ARENA_NEW(arena, Setting, study->job_count), 0};
    if (!jobs || !repeats || !setting_list->items)
        return NO_MEMORY(error);
    for (int i = 0; i < study->job_count; i++)
        jobs[i] = &study->jobs[i];
    int count = sort_without_doubles(jobs, study->job_count);
    for (int at = 0, alike; at < count; at += alike) {
        alike = count_alike(jobs + at, count - at, SETTING_KEYS);
        setting_list->items[setting_list->count++] = make_setting(study, jobs + at, alike, repeats + at);
    }
    return STATUS_OK;
}

static int compare_with_setting(const void *settings, const void *setting) {
    return settings_compare(settings, &((const Setting *)setting)->values, SETTING_KEYS);
}

const Setting *setting_list_find_with(SettingList setting_list, const Setting *setting, Key key,
                                      double value) {
    Settings wanted = setting->values;
    if (wanted.of[key] == value)
        return NULL;
    wanted.of[key] = value;
    return bsearch(&wanted, setting_list.items, setting_list.count, sizeof(Setting), compare_with_setting);
}

const StudyJob *repeat_job(const Repeat *repeat, int target) {
    const StudyJob *job = repeat->jobs[MIN(target, repeat->job_count - 1)];
    return job->target == target || job->target == ALL_TARGETS ? job : NULL;
}

Spread setting_spread(const Setting *setting, Measure measure) {
    Spread spread = {0};
    for (int i = 0; i < setting->repeat_count; i++)
        spread_add(&spread, setting->repeats[i].measures[measure]);
    return spread;
}
