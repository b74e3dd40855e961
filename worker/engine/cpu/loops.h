// The activations and the update over arrays, for both CPU paths. The compiler vectorises each loop for the
// instruction set of the file that includes this one. No sum crosses elements, so that changes no bit.
#ifndef UFM_ENGINE_CPU_LOOPS_H
#define UFM_ENGINE_CPU_LOOPS_H

#include "worker/engine/activation.h"
#include "worker/engine/muon.h"

// Two loops, because a processor cannot overlap enough turns of one as long as both.
static inline void activate_run(Activation activation, size_t count, float *restrict values,
                                float *restrict slopes) {
#define LOOP_IF_CHOSEN(name, function, exponent)                                                             \
    if (activation == (name)) {                                                                              \
        for (size_t i = 0; i < count; i++) {                                                                 \
            float x = values[i];                                                                             \
            slopes[i] = exp_minus_one(exponent);                                                             \
        }                                                                                                    \
        for (size_t i = 0; i < count; i++) {                                                                 \
            Activated output = function(values[i], slopes[i]);                                               \
            values[i] = output.value;                                                                        \
            slopes[i] = output.slope;                                                                        \
        }                                                                                                    \
    }
    FOR_EACH_SMOOTH_ACTIVATION(LOOP_IF_CHOSEN)
#undef LOOP_IF_CHOSEN
}

// Activates `values` in place, for an activation that keeps its slopes.
static inline void activate_array(Activation activation, size_t count, float *values, float *slopes) {
    enum { RUN = 1024 }; // stays in L1
    for (size_t done = 0; done < count; done += RUN)
        activate_run(activation, MIN(count - done, RUN), values + done, slopes + done);
}

// One member's parameters, and the arrays that are laid out like them.
typedef struct {
    const float *gradients;
    float *values, *slots[MAX_OPTIMIZER_SLOTS];
} ParameterArrays;

// Parameters [begin, end), which share a decay.
typedef struct {
    size_t begin, end;
    float decay;
} ParameterRun;

// Spares a loop the checks that its arrays do not overlap.
#ifdef __clang__
#define ARRAYS_APART _Pragma("clang loop vectorize(assume_safety)")
#else
#define ARRAYS_APART _Pragma("GCC ivdep")
#endif

// Constants for `optimizer` and `slot_count` take the choices out of the loop.
static inline __attribute__((always_inline)) bool
update_as(Optimizer optimizer, int slot_count, UpdateRule rule, ParameterArrays arrays, ParameterRun run) {
    rule.optimizer = optimizer;
    rule.slots = slot_count;
    uint32_t not_finite = 0;
    ARRAYS_APART
    for (size_t i = run.begin; i < run.end; i++) {
        float slots[MAX_OPTIMIZER_SLOTS] = {0};
        for (int slot = 0; slot < slot_count; slot++)
            slots[slot] = arrays.slots[slot][i];
        float value = updated(&rule, run.decay, arrays.values[i], arrays.gradients[i], slots);
        arrays.values[i] = value;
        for (int slot = 0; slot < slot_count; slot++)
            arrays.slots[slot][i] = slots[slot];
        not_finite |= -(uint32_t) !(fabsf(value) <= FLT_MAX);
    }
    return not_finite == 0;
}

// Returns whether all the new values are finite. An optimiser that has no line here is right, but slow.
static inline bool update_run(const UpdateRule *rule, const ParameterArrays *arrays, ParameterRun run) {
    if (rule->optimizer == OPTIMIZER_SGD && rule->slots == 0)
        return update_as(OPTIMIZER_SGD, 0, *rule, *arrays, run);
    if (rule->optimizer == OPTIMIZER_SGD && rule->slots == 1)
        return update_as(OPTIMIZER_SGD, 1, *rule, *arrays, run);
    if (rule->optimizer == OPTIMIZER_ADAM && rule->slots == 2)
        return update_as(OPTIMIZER_ADAM, 2, *rule, *arrays, run);
    if ((rule->optimizer == OPTIMIZER_ADAMW || rule->optimizer == OPTIMIZER_MUON) && rule->slots == 2)
        return update_as(OPTIMIZER_ADAMW, 2, *rule, *arrays, run);
    return update_as(rule->optimizer, rule->slots, *rule, *arrays, run);
}

static inline void muon_blend_run(const UpdateRule *shared, size_t count, const float *restrict gradients,
                                  float *restrict velocities, float *restrict blended) {
    const UpdateRule rule = *shared;
    for (size_t i = 0; i < count; i++)
        blended[i] = muon_blend(&rule, gradients[i], &velocities[i]);
}

// Returns whether all the new values are finite.
static inline bool muon_descend_run(const UpdateRule *shared, float gain, size_t count,
                                    const float *restrict y, float *restrict values) {
    const UpdateRule rule = *shared;
    uint32_t not_finite = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = muon_updated(&rule, gain, values[i], y[i]);
        not_finite |= -(uint32_t) !(fabsf(values[i]) <= FLT_MAX);
    }
    return not_finite == 0;
}

#endif
