// Some small packs, and what PyTorch makes of them in float64.
#ifndef UFM_TESTS_WORKER_ENGINE_PYTORCH_CASES_H
#define UFM_TESTS_WORKER_ENGINE_PYTORCH_CASES_H

#include "tests/worker/engine/problem.h"

enum { PYTORCH_STEPS = 40, PYTORCH_VARIED_STEPS = 12 };

// SGD and ReLU, with odd widths, a short last batch, momentum, a schedule, both losses, both penalties and
// mixed output counts.
extern const Recipe pytorch_recipe;
extern const double *const pytorch_weights[]; // [member][parameter], to nine decimals

typedef struct {
    const Recipe *recipe;
    Optimizer optimizer;
    Activation activation;
    const double *weights[MAX_TEST_MEMBERS];
} PytorchVariant;

// Trained with every optimiser and activation. One member has the cosine schedule; the other warms up, clips,
// and has the feature penalty.
extern const Recipe pytorch_varied_recipe;
// The same members, with gaps and row weights, and then also with an embedding.
extern const Recipe pytorch_incomplete_recipe, pytorch_embedded_recipe;
extern const PytorchVariant pytorch_variants[];
extern const int pytorch_variant_count;

#endif
