// Each activation and its derivative, written once for every path. An activation must take 0 to 0, so that
// the zeros that pad a layer stay zeros.
#ifndef UFM_ENGINE_ACTIVATION_H
#define UFM_ENGINE_ACTIVATION_H

#include "common/network/training.h"
#include "worker/engine/functions.h"

#include <stdbool.h>

// Lets NaN through, so that the loss shows it.
HOST_AND_DEVICE static inline float relu(float value) {
    return value < 0 ? 0 : value;
}

// The gradient before a ReLU, from the one after it. `pull` is feature_pull's, or 0.
HOST_AND_DEVICE static inline float relu_gradient(float gradient, float output, float pull) {
    float pulled = gradient + pull * output;
    return output > 0 ? pulled : 0;
}

// A ReLU's slope shows in its output. For the others, the forward pass keeps the slopes for the backward one.
HOST_AND_DEVICE static inline bool keeps_slopes(Activation activation) {
    return activation != ACTIVATION_RELU;
}

typedef struct {
    float value, slope;
} Activated;

// Each takes `excess`, which is exp_minus_one of the exponent that the list below gives it.
HOST_AND_DEVICE static inline Activated activate_silu(float x, float excess) {
    float sigmoid = 1 / (2 + excess), value = x * sigmoid;
    Activated result = {value, multiply_add(value, 1 - sigmoid, sigmoid)};
    return result;
}

HOST_AND_DEVICE static inline Activated activate_gelu(float x, float excess) {
    float bell = 1 + excess, below = normal_distribution(x, bell);
    Activated result = {x * below, multiply_add(0.39894228f * x, bell, below)}; // 1/√(2π)
    return result;
}

HOST_AND_DEVICE static inline Activated activate_tanh(float x, float excess) {
    (void)x;
    float value = excess / (excess + 2);
    Activated result = {value, multiply_add(-value, value, 1)};
    return result;
}

// The activations that keep their slopes. Each path expands this list, so that a CPU gets a loop for each.
#define FOR_EACH_SMOOTH_ACTIVATION(DO)                                                                       \
    DO(ACTIVATION_SILU, activate_silu, -x)                                                                   \
    DO(ACTIVATION_GELU, activate_gelu, -0.5f * x * x)                                                        \
    DO(ACTIVATION_TANH, activate_tanh, 2 * x)

// ReLU's slope is left at 0.
HOST_AND_DEVICE static inline Activated activate(Activation activation, float x) {
#define RETURN_IF_CHOSEN(name, function, exponent)                                                           \
    if (activation == (name))                                                                                \
        return function(x, exp_minus_one(exponent));
    FOR_EACH_SMOOTH_ACTIVATION(RETURN_IF_CHOSEN)
#undef RETURN_IF_CHOSEN
    Activated rectified = {relu(x), 0};
    return rectified;
}

// The gradient before any activation, from the one after it and what the forward pass left.
HOST_AND_DEVICE static inline float activation_gradient(Activation activation, float gradient,
                                                        Activated output, float pull) {
    return keeps_slopes(activation) ? (gradient + pull * output.value) * output.slope
                                    : relu_gradient(gradient, output.value, pull);
}

#endif
