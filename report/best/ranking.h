// Ranks the ways to predict a dataset's targets. Every error here is in the units of the data file.
#ifndef UFM_REPORT_BEST_RANKING_H
#define UFM_REPORT_BEST_RANKING_H

#include "report/variants.h"

// From best to worst. An entrant is ranked by its error only among those that are as complete.
typedef enum {
    ENTRANT_COMPLETE,
    ENTRANT_UNFINISHED, // some repeats are done, and the others are missing
    ENTRANT_PRUNED,
    ENTRANT_BROKEN, // a job diverged or failed
    ENTRANT_UNSTARTED,
} Completeness;

// Over repeats. The deviation is the sample's, and NaN for fewer than two.
typedef struct {
    double mean, deviation;
} Average;

// A variant, or single-task networks joined from several variants.
typedef struct {
    const Variant *variant;      // if joined, the first target's
    const Variant *const *parts; // if joined, one for each target; else NULL
    int targets;
    KeySet mixed_keys; // in which the parts differ
    Completeness completeness;
    State worst;
    int repeats, done;
    double pruned_at; // an epoch, or 0
    Average errors[ERROR_MEASURES];
} Entrant;

// Some variants of one dataset.
typedef struct {
    const Variant **items;
    int count;
} Field;

typedef struct {
    Field field;
    Measure basis;     // validation error; without any, test error; without that too, training error
    Entrant *entrants; // the best first
    int count;
    // The first, if it is complete or, while none is, unfinished. Else NULL.
    const Entrant *winner;
} Ranking;

Measure field_basis(Field field);
Status ranking_make(const Study *study, Field field, Measure basis, Arena *arena, Ranking *ranking,
                    Error *error);

int ranking_count(const Ranking *ranking, Completeness completeness);

static inline int ranking_unfinished(const Ranking *ranking) {
    return ranking_count(ranking, ENTRANT_UNFINISHED) + ranking_count(ranking, ENTRANT_UNSTARTED);
}

static inline const Variant *entrant_part(const Entrant *entrant, int target) {
    return entrant->parts ? entrant->parts[target] : entrant->variant;
}

// In one repeat: one, or one for each target.
static inline int entrant_networks(const Entrant *entrant) {
    return entrant->variant->settings.of[KEY_TASK] == TASK_SINGLE ? entrant->targets : 1;
}

// Whether its parts have different numbers or names for the key.
static inline bool entrant_mixes(const Entrant *entrant, Key key) {
    bool follows = key == KEY_FEATURE_DECAY && entrant->variant->settings.of[key] == FOLLOWS_WEIGHT_DECAY;
    return entrant->mixed_keys & (KEY_BIT(key) | (follows ? KEY_BIT(KEY_WEIGHT_DECAY) : 0));
}

// A variant as an entrant for one target alone, or for ALL_TARGETS.
Entrant variant_entrant(const Study *study, const Variant *variant, int target);

// Of a job that is done or pruned, for one target or ALL_TARGETS; else NaN.
double repeat_error(const Repeat *repeat, int target, Measure measure);

// The done jobs of the entrant that predict a target, or ALL_TARGETS. Each is there once.
typedef struct {
    const StudyJob **items;
    int count;
} JobList;

Status entrant_jobs(const Entrant *entrant, int target, Arena *arena, JobList *jobs, Error *error);

// Whether two variants validate on the same rows.
bool variants_hold_out_alike(const Variant *a, const Variant *b);

#endif
