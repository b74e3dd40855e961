// Adds up the members' predictions, and measures how far they disagree.
#ifndef UFM_ANSWER_BLEND_H
#define UFM_ANSWER_BLEND_H

#include "answer/predict.h"

#include <math.h>

// A weighted mean and variance, taken a value at a time. Zeroed, it is empty.
typedef struct {
    double weight, mean, squares;
} RunningMoments;

static inline void running_add(RunningMoments *moments, double value, double weight) {
    if (weight <= 0)
        return;
    double step = value - moments->mean;
    moments->weight += weight;
    moments->mean += step * (weight / moments->weight); // exact for the first value, however large
    moments->squares += weight * step * (value - moments->mean);
}

static inline double running_variance(RunningMoments moments) {
    return moments.weight > 0 ? fmax(moments.squares, 0) / moments.weight : 0;
}

// A target's value on the scale on which it is learnt, and its errors are measured.
static inline double as_learnt(const SchemaColumn *target, double value) {
    return target->is_logarithmic ? log(fmax(value, 1e-300)) : value;
}

// Both arrays are [rows][targets], and start at zero.
typedef struct {
    const Schema *schema;
    double *predicted;
    RunningMoments *members; // as learnt
} Blend;

Status blend_start(const Schema *schema, int rows, Arena *arena, Blend *blend, Error *error);

// The `take` of a MemberSink.
void blend_take(void *blend, const PredictorMember *member, int first, int count, const double *predicted);

#endif
