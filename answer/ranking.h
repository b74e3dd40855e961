// Ranks the ways to predict a dataset's targets. Every error here is in the units of the data file.
#ifndef UFM_ANSWER_RANKING_H
#define UFM_ANSWER_RANKING_H

#include "answer/setting.h"

// From best to worst. A setting is ranked by its error only among those that are as complete.
typedef enum {
    SETTING_COMPLETE,
    SETTING_UNFINISHED, // some repeats are done, and the others are missing
    SETTING_PRUNED,
    SETTING_BROKEN, // a job diverged or failed
    SETTING_UNSTARTED,
} Completeness;

// Over repeats. The deviation is the sample's, and NaN for fewer than two.
typedef struct {
    double mean, deviation;
} Average;

// A setting with its errors, or single-task networks joined from several settings.
typedef struct {
    const Setting *setting;      // if joined, the first target's
    const Setting *const *parts; // if joined, one for each target; else NULL
    int targets;
    KeySet mixed_keys; // in which the parts differ
    Completeness completeness;
    State worst;
    int repeats, done;
    double pruned_at; // an epoch, or 0
    Average errors[ERROR_MEASURES];
    Average scores[SPLIT_COUNT]; // what it is ranked by: those errors, or their share of the variance
} RatedSetting;

// Some settings of one dataset.
typedef struct {
    const Setting **items;
    int count;
} Field;

typedef struct {
    Field field;
    Measure basis;            // validation error; without any, test error; without that too, training error
    RatedSetting *rated_list; // the best first
    int count;
    // The first, if it is complete or, while none is, unfinished. Else NULL.
    const RatedSetting *winner;
} Ranking;

bool field_has(Field field, const Setting *setting);
Measure field_basis(Field field);
Status ranking_make(const Study *study, Field field, Measure basis, Arena *arena, Ranking *ranking,
                    Error *error);

int ranking_count(const Ranking *ranking, Completeness completeness);

static inline int ranking_unfinished(const Ranking *ranking) {
    return ranking_count(ranking, SETTING_UNFINISHED) + ranking_count(ranking, SETTING_UNSTARTED);
}

static inline const Setting *rated_part(const RatedSetting *rated, int target) {
    return rated->parts ? rated->parts[target] : rated->setting;
}

// In one repeat: one, or one for each target.
static inline int rated_networks(const RatedSetting *rated) {
    return rated->setting->values.of[KEY_TASK] == TASK_SINGLE ? rated->targets : 1;
}

// Whether its parts have different numbers or names for the key.
static inline bool rated_mixes(const RatedSetting *rated, Key key) {
    bool follows = key == KEY_FEATURE_DECAY && rated->setting->values.of[key] == FOLLOWS_WEIGHT_DECAY;
    return rated->mixed_keys & (KEY_BIT(key) | (follows ? KEY_BIT(KEY_WEIGHT_DECAY) : 0));
}

// For one target alone, or for ALL_TARGETS.
RatedSetting setting_rate(const Study *study, const Setting *setting, int target);

// Of a job that is done or pruned, for one target or ALL_TARGETS; else NaN.
double repeat_error(const Repeat *repeat, int target, Measure measure);

// The same by the sweep's `score`. Those of the targets add up to that of ALL_TARGETS.
double repeat_score(const Study *study, const Repeat *repeat, int target, Measure measure);

// The done jobs of the setting that predict a target, or ALL_TARGETS. Each is there once.
typedef struct {
    const StudyJob **items;
    int count;
} JobList;

Status rated_jobs(const RatedSetting *rated, int target, Arena *arena, JobList *jobs, Error *error);

// Whether two settings validate on the same rows.
bool settings_hold_out_alike(const Setting *a, const Setting *b);

#endif
