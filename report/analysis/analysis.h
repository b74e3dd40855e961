// What `ufmsweep analyze` finds, and the parts that read a covariance and print the findings.
#ifndef UFM_REPORT_ANALYSIS_ANALYSIS_H
#define UFM_REPORT_ANALYSIS_ANALYSIS_H

#include "common/data/dataset.h"
#include "common/ufm/bounds.h"
#include "common/ufm/comparison.h"
#include "common/ufm/deep_linear.h"

// The models that read inputs: common/ufm/deep_linear.h and relu_layer.h.
typedef enum { MODEL_LINEAR, MODEL_RELU, MODEL_COUNT } NetworkModel;

// The kinds of training: one network under each Preprocessing, and then a network for each target.
enum {
    FIRST_SINGLE_TASK = PREPROCESSING_NORMALIZE + 1,
    TRAINING_KINDS = FIRST_SINGLE_TASK + MOST_MODELLED_TARGETS
};

// At one weight decay. A figure that does not exist is NaN.
typedef struct {
    double weight_decay, c;
    int fitted_directions, fitted_targets;
    double multi, single, whiten, normalize;
    double multi_complexity, single_complexity;
    double multi_bound, single_bound;

    // The above are the UFM's. These need an architecture.
    double errors[MODEL_COUNT][TRAINING_KINDS];
    int linear_rank;
} Prediction;

// The decays at which a deep linear network gives up a part of the raw targets, and predicts its mean.
typedef struct {
    const char *name; // NULL if no architecture was given
    Architecture architecture;
    int inputs;
    LostDirection lost_directions[MOST_MODELLED_TARGETS]; // the one that lasts longest first
    double target_lost_at[MOST_MODELLED_TARGETS];         // by a network of its own
} NetworkOutlook;

typedef struct {
    bool possible;
    UfmRegime regime; // if it is possible
    Error obstacle;   // if it is not
} PreprocessingOutlook;

typedef struct {
    Spectrum spectrum;
    TextList names;
    const char *reading;          // how the table was read; or ""
    bool has_mean;                // a covariance alone gives none
    BoundAssumptions assumptions; // NaN for what is not known
    PreprocessingOutlook whiten, normalize;
    NetworkOutlook network;
    Prediction *predictions;
    int prediction_count;
} Analysis;

// A square text table, read in float64 so that a singular matrix stays singular.
Status covariance_load(const char *path, const TableOptions *options, Arena *arena, Spectrum *spectrum,
                       TextList *names, Error *error);

// Adds what the models predict for the architecture, once the UFM's part is done.
Status analysis_model_network(const Dataset *dataset, InputScaling scaling, Analysis *analysis, Error *error);

// Summed over the targets.
double prediction_single_task(const Prediction *prediction, NetworkModel model, int targets);

void analysis_print_text(const Analysis *analysis);
void analysis_print_advice(const Analysis *analysis);

// The models of an architecture, if one was given.
void analysis_print_network(const Analysis *analysis);
Status analysis_print_json(const Analysis *analysis, Error *error);

#endif
