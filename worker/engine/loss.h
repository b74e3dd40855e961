// The loss, its gradient and the errors that are reported, written once for every path. A target that is NaN
// is unknown.
#ifndef UFM_ENGINE_LOSS_H
#define UFM_ENGINE_LOSS_H

#include "worker/engine/spec.h"

// An unknown target is taken to be the prediction. The residual is then zero, unless the prediction is not
// finite, so a gap hides no divergence.
HOST_AND_DEVICE static inline float target_or_prediction(float target, float prediction) {
    return target != target ? prediction : target;
}

// What a step's losses are all multiplied by.
HOST_AND_DEVICE static inline float loss_scale(const MemberSpec *member, int batch_rows) {
    return 1 / ((float)batch_rows * (float)(member->loss == LOSS_MEAN ? member->outputs : 1));
}

HOST_AND_DEVICE static inline float row_weight(const MemberSpec *member, Split split, size_t row) {
    return member->row_weights[split] ? member->row_weights[split][row] : 1;
}

typedef struct {
    float square;   // of the residual; a step diverges if the sum of these is not finite
    float gradient; // for the prediction
} CellLoss;

// One output of one row. `scale` is loss_scale times row_weight.
HOST_AND_DEVICE static inline CellLoss cell_loss(float prediction, float target, float scale) {
    float residual = prediction - target_or_prediction(target, prediction);
    CellLoss loss = {residual * residual, scale * residual};
    return loss;
}

// The feature penalty's gradient is this times the features.
HOST_AND_DEVICE static inline float feature_pull(const MemberSpec *member, int rows) {
    return member->penalty == PENALTY_FEATURES ? member->feature_decay / (float)rows : 0;
}

HOST_AND_DEVICE static inline double exact_residual(float prediction, float target) {
    return (double)prediction - target_or_prediction(target, prediction);
}

// One output of error_map × (prediction − target), for one row.
HOST_AND_DEVICE static inline double reported_error(const MemberSpec *member, const float *prediction,
                                                    const float *target, int output) {
    if (!member->error_map)
        return exact_residual(prediction[output], target[output]);
    const double *map = member->error_map + (size_t)output * member->outputs;
    double sum = 0;
    for (int i = 0; i < member->outputs; i++)
        sum += map[i] * exact_residual(prediction[i], target[i]);
    return sum;
}

#endif
