// The checks that compare a path with itself, bit for bit.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/checks.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct {
    float *members[MAX_TEST_MEMBERS];
} States;

static Status save_states(Run *run, States *states, Error *error) {
    for (int m = 0; m < run->problem->spec.member_count; m++)
        TRY(run_state(run, m, problem_parameter_count(run->problem, m), &states->members[m], error));
    return STATUS_OK;
}

// Compares a member of the pack with the saved state of a member of the problem.
static Status require_same(Run *run, int in_pack, const States *saved, int member, Error *error) {
    size_t count = problem_parameter_count(run->problem, member);
    float *state;
    TRY(run_state(run, in_pack, count, &state, error));
    REQUIRE(saved->members[member] && memcmp((void *)state, (void *)saved->members[member],
                                             STATE_ARRAYS * count * sizeof(float)) == 0,
            error, "member %d's bits differ", member);
    return STATUS_OK;
}

Status check_resume(Run *run, Error *error) {
    enum { PAUSE = 37 };
    const Problem *problem = run->problem;
    States whole = {0}, paused = {0};
    TRY(run_train(run, 0, run->steps, error));
    TRY(save_states(run, &whole, error));
    TRY(run_restart(run, &problem->spec, 0, error));
    TRY(run_train(run, 0, PAUSE, error));
    TRY(save_states(run, &paused, error));
    TRY(run_restart(run, &problem->spec, 0, error));
    for (int m = 0; m < problem->spec.member_count; m++) {
        const float *state = paused.members[m];
        TRY(pack_set_state(run->pack, m, state, state + problem_parameter_count(problem, m), error));
    }
    TRY(run_train(run, PAUSE, 0, error));
    TRY(run_train(run, PAUSE, run->steps - PAUSE, error));
    for (int m = 0; m < problem->spec.member_count; m++)
        TRY(require_same(run, m, &whole, m, error));
    return STATUS_OK;
}

Status check_company(Run *run, Error *error) {
    States together = {0};
    TRY(run_train(run, 0, run->steps, error));
    TRY(save_states(run, &together, error));
    PackSpec alone = run->problem->spec;
    alone.member_count = 1;
    for (int m = 0; m < run->problem->spec.member_count; m++) {
        alone.members = &run->problem->members[m];
        TRY(run_restart(run, &alone, m, error));
        TRY(run_train(run, 0, run->steps, error));
        TRY(require_same(run, 0, &together, m, error));
    }
    return STATUS_OK;
}

Status check_threads(Run *run, Error *error) {
    States alone = {0};
    TRY(run_train(run, 0, run->steps, error));
    TRY(save_states(run, &alone, error));
    TRY(run_restart(run, &run->problem->spec, 0, error));
    TRY(pack_set_threads(run->pack, 3, error));
    TRY(run_train(run, 0, run->steps, error));
    for (int m = 0; m < run->problem->spec.member_count; m++)
        TRY(require_same(run, m, &alone, m, error));
    return STATUS_OK;
}

// Member 1 is kept at the start alone, and its neighbours once more, later on.
Status check_kept_weights(Run *run, Error *error) {
    States first = {0}, later = {0}, last = {0};
    TRY(pack_make_room_to_keep(run->pack, error));
    TRY(save_states(run, &first, error));
    pack_keep_weights(run->pack, (const bool[]){true, true, true});
    TRY(run_train(run, 0, run->steps, error));
    TRY(save_states(run, &later, error));
    pack_keep_weights(run->pack, (const bool[]){true, false, true});
    TRY(run_train(run, run->steps, run->steps, error));
    TRY(save_states(run, &last, error));
    for (int m = 0; m < run->problem->spec.member_count; m++) {
        void *expected = m == 1 ? first.members[m] : later.members[m], *found = last.members[m];
        size_t bytes = sizeof(float) * problem_parameter_count(run->problem, m);
        CHECK(expected && found && memcmp(found, expected, bytes) != 0, error);
        TRY(pack_get_kept_weights(run->pack, m, found, error));
        REQUIRE(memcmp(found, expected, bytes) == 0, error, "member %d's kept weights differ", m);
    }
    return STATUS_OK;
}

// cuBLAS may round one member's product otherwise than those of many.
Status check_lone_evaluation(Run *run, Error *error) {
    enum { STRIDE = 3 };
    double together[MAX_TEST_MEMBERS][STRIDE], alone[STRIDE];
    TRY(run_train(run, 0, run->steps, error));
    TRY(pack_evaluate(run->pack, SPLIT_VALIDATION, STRIDE, &together[0][0], error));
    for (int m = 0; m < run->problem->spec.member_count; m++) {
        TRY(pack_evaluate_member(run->pack, m, SPLIT_VALIDATION, alone, error));
        for (int i = 0; i < run->problem->members[m].outputs; i++)
            CHECK(fabs(alone[i] - together[m][i]) <= 1e-5 * together[m][i], error);
    }
    return STATUS_OK;
}

