// A pack with made-up data and initial weights, drawn from the engine's own random streams.
#ifndef UFM_TESTS_WORKER_ENGINE_PROBLEM_H
#define UFM_TESTS_WORKER_ENGINE_PROBLEM_H

#include "worker/engine/engine.h"

enum { MAX_TEST_MEMBERS = 4 };
enum { STATE_ARRAYS = 1 + MAX_OPTIMIZER_SLOTS }; // the weights, and then the slots

typedef struct {
    PackSpec spec;                        // without its pointers
    MemberSpec members[MAX_TEST_MEMBERS]; // likewise; the seed also draws the weights and the targets
    bool maps_errors;                     // gives each member an error_map
    bool inputs_differ;                   // and inputs of its own, as folds do
    bool incomplete; // three targets in ten are unknown, and members with an even seed weigh their rows
} Recipe;

typedef struct Allocation Allocation;

typedef struct {
    PackSpec spec;
    MemberSpec members[MAX_TEST_MEMBERS];
    float *weights[MAX_TEST_MEMBERS];
    Allocation *allocations;
} Problem;

Problem *problem_create(const Recipe *recipe);
void problem_destroy(Problem *problem);

// Zeroed memory that lasts as long as the problem. Aborts if there is none.
void *problem_allocate(Problem *problem, size_t count, size_t size);

size_t problem_parameter_count(const Problem *problem, int member);

#endif
