// How many of the cores that a trainer has been lent it uses. More threads can be slower, as on cores that
// share no cache or have other work. So now and then it tries half or twice as many, and keeps the faster
// number. An MLP's bits do not depend on it. This knows no clock.
#ifndef UFM_WORKER_TRAINER_LENT_CORES_H
#define UFM_WORKER_TRAINER_LENT_CORES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int offered; // threads, with the trainer's own; 0 if it has been lent nothing
    int wanted;  // for the next steps
    int best;    // so far; another number is wanted during a trial
    bool tries_more;
    double best_step_seconds, seconds_between_trials;
    int64_t steps; // since the last trial began or ended
    double seconds;
} LentCores;

// Starts again with all of them, unless the offer is the same as before.
void lent_cores_offer(LentCores *cores, int threads);

// Takes note of some steps on the number of threads that was wanted.
void lent_cores_observe(LentCores *cores, int64_t steps, double seconds);

#endif
