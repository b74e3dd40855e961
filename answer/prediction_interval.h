// Predictions with their intervals, from what calibration.h has left in a predictor.
#ifndef UFM_ANSWER_PREDICTION_INTERVAL_H
#define UFM_ANSWER_PREDICTION_INTERVAL_H

#include "answer/interval.h"
#include "answer/predict.h"

// Both are [rows][targets].
typedef struct {
    const Predictor *predictor;
    const double *predicted, *sizes; // a size times the level's factor is half an interval
} SizedPredictions;

// The highest that the target's rows allow; 0 for a predictor without intervals.
double intervals_highest_level(const Intervals *intervals, int target);

// Says why, if some target has no intervals at that level.
Status intervals_check_level(const Predictor *predictor, double level, Error *error);

// The predictor must have intervals.
Status predictor_run_sized(const Predictor *predictor, const PredictionRows *rows, Arena *arena,
                           SizedPredictions *sized, Error *error);

// The level must be one that the target has.
Interval prediction_interval(const SizedPredictions *sized, int row, int target, double level);

// The share of the known `truth` [rows][targets] that lies inside the intervals, over the targets that have
// the level; NaN if there is none.
double intervals_coverage(const SizedPredictions *sized, int rows, const double *truth, double level);

#endif
