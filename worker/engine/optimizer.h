// The update of one parameter, as in torch.optim, written once for every path.
//
// A decay is never applied as the factor 1 − rate × decay, which float32 cannot tell from its neighbours. It
// joins the gradient or the step, and so acts at its true strength on average.
#ifndef UFM_ENGINE_OPTIMIZER_H
#define UFM_ENGINE_OPTIMIZER_H

#include "worker/engine/schedule.h"

#include <float.h>

// The numbers that all of one member's parameters share in one step.
typedef struct {
    Optimizer optimizer;
    int slots; // in use
    float rate;
    float gradient_scale;          // 1, unless the path sets it to clipping_scale
    float head_decay, other_decay; // on the last weight matrix, and on every other parameter
    float momentum;                // or Adam's beta1
    float beta2, rest_of_beta1, rest_of_beta2, epsilon;
    float corrected_rate, root_correction; // Adam's bias corrections
} UpdateRule;

HOST_AND_DEVICE static inline void prepare_adam(const MemberSpec *member, int64_t step, double rate,
                                                UpdateRule *rule) {
    rule->momentum = (float)member->beta1;
    rule->beta2 = (float)member->beta2;
    rule->rest_of_beta1 = (float)(1 - member->beta1);
    rule->rest_of_beta2 = (float)(1 - member->beta2);
    rule->epsilon = MAX((float)member->epsilon, FLT_MIN); // or the padding would become 0/0
    rule->corrected_rate = (float)(rate / (1 - whole_power(member->beta1, step + 1)));
    rule->root_correction = (float)(1 / sqrt(1 - whole_power(member->beta2, step + 1)));
}

HOST_AND_DEVICE static inline UpdateRule update_rule(const PackSpec *spec, const MemberSpec *member,
                                                     int64_t step) {
    UpdateRule rule;
    memset(&rule, 0, sizeof rule);
    double rate = scheduled_rate(spec, member, step);
    rule.optimizer = spec->optimizer;
    rule.slots = optimizer_slots(spec->optimizer, member->momentum);
    rule.rate = (float)rate;
    rule.gradient_scale = 1;
    rule.head_decay = member->weight_decay;
    rule.other_decay = member->penalty == PENALTY_WEIGHTS ? member->weight_decay : 0;
    rule.momentum = member->momentum;
    if (spec->optimizer != OPTIMIZER_SGD)
        prepare_adam(member, step, rate, &rule);
    return rule;
}

// What clip_grad_norm_ multiplies a gradient by, given the sum of its squares.
HOST_AND_DEVICE static inline float clipping_scale(float clip_norm, float squares) {
    float scale = clip_norm / (sqrtf(squares) + 1e-6f);
    return scale >= 1 ? 1 : scale;
}

HOST_AND_DEVICE static inline float sgd_direction(const UpdateRule *rule, float gradient, float *velocity) {
    return rule->slots == 0 ? gradient : (*velocity = multiply_add(rule->momentum, *velocity, gradient));
}

HOST_AND_DEVICE static inline float adam_step(const UpdateRule *rule, float gradient, float *moments) {
    moments[0] = multiply_add(rule->momentum, moments[0], rule->rest_of_beta1 * gradient);
    moments[1] = multiply_add(rule->beta2, moments[1], rule->rest_of_beta2 * gradient * gradient);
    return rule->corrected_rate * moments[0] /
           multiply_add(sqrtf(moments[1]), rule->root_correction, rule->epsilon);
}

// Returns the parameter's new value, and advances the slots that are in use.
HOST_AND_DEVICE static inline float updated(const UpdateRule *rule, float decay, float value, float gradient,
                                            float slots[MAX_OPTIMIZER_SLOTS]) {
    gradient *= rule->gradient_scale;
    float decayed = multiply_add(decay, value, gradient);
    switch (rule->optimizer) {
    case OPTIMIZER_SGD:
        return multiply_add(-rule->rate, sgd_direction(rule, decayed, slots), value);
    case OPTIMIZER_ADAM:
        return value - adam_step(rule, decayed, slots);
    case OPTIMIZER_ADAMW:
    case OPTIMIZER_MUON: // for the parameters that muon.h leaves
        return value - multiply_add(rule->rate * decay, value, adam_step(rule, gradient, slots));
    }
    return value;
}

#endif
