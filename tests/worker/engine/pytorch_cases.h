// A pack with odd widths, a short last batch, momentum, a schedule, both losses, both penalties and mixed
// output counts, and what PyTorch makes of it in float64.
#ifndef UFM_TESTS_WORKER_ENGINE_PYTORCH_CASES_H
#define UFM_TESTS_WORKER_ENGINE_PYTORCH_CASES_H

#include "tests/worker/engine/problem.h"

enum { PYTORCH_STEPS = 40 };

extern const Recipe pytorch_recipe;
extern const double *const pytorch_weights[]; // [member][parameter], to nine decimals

#endif
