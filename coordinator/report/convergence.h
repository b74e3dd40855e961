// Whether a job's training error had settled, judged from its learning curve. docs/report.md has the rule.
#ifndef UFM_REPORT_CONVERGENCE_H
#define UFM_REPORT_CONVERGENCE_H

#include "coordinator/report/study.h"

#define CONVERGENCE_RULE                                                                                     \
    "A job has converged if it ran at least 16 epochs and 500 steps, and both its lowest and its median "    \
    "training error "                                                                                        \
    "over the last half are within 10% (plus the curve's own jitter) of those over the quarter before. "     \
    "One that has learnt little must be flatter, and one that has learnt nothing counts only once weight "   \
    "decay has had time to act. Under the step schedule this must hold before the rate is first cut, "       \
    "and the last two quarters must agree too."

// Why a finished job does not count as converged, or "". `variance` is that of its targets, summed.
const char *convergence_doubt(const StudyJob *job, double variance);

#endif