// Taking the steps one at a time shows which was the first with a non-finite loss.
static Status check_first_bad_step(Run *run, int64_t reported, Error *error) {
    TRY(run_restart(run, &run->problem->spec, 0, error));
    for (int64_t step = 0; step <= reported; step++) {
        int64_t diverged_at[MAX_TEST_MEMBERS];
        TRY(pack_train(run->pack, step, 1, diverged_at, error));
        CHECK(diverged_at[1] == (step == reported ? step : NOT_DIVERGED), error);
    }
    return STATUS_OK;
}

Status check_divergence(Run *run, Error *error) {
    int64_t diverged_at[MAX_TEST_MEMBERS];
    TRY(pack_train(run->pack, 0, run->steps, diverged_at, error));
    CHECK(diverged_at[0] == NOT_DIVERGED && diverged_at[2] == NOT_DIVERGED, error);
    CHECK(diverged_at[1] > 0 && diverged_at[1] < run->steps, error);
    States beside_wreck = {0};
    TRY(save_states(run, &beside_wreck, error));
    TRY(check_first_bad_step(run, diverged_at[1], error));
    run->problem->members[1].learning_rate = run->problem->members[0].learning_rate;
    TRY(run_restart(run, &run->problem->spec, 0, error));
    TRY(run_train(run, 0, run->steps, error));
    TRY(require_same(run, 0, &beside_wreck, 0, error));
    return require_same(run, 2, &beside_wreck, 2, error);
}

// The weights are all finite, and the predictions overflow where no target is known.
Status check_divergence_in_gaps(Run *run, Error *error) {
    Problem *problem = run->problem;
    size_t cells = (size_t)problem->spec.rows[SPLIT_TRAIN] * problem->members[1].outputs;
    float *unknown = problem_allocate(problem, cells, sizeof(float));
    for (size_t i = 0; i < cells; i++)
        unknown[i] = NAN;
    problem->members[1].targets[SPLIT_TRAIN] = unknown;
    TRY(run_restart(run, &problem->spec, 0, error));
    TRY(run_train(run, 0, run->steps, error));
    for (size_t i = 0; i < problem_parameter_count(problem, 1); i++)
        problem->weights[1][i] = 1e20f;
    TRY(run_restart(run, &problem->spec, 0, error));
    int64_t diverged_at[MAX_TEST_MEMBERS];
    TRY(pack_train(run->pack, 0, run->steps, diverged_at, error));
    CHECK(diverged_at[0] == NOT_DIVERGED && diverged_at[1] == 0, error);
    return STATUS_OK;
}

// A bias of −∞ only silences its unit, so the predictions stay finite.
Status check_non_finite_weight(Run *run, Error *error) {
    enum { STRIDE = 3 };
    Shape shape = member_shape(&run->problem->spec, 1);
    run->problem->weights[1][shape_layer(&shape, 0).bias_at] = -INFINITY;
    TRY(pack_set_state(run->pack, 1, run->problem->weights[1], NULL, error));
    double errors[MAX_TEST_MEMBERS][STRIDE];
    TRY(pack_evaluate(run->pack, SPLIT_TRAIN, STRIDE, &errors[0][0], error));
    for (int m = 0; m < run->problem->spec.member_count; m++)
        for (int i = 0; i < run->problem->members[m].outputs; i++)
            CHECK(m == 1 ? isnan(errors[m][i]) : isfinite(errors[m][i]), error);
    return STATUS_OK;
}

// With all its weights tiny, a network has no gradient to speak of, and the decay takes them below FLT_MIN.
Status check_denormals(Run *run, Error *error) {
    size_t count = problem_parameter_count(run->problem, 0);
    float *weights = run->problem->weights[0], *state;
    for (size_t i = 0; i < count; i++)
        weights[i] = -64 * FLT_MIN;
    TRY(pack_set_state(run->pack, 0, weights, NULL, error));
    TRY(run_train(run, 0, run->steps, error));
    TRY(run_state(run, 0, count, &state, error));
    CHECK(fabsf(state[0]) < 4 * FLT_MIN, error);
    for (size_t i = 0; i < count; i++)
        REQUIRE(fpclassify(state[i]) != FP_SUBNORMAL, error, "weight %zu is denormal", i);
    volatile float smallest = FLT_MIN;
    REQUIRE(smallest / 2 > 0, error, "the caller was left flushing denormals");
    return STATUS_OK;
}
