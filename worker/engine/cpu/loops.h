// The activations and the update over arrays, for both CPU paths. The compiler vectorises each loop for the
// instruction set of the file that includes this one. No sum crosses elements, so that changes no bit.
#ifndef UFM_ENGINE_CPU_LOOPS_H
#define UFM_ENGINE_CPU_LOOPS_H

#include "worker/engine/activation.h"
#include "worker/engine/optimizer.h"

// Activates `values` in place, for an activation that keeps its slopes.
static inline void activate_array(Activation activation, size_t count, float *restrict values,
                                  float *restrict slopes) {
#define LOOP_IF_CHOSEN(name, function)                                                                       \
    if (activation == (name))                                                                                \
        for (size_t i = 0; i < count; i++) {                                                                 \
            Activated output = function(values[i]);                                                          \
            values[i] = output.value;                                                                        \
            slopes[i] = output.slope;                                                                        \
        }
    FOR_EACH_SMOOTH_ACTIVATION(LOOP_IF_CHOSEN)
#undef LOOP_IF_CHOSEN
}

// One member's parameters, and the arrays that are laid out like them.
typedef struct {
    const float *gradients;
    float *values, *slots[MAX_OPTIMIZER_SLOTS];
    size_t begin, head_begin, head_end, end; // of those that are trained, and of the last weight matrix
} ParameterArrays;

// Constants for `optimizer` and `slot_count` take the choices out of the loop.
static inline __attribute__((always_inline)) bool update_as(Optimizer optimizer, int slot_count,
                                                            UpdateRule rule, ParameterArrays arrays) {
    rule.optimizer = optimizer;
    rule.slots = slot_count;
    const size_t bounds[] = {arrays.begin, arrays.head_begin, arrays.head_end, arrays.end};
    uint32_t not_finite = 0;
    for (int part = 0; part < 3; part++) {
        float decay = part == 1 ? rule.head_decay : rule.other_decay;
        for (size_t i = bounds[part]; i < bounds[part + 1]; i++) {
            float slots[MAX_OPTIMIZER_SLOTS] = {0};
            for (int slot = 0; slot < slot_count; slot++)
                slots[slot] = arrays.slots[slot][i];
            float value = updated(&rule, decay, arrays.values[i], arrays.gradients[i], slots);
            arrays.values[i] = value;
            for (int slot = 0; slot < slot_count; slot++)
                arrays.slots[slot][i] = slots[slot];
            not_finite |= -(uint32_t) !(fabsf(value) <= FLT_MAX);
        }
    }
    return not_finite == 0;
}

// Returns whether all the new values are finite. An optimiser that has no line here is right, but slow.
static inline bool update_arrays(const UpdateRule *rule, const ParameterArrays *arrays) {
    if (rule->optimizer == OPTIMIZER_SGD && rule->slots == 0)
        return update_as(OPTIMIZER_SGD, 0, *rule, *arrays);
    if (rule->optimizer == OPTIMIZER_SGD && rule->slots == 1)
        return update_as(OPTIMIZER_SGD, 1, *rule, *arrays);
    if (rule->optimizer == OPTIMIZER_ADAM && rule->slots == 2)
        return update_as(OPTIMIZER_ADAM, 2, *rule, *arrays);
    if (rule->optimizer == OPTIMIZER_ADAMW && rule->slots == 2)
        return update_as(OPTIMIZER_ADAMW, 2, *rule, *arrays);
    return update_as(rule->optimizer, rule->slots, *rule, *arrays);
}

#endif
