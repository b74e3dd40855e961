// Time as it counts against a silent peer. A long gap between two ticks means that this process was itself
// suspended or held up, perhaps with its peers, so little of it is counted.
#ifndef UFM_MESSAGE_HEARTBEAT_H
#define UFM_MESSAGE_HEARTBEAT_H

#include "common/base/clock.h"

#include <math.h>

#define HEARTBEAT_SECONDS 0.5

typedef struct {
    double now, last_tick;
} WakingClock;

static inline double waking_clock_tick(WakingClock *clock) {
    double real = clock_now();
    clock->now += fmin(real - clock->last_tick, HEARTBEAT_SECONDS);
    clock->last_tick = real;
    return clock->now;
}

#endif
