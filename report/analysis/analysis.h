// What `ufmsweep analyze` finds, and the parts that read a covariance and print the findings.
#ifndef UFM_REPORT_ANALYSIS_ANALYSIS_H
#define UFM_REPORT_ANALYSIS_ANALYSIS_H

#include "common/data/table/options.h"
#include "common/ufm/bounds.h"
#include "common/ufm/comparison.h"

// The UFM at one weight decay. A figure that does not exist is NaN.
typedef struct {
    double weight_decay, c;
    int fitted_directions, fitted_targets;
    double multi, single, whiten, normalize;
    double multi_complexity, single_complexity;
    double multi_bound, single_bound;
} Prediction;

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
    Prediction *predictions;
    int prediction_count;
} Analysis;

// A square text table, read in float64 so that a singular matrix stays singular.
Status covariance_load(const char *path, const TableOptions *options, Arena *arena, Spectrum *spectrum,
                       TextList *names, Error *error);

void analysis_print_text(const Analysis *analysis);
void analysis_print_advice(const Analysis *analysis);
Status analysis_print_json(const Analysis *analysis, Error *error);

#endif
