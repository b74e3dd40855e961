// The periodic embedding of common/network/shape.h, for one input of one row. The plain paths call these
// functions, and the fused one does the same in vectors.
#ifndef UFM_ENGINE_EMBEDDING_H
#define UFM_ENGINE_EMBEDDING_H

#include "common/network/shape.h"
#include "worker/engine/functions.h"

#define RADIANS_A_TURN 6.2831853f
#define TURNS_A_RADIAN 0.15915494f

// The parameters are a matrix with a column for each input. A wave has six of its rows: that of part p is
// p × EMBEDDING_WAVES + wave, and feature k's mix is the part WAVE_MIX + k.
enum { WAVE_FREQUENCY, WAVE_PHASE, WAVE_MIX, WAVE_PARTS = WAVE_MIX + EMBEDDING_FEATURES };

HOST_AND_DEVICE static inline int wave_row(int part, int wave) {
    return part * EMBEDDING_WAVES + wave;
}

typedef struct {
    float parts[WAVE_PARTS];
} Wave;

// `parameters` is [EMBEDDING_PARAMETERS][embedded].
HOST_AND_DEVICE static inline Wave wave_at(const float *parameters, int embedded, int wave, int input) {
    Wave found;
    for (int part = 0; part < WAVE_PARTS; part++)
        found.parts[part] = parameters[(size_t)wave_row(part, wave) * embedded + input];
    return found;
}

// From −1/2 to 1/2.
HOST_AND_DEVICE static inline float wave_turns(const Wave *wave, float x) {
    float turns = multiply_add(wave->parts[WAVE_FREQUENCY], x, wave->parts[WAVE_PHASE] * TURNS_A_RADIAN);
    return turns - rintf(turns);
}

HOST_AND_DEVICE static inline void add_wave_features(const Wave *wave, float x, float *features) {
    float cosine = cosine_of_turns(wave_turns(wave, x));
    for (int k = 0; k < EMBEDDING_FEATURES; k++)
        features[k] = multiply_add(wave->parts[WAVE_MIX + k], cosine, features[k]);
}

// Adds to gradients [WAVE_PARTS], given the features' gradients.
HOST_AND_DEVICE static inline void add_wave_gradients(const Wave *wave, float x, const float *deltas,
                                                      float *gradients) {
    float turns = wave_turns(wave, x), cosine = cosine_of_turns(turns), for_cosine = 0;
    for (int k = 0; k < EMBEDDING_FEATURES; k++) {
        gradients[WAVE_MIX + k] = multiply_add(deltas[k], cosine, gradients[WAVE_MIX + k]);
        for_cosine = multiply_add(deltas[k], wave->parts[WAVE_MIX + k], for_cosine);
    }
    float for_angle = -sine_of_turns(turns) * for_cosine;
    gradients[WAVE_PHASE] += for_angle;
    gradients[WAVE_FREQUENCY] = multiply_add(for_angle, RADIANS_A_TURN * x, gradients[WAVE_FREQUENCY]);
}

#endif
