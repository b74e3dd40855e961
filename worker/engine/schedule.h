// A member's learning rate at a step.
#ifndef UFM_ENGINE_SCHEDULE_H
#define UFM_ENGINE_SCHEDULE_H

#include "worker/engine/functions.h"
#include "worker/engine/spec.h"

HOST_AND_DEVICE static inline float stepped_rate(float rate, int64_t epoch, int64_t epochs) {
    if (2 * epoch < epochs)
        return rate;
    return 4 * epoch < 3 * epochs ? rate / 10 : rate / 100;
}

// (1 + cos(π step/steps))/2, as the square of a sine, which stays accurate where it is small.
HOST_AND_DEVICE static inline double cosine_factor(int64_t step, int64_t steps) {
    double root = step < steps ? sine(M_PI / 2 * (double)(steps - step) / (double)steps) : 0;
    return root * root;
}

HOST_AND_DEVICE static inline double scheduled_rate(const PackSpec *spec, const MemberSpec *member,
                                                    int64_t step) {
    double rate = member->learning_rate;
    if (member->schedule == SCHEDULE_STEP)
        rate = stepped_rate(member->learning_rate, step / steps_per_epoch(spec), spec->epochs);
    if (member->schedule == SCHEDULE_COSINE)
        rate *= cosine_factor(step, spec->epochs * steps_per_epoch(spec));
    return step < member->warmup ? rate * (double)(step + 1) / (double)member->warmup : rate;
}

#endif
