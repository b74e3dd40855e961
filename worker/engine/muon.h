// Muon's update of a hidden layer, as far as every path shares it. The layer is one matrix, with its bias as
// one more input. The last layer and the embedding are left to AdamW.
//
//     velocity = 0.95 velocity + 0.05 gradient
//     X        = 0.95 velocity + 0.05 gradient, divided by its Frobenius norm (at least 1e-7)
//     X        = X (a + b XᵀX + c (XᵀX)²), five times, with a, b, c = 3.4445, −4.775, 2.0315
//     weights  = weights − rate × (0.2 √(the longer side) × X + decay × weights)
//
// The five Newton–Schulz steps bring X's singular values near 1. A wide X is multiplied from the left
// instead, so that the square matrices have the shorter side.
//
// The paths work on Y = ⁴√c X, for which a step is Y ((YᵀY + SHIFT)² + LIFT). That is three products and two
// additions to a diagonal, with no other pass over a matrix.
#ifndef UFM_ENGINE_MUON_H
#define UFM_ENGINE_MUON_H

#include "worker/engine/optimizer.h"

enum { NEWTON_SCHULZ_STEPS = 5 };

#define MUON_NORM 1.1938622f     // ⁴√c
#define MUON_SHIFT (-1.6750777f) // b / 2√c
#define MUON_LIFT 0.63861457f    // a − b² / 4c

// Advances the velocity, and returns the entry of X before it is normalised.
HOST_AND_DEVICE static inline float muon_blend(const UpdateRule *rule, float gradient, float *velocity) {
    float share = 0.05f * rule->gradient_scale * gradient;
    *velocity = multiply_add(0.95f, *velocity, share);
    return multiply_add(0.95f, *velocity, share);
}

// What turns that X into the first Y, given the sum of its squares. If that has overflowed, so will the loss.
HOST_AND_DEVICE static inline float muon_normalizer(float squares) {
    float norm = sqrtf(squares);
    return MUON_NORM / (norm < 1e-7f ? 1e-7f : norm);
}

// What the last Y is multiplied by, before the rate.
HOST_AND_DEVICE static inline float muon_gain(int inputs, int outputs) {
    return 0.2f / MUON_NORM * sqrtf((float)MAX(inputs + 1, outputs));
}

// Returns a parameter's new value.
HOST_AND_DEVICE static inline float muon_updated(const UpdateRule *rule, float gain, float value, float y) {
    return multiply_add(-rule->rate, multiply_add(rule->other_decay, value, gain * y), value);
}

#endif
