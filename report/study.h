// A results table, checked and typed once, so that the rest of the report can trust every index and value.
#ifndef UFM_REPORT_STUDY_H
#define UFM_REPORT_STUDY_H

#include "common/job/settings.h"
#include "common/results/results.h"

// From best to worst: several jobs together are in the state of their worst.
typedef enum {
    STATE_CONVERGED,
    STATE_UNCONVERGED,
    STATE_MISSING,
    STATE_FAILED,
    STATE_DIVERGED,
    STATE_COUNT,
} State;

typedef enum {
    MEASURE_TRAIN = SPLIT_TRAIN,
    MEASURE_TEST = SPLIT_TEST,
    MEASURE_UFM,
    MEASURE_NRC1,
    MEASURE_NRC2,
    MEASURE_NRC3,
    MEASURE_COUNT,
} Measure;

// The value of `feature_decay` where it is no setting of its own.
enum { FOLLOWS_WEIGHT_DECAY = -1 };

typedef struct {
    const char *group; // in the results
    int n;
    const double *covariance, *eigenvalues, *correlation_eigenvalues; // of the unscaled targets
} StudyDataset;

typedef struct {
    const char *id, *message;
    Settings settings; // a reference is a position in the study's names
    int target;
    State state;
    const char *doubt; // why it does not count as converged, or ""
    double measures[MEASURE_COUNT], steps;
    const double *curve_epoch, *curve_mse; // [curve_points], of the training error
    int curve_points;
} StudyJob;

typedef struct {
    const Results *results;
    Arena arena;
    StudyJob *jobs;
    int job_count, state_counts[STATE_COUNT];
    TextList names[KEY_COUNT]; // of each reference's values, in order of appearance
    StudyDataset *datasets;    // in the order of names[KEY_DATASET]
    KeySet axes;               // the keys that vary within a dataset, and `dataset` if there are several
} Study;

// The study points into the results. Free its arena in any case.
Status study_read(const Results *results, Study *study, Error *error);

static inline bool state_is_done(State state) {
    return state <= STATE_UNCONVERGED;
}

const char *state_name(State state);
const StudyDataset *study_dataset(const Study *study, const Settings *settings);

// Of one scaled target, or summed over ALL_TARGETS.
double study_variance(const Study *study, const Settings *settings, int target);
double study_mean_variance(const Study *study, const Settings *settings);

// Orders by the given keys, first key first.
int settings_compare(const Settings *a, const Settings *b, KeySet keys);
KeySet settings_differences(const Settings *a, const Settings *b);

#endif
