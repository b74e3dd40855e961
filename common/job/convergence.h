// Whether a job's training error had settled, judged from its learning curve. docs/report.md has the rule.
#ifndef UFM_JOB_CONVERGENCE_H
#define UFM_JOB_CONVERGENCE_H

#include "common/job/settings.h"

#define CONVERGENCE_RULE                                                                                     \
    "A job has converged if it ran at least 16 epochs and 500 steps, and both its lowest and its median "    \
    "training error "                                                                                        \
    "over the last half are within 10% (plus the curve's own jitter) of those over the quarter before. "     \
    "One that has learnt little must be flatter, and one that has learnt nothing counts only once weight "   \
    "decay has had time to act. Under a schedule this must hold over the first half of the epochs, "         \
    "and the last two quarters must agree too."

// A job's training so far.
typedef struct {
    const Settings *settings;
    double epochs, steps;
    double variance;           // of its targets, summed
    const double *epoch, *mse; // [points], of the training error; the last is at `epochs`
    int points;
} TrainingCurve;

// Why it does not count as converged, or "".
const char *convergence_doubt(const TrainingCurve *curve);

// For `stop: converged`. It asks more than the above, since what is left untrained cannot be seen later.
bool convergence_allows_stop(const TrainingCurve *curve);

#endif
