// A setting is one way of training: a value for every key but the seed and the fold. Those are the only
// things that the report ever averages over, and this is the only place that groups jobs to that end.
#ifndef UFM_ANSWER_SETTING_H
#define UFM_ANSWER_SETTING_H

#include "answer/study.h"

#define SETTING_KEYS (ALL_KEYS & ~REPEAT_KEYS)

// One seed and fold of a setting: a multi-task job, or the sum of a single-task job for each target.
typedef struct {
    const StudyJob *const *jobs; // by target
    int job_count;
    State state;
    double measures[MEASURE_COUNT]; // NaN where there is none
    bool is_copy; // of the first seed's: with `init` and no shuffling, all seeds are one job
} Repeat;

typedef struct {
    Settings values;
    const Repeat *repeats; // by seed, and then by fold
    int repeat_count, state_counts[STATE_COUNT];
    const StudyJob *const *jobs;
    int job_count;
} Setting;

typedef struct {
    Setting *items; // in the order of their settings
    int count;
} SettingList;

// A zeroed Spread is empty. Values that are not finite are not counted.
typedef struct {
    int count;
    double sum, least, most;
} Spread;

void spread_add(Spread *spread, double value);
double spread_mean(Spread spread); // NaN if it is empty

Status setting_list_make(const Study *study, Arena *arena, SettingList *setting_list, Error *error);

// The setting that differs from `setting` in that value alone, or NULL.
const Setting *setting_list_find_with(SettingList setting_list, const Setting *setting, Key key,
                                      double value);

// The job that predicts a target, or NULL if the results lack it.
const StudyJob *repeat_job(const Repeat *repeat, int target);

Spread setting_spread(const Setting *setting, Measure measure);

#endif
