// Runs a search: round after round in one folder, until its budget or its effort is spent.
#ifndef UFM_TUNE_TUNER_H
#define UFM_TUNE_TUNER_H

#include "answer/ridge.h"
#include "coordinator/run.h"
#include "tune/table.h"

// One of the two limits is infinite.
typedef struct {
    double budget, effort;
    bool compare;
} TuneLimits;

typedef struct {
    int settings, rounds;
    double effort;  // that repeats the model
    double seconds; // with those of earlier runs
    bool has_stopped_helping;
    Arena arena;
    const Ridge *ridge; // or NULL
} TuneSummary;

// Leaves the folder complete, with its model. Free the summary's arena in any case.
Status tune_run(SearchTable *table, TuneLimits limits, const RunOptions *options, RunHosts *hosts,
                TuneSummary *summary, Error *error);

#endif
