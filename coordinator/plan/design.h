// The sweep that `tune` runs: the widest search that a table and a budget leave each network time enough for.
#ifndef UFM_COORDINATOR_PLAN_DESIGN_H
#define UFM_COORDINATOR_PLAN_DESIGN_H

#include "common/job/cost.h"

enum { DESIGN_DEPTH = 3, DESIGN_HALVING = 3, MAX_DESIGN_WIDTHS = 4 };
#define PREPROCESSINGS (PREPROCESSING_NORMALIZE + 1)

typedef enum { COMPARES_NOTHING, COMPARES_PREPROCESSINGS, COMPARES_TASKS_TOO } Comparisons;

typedef struct {
    Comparisons comparisons;
    int folds;           // 1 for a single split
    int decays, samples; // a ladder of decays for each width, or else draws
    int widths, seeds;
    double halved_share; // of the steps, that halving leaves; 1 without it
    double length;       // the least for the widest network, as a multiple of enough epochs
} Scope;

typedef struct {
    const Samples *samples;
    TextList input_names, target_names;
    const Gauge *gauge;
    int trainers;
    double seconds;
} DesignBrief;

typedef struct {
    Scope scope;
    Job base; // what all jobs share, with the preprocessing that is never left out
    int rows, targets;
    int widths[MAX_DESIGN_WIDTHS], epochs[MAX_DESIGN_WIDTHS];
    double raw_scale;                // the `target_scale` of raw targets
    Error obstacles[PREPROCESSINGS]; // why one is impossible; or ""
    double seconds;                  // that it is expected to take
    double seconds_to_compare[COMPARES_TASKS_TOO + 1];
} Design;

Status design_make(const DesignBrief *brief, Design *design, Error *error);

bool design_has_preprocessing(const Design *design, Preprocessing preprocessing);

static inline bool design_has_single_task(const Design *design) {
    return design->scope.comparisons == COMPARES_TASKS_TOO && design->targets > 1;
}

// The sections from `grid` on.
void design_write(const Design *design, Buffer *out);

// What it tries, and what it leaves out and why. `spent` is the part of the budget that is not for training.
void design_tell(const Design *design, double budget, double spent);

#endif
