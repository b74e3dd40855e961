// A variant is one way of training: every setting but the seed and the fold. Those are the only things that
// the report ever averages over, and this is the only place that groups jobs to that end.
#ifndef UFM_REPORT_VARIANTS_H
#define UFM_REPORT_VARIANTS_H

#include "report/study.h"

#define VARIANT_KEYS (ALL_KEYS & ~REPEAT_KEYS)

// One seed and fold of a variant: a multi-task job, or the sum of a single-task job for each target.
typedef struct {
    const StudyJob *const *jobs; // by target
    int job_count;
    State state;
    double measures[MEASURE_COUNT]; // NaN where there is none
    bool is_copy; // of the first seed's: with `init` and no shuffling, all seeds are one job
} Repeat;

typedef struct {
    Settings settings;
    const Repeat *repeats; // by seed, and then by fold
    int repeat_count, state_counts[STATE_COUNT];
    const StudyJob *const *jobs;
    int job_count;
} Variant;

typedef struct {
    Variant *items; // in the order of their settings
    int count;
} Variants;

// A zeroed Spread is empty. Values that are not finite are not counted.
typedef struct {
    int count;
    double sum, least, most;
} Spread;

void spread_add(Spread *spread, double value);
double spread_mean(Spread spread); // NaN if it is empty

Status variants_group(const Study *study, Arena *arena, Variants *variants, Error *error);

// The variant that differs from `variant` in that value alone, or NULL.
const Variant *variants_find_with(Variants variants, const Variant *variant, Key key, double value);

// The job that predicts a target, or NULL if the results lack it.
const StudyJob *repeat_job(const Repeat *repeat, int target);

Spread variant_spread(const Variant *variant, Measure measure);

#endif
