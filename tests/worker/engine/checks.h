// What the conformance cases assert. Each check takes a fresh pack that holds its problem's initial weights.
#ifndef UFM_TESTS_WORKER_ENGINE_CHECKS_H
#define UFM_TESTS_WORKER_ENGINE_CHECKS_H

#include "tests/worker/engine/conformance.h"
#include "tests/worker/engine/problem.h"

enum { CROWD = 135 }; // the members of one of the paper's packs

typedef struct {
    const Subject *subject;
    const Recipe *recipe;
    Problem *problem;
    Pack *pack;
    int steps;
    uint64_t digest; // of all the states that run_state has given
} Run;

// Replaces the run's pack with a new one for `spec`, whose first member is `first_member` of the problem.
// Members beyond the problem's last begin again with its first.
Status run_restart(Run *run, const PackSpec *spec, int first_member, Error *error);

// Trains, and fails if a member diverges.
Status run_train(Run *run, int64_t first_step, int64_t step_count, Error *error);

// The weights and then the slots of a member of the pack, in memory that the problem holds.
Status run_state(Run *run, int member, size_t parameter_count, float **state, Error *error);

// Against float64: accuracy.c
Status check_against_pytorch(Run *run, Error *error);
Status check_variants_against_pytorch(Run *run, Error *error);
Status check_against_reference(Run *run, Error *error);
Status check_crowd(Run *run, Error *error); // the problem's members, again and again
Status check_bf16_rounding(Run *run, Error *error);
Status check_small_decay(Run *run, Error *error); // member 0 has no decay and member 1 has

// Against the path itself: consistency.c
Status check_resume(Run *run, Error *error);
Status check_company(Run *run, Error *error);
Status check_threads(Run *run, Error *error);
Status check_kept_weights(Run *run, Error *error); // of three members
Status check_lone_evaluation(Run *run, Error *error);
Status check_divergence(Run *run, Error *error); // member 1 diverges
Status check_divergence_in_gaps(Run *run, Error *error);
Status check_non_finite_weight(Run *run, Error *error);
Status check_denormals(Run *run, Error *error);

#endif
