// A results table, checked and typed once, so that the rest of the report can trust every index and value.
#ifndef UFM_REPORT_STUDY_H
#define UFM_REPORT_STUDY_H

#include "common/job/settings.h"
#include "common/results/results.h"

// From best to worst: several jobs together are in the state of their worst.
typedef enum {
    STATE_CONVERGED,
    STATE_UNCONVERGED,
    STATE_PRUNED,
    STATE_MISSING,
    STATE_FAILED,
    STATE_DIVERGED,
    STATE_COUNT,
} State;

typedef enum {
    MEASURE_TRAIN = SPLIT_TRAIN,
    MEASURE_TEST = SPLIT_TEST,
    MEASURE_VALIDATION = SPLIT_VALIDATION,
    MEASURE_UFM,
    MEASURE_LINEAR,
    MEASURE_NRC1,
    MEASURE_NRC2,
    MEASURE_NRC3,
    MEASURE_COUNT,
} Measure;

// The first measures are errors, which add up over targets.
#define ERROR_MEASURES MEASURE_NRC1

// The value of `feature_decay` where it is no setting of its own.
enum { FOLLOWS_WEIGHT_DECAY = -1 };

typedef struct {
    const char *group; // in the results
    int n, rows[DATA_SPLITS];
    TextList target_names, remarks;
    const double *covariance, *eigenvalues, *correlation_eigenvalues; // of the unscaled targets
} StudyDataset;

typedef struct {
    const char *id, *message;
    Settings settings; // a reference is a position in the study's names
    int target;
    State state;
    const char *doubt; // why it does not count as converged, or ""
    double measures[MEASURE_COUNT], steps, epochs_run, kept_epoch;
    const double *by_target[SPLIT_COUNT];               // [the dataset's n]; NULL if the file lacks them
    const double *curve_epoch, *curve_mse[SPLIT_COUNT]; // [curve_points]; likewise, but for training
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
    bool ensemble;
} Study;

// The study points into the results. Free its arena in any case.
Status study_read(const Results *results, Study *study, Error *error);

static inline bool state_is_done(State state) {
    return state <= STATE_UNCONVERGED;
}

const char *measure_name(Measure measure); // of its column
const char *state_name(State state);
const StudyDataset *study_dataset(const Study *study, const Settings *settings);

static inline double study_target_variance(const StudyDataset *dataset, int target) {
    return dataset->covariance[target * dataset->n + target];
}

// Of one scaled target, or summed over ALL_TARGETS.
double study_variance(const Study *study, const Settings *settings, int target);
double study_mean_variance(const Study *study, const Settings *settings);

// With `feature_decay` as the number that it is.
static inline double setting_number(const Settings *settings, Key key) {
    bool follows = key == KEY_FEATURE_DECAY && settings->of[key] == FOLLOWS_WEIGHT_DECAY;
    return settings->of[follows ? KEY_WEIGHT_DECAY : key];
}

// What turns an error into the units of the data file.
static inline double settings_unscaling(const Settings *settings) {
    return 1 / (settings->of[KEY_TARGET_SCALE] * settings->of[KEY_TARGET_SCALE]);
}

// Orders by the given keys, first key first.
int settings_compare(const Settings *a, const Settings *b, KeySet keys);
KeySet settings_differences(const Settings *a, const Settings *b);

#endif
