// One network in float64 and plain loops, a row at a time: the judge of every path and back end.
// It shares nothing with them but the row order, and is itself checked against PyTorch.
#ifndef UFM_TESTS_WORKER_ENGINE_REFERENCE_H
#define UFM_TESTS_WORKER_ENGINE_REFERENCE_H

#include "tests/worker/engine/problem.h"

typedef struct {
    Problem *problem;
    const PackSpec *spec;
    const MemberSpec *member;
    Shape shape;
    size_t count;
    bool rounds_to_bf16; // the operands of products
    bool stores_bf16;    // and every activation and gradient, as soon as it is computed
    double *weights, *gradients, *slots[MAX_OPTIMIZER_SLOTS];
    double *activations[MAX_DEPTH + 2]; // of one row: each layer's inputs, then the predictions
    double *slopes[MAX_DEPTH + 2], *deltas[MAX_DEPTH + 2];
} Reference;

// Starts from the problem's weights, and lasts as long as the problem.
Reference reference_create(Problem *problem, int member);

void reference_train(Reference *reference, int64_t step_count);

double reference_activate(Activation activation, double x, double *slope);

// Returns the predictions; the features are in activations[depth].
const double *reference_forward(Reference *reference, Split split, int row);

// squared_errors [outputs], as pack_evaluate defines them.
void reference_evaluate(Reference *reference, Split split, double *squared_errors);

#endif
