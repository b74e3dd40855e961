#include "worker/trainer/lent_cores.h"

#include <math.h>

// The system may take tens of milliseconds to spread new threads. Trials that change nothing become rare, and
// then take 2% of the time.
static const double TRIAL_SECONDS = 0.2, FIRST_PAUSE_SECONDS = 0.4, LONGEST_PAUSE_SECONDS = 10;

// Twice the threads must be this many times as fast, or the cores are better left to others.
static const double WORTH_MORE_CORES = 1.05;

void lent_cores_offer(LentCores *cores, int threads) {
    if (threads != cores->offered)
        *cores = (LentCores){threads, threads, threads, .seconds_between_trials = FIRST_PAUSE_SECONDS};
}

static void begin_trial(LentCores *cores, double step_seconds) {
    cores->best_step_seconds = step_seconds;
    if (cores->best == 1)
        cores->tries_more = true;
    if (2 * cores->best > cores->offered)
        cores->tries_more = false;
    cores->wanted = cores->tries_more ? 2 * cores->best : cores->best / 2;
}

static void end_trial(LentCores *cores, double step_seconds) {
    double speed_up = cores->best_step_seconds / step_seconds;
    if (speed_up > (cores->tries_more ? WORTH_MORE_CORES : 1 / WORTH_MORE_CORES)) {
        cores->best = cores->wanted;
        cores->seconds_between_trials = FIRST_PAUSE_SECONDS;
    } else {
        cores->wanted = cores->best;
        cores->tries_more = !cores->tries_more;
        cores->seconds_between_trials = fmin(3 * cores->seconds_between_trials, LONGEST_PAUSE_SECONDS);
    }
}

void lent_cores_observe(LentCores *cores, int64_t steps, double seconds) {
    bool on_trial = cores->wanted != cores->best;
    cores->steps += steps;
    cores->seconds += seconds;
    if (cores->offered < 2 || cores->seconds < (on_trial ? TRIAL_SECONDS : cores->seconds_between_trials))
        return;
    (on_trial ? end_trial : begin_trial)(cores, cores->seconds / (double)cores->steps);
    cores->steps = 0;
    cores->seconds = 0;
}
