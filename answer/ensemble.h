// A weighted sum of settings, picked on their predictions for their validation rows. No test row takes part.
#ifndef UFM_ANSWER_ENSEMBLE_H
#define UFM_ANSWER_ENSEMBLE_H

#include "answer/ranking.h"
#include "answer/ridge.h"
#include "answer/source.h"
#include "common/model/predictor.h"

// The settings that may be picked: the best few, and the best for each target. One that is left out stays out
// whatever results are added, so its states may be dropped.
Status ensemble_pool(const Study *study, const Ranking *ranking, Arena *arena, Field *pool, Error *error);

typedef struct {
    JobSource source;
    const Study *study;
    const DatasetInfo *dataset;
    const Samples *samples;
    Field pool;
    Ridge ridge;
} EnsembleBrief;

// Adds the members and their validation errors to a predictor that has its schema. `validation` becomes
// [training rows][targets], as cells: the weighted sum of the predictions that were made without each row, or
// NaN for a row that was never held out.
Status ensemble_pick(const EnsembleBrief *brief, Arena *arena, Predictor *predictor, const float **validation,
                     Error *error);

#endif
