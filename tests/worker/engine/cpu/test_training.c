// Whole packs, wide enough for every kernel set to skip zeros. A copy of the table with another threshold
// forces the choice between skipping and not.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/cpu/suite.h"
#include "tests/worker/engine/problem.h"
#include "worker/engine/device.h"

#include <math.h>
#include <string.h>

enum { NEVER_SKIP = 0, ALWAYS_SKIP = 101, STEPS = 3, MEMBERS = 2 };

// The first batch is a chunk and a bit, and the second is short.
static const Recipe recipe = {
    .spec = {.architecture = {3, {131, 128, 150}, ARCHITECTURE_MLP},
             .input_count = 5,
             .rows = {CHUNK_ROWS + 20, 0},
             .batch_size = CHUNK_ROWS + 7,
             .epochs = 2,
             .member_count = MEMBERS},
    .members = {{.outputs = 3,
                 .seed = 1,
                 .shuffle = true,
                 .learning_rate = 0.05f,
                 .momentum = 0.5f,
                 .beta1 = 0.9,
                 .beta2 = 0.99,
                 .epsilon = 1e-8,
                 .clip_norm = 0.1f,
                 .penalty = PENALTY_FEATURES,
                 .weight_decay = 0.1f,
                 .feature_decay = 0.1f},
                {.outputs = 1, .seed = 2, .learning_rate = 0.05f, .epsilon = 1e-3, .weight_decay = 0.01f}},
};

// Muon's layers are oblong in both directions, and nearly square in both. The first two have two panels.
static const Recipe muon_recipe = {
    .spec = {.architecture = {4, {140, 131, 21, 26}, ARCHITECTURE_MLP},
             .input_count = 9,
             .embedded = 7,
             .optimizer = OPTIMIZER_MUON,
             .rows = {43, 0},
             .batch_size = 37,
             .epochs = 2,
             .member_count = MEMBERS},
    .members = {{.outputs = 3, .seed = 1, .shuffle = true, .learning_rate = 0.02f, .clip_norm = 0.1f},
                {.outputs = 1, .seed = 2, .learning_rate = 0.02f, .epsilon = 1e-3, .weight_decay = 0.1f}},
    .incomplete = true,
};

typedef struct {
    int64_t diverged_at[MEMBERS];
    double squared_errors[MEMBERS][3];
    float *states[MEMBERS]; // the weights and then the slots
} Outcome;

// The number of threads goes down by one at each step, until it is one.
static Status train_steps(Pack *pack, int threads, Outcome *outcome, Error *error) {
    int step = 0;
    for (; step < STEPS - 1 && threads - step > 1; step++) {
        TRY(pack_set_threads(pack, threads - step, error));
        TRY(pack_train(pack, step, 1, outcome->diverged_at, error));
    }
    TRY(pack_set_threads(pack, MAX(threads - step, 1), error));
    return pack_train(pack, step, STEPS - step, outcome->diverged_at, error);
}

static Status train_pack(Pack *pack, int threads, Problem *problem, Outcome *outcome, Error *error) {
    for (int m = 0; m < MEMBERS; m++)
        TRY(pack_set_state(pack, m, problem->weights[m], NULL, error));
    TRY(train_steps(pack, threads, outcome, error));
    for (int m = 0; m < MEMBERS; m++) {
        size_t count = problem_parameter_count(problem, m);
        outcome->states[m] = problem_allocate(problem, STATE_ARRAYS * count, sizeof(float));
        TRY(pack_get_state(pack, m, outcome->states[m], outcome->states[m] + count, error));
    }
    return pack_evaluate(pack, SPLIT_TRAIN, COUNT_OF(outcome->squared_errors[0]), outcome->squared_errors[0],
                         error);
}

static Status train_on_threads(Kernels kernels, int threads, Problem *problem, Outcome *outcome,
                               Error *error) {
    *outcome = (Outcome){0};
    Pack *pack = NULL;
    TRY(pack_create_on(&path_over_kernels, &kernels, &problem->spec, &pack, error));
    Status status = train_pack(pack, threads, problem, outcome, error);
    pack_destroy(pack);
    return status;
}

static Status train(Kernels kernels, int skip_below_percent, Problem *problem, Outcome *outcome,
                    Error *error) {
    kernels.skip_below_percent = skip_below_percent;
    return train_on_threads(kernels, 1, problem, outcome, error);
}

static Status require_same_member(const Problem *problem, int member, const Outcome *a, const Outcome *b,
                                  Error *error) {
    CHECK(a->diverged_at[member] == NOT_DIVERGED && b->diverged_at[member] == NOT_DIVERGED, error);
    size_t size = STATE_ARRAYS * problem_parameter_count(problem, member) * sizeof(float);
    REQUIRE(memcmp((const char *)a->states[member], (const char *)b->states[member], size) == 0, error,
            "the states of member %d differ", member);
    for (int i = 0; i < problem->members[member].outputs; i++)
        CHECK(a->squared_errors[member][i] == b->squared_errors[member][i], error);
    return STATUS_OK;
}

typedef Status (*ProblemCheck)(const Kernels *kernels, Problem *problem, Error *error);

static Status with_problem(ProblemCheck check, const Kernels *kernels, Error *error) {
    for (int bf16 = 0; bf16 < 2; bf16++) {
        Problem *problem = problem_create(&recipe);
        problem->spec.precision = bf16 ? PRECISION_BF16 : PRECISION_FP32;
        Status status = check(kernels, problem, error);
        problem_destroy(problem);
        TRY_IN(status, error, "%s", bf16 ? "bf16" : "fp32");
    }
    return STATUS_OK;
}

static Status compare_dense_with_sparse(const Kernels *dense_kernels, const Kernels *sparse_kernels,
                                        Problem *problem, Error *error) {
    Outcome dense, sparse;
    TRY(train(*dense_kernels, NEVER_SKIP, problem, &dense, error));
    TRY(train(*sparse_kernels, ALWAYS_SKIP, problem, &sparse, error));
    for (int m = 0; m < MEMBERS; m++)
        TRY(require_same_member(problem, m, &dense, &sparse, error));
    return STATUS_OK;
}

static Status check_skipping(const Kernels *kernels, Problem *problem, Error *error) {
    problem->spec.optimizer = problem->spec.precision == PRECISION_FP32 ? OPTIMIZER_ADAM : OPTIMIZER_SGD;
    return compare_dense_with_sparse(kernels, kernels, problem, error);
}

static Status check_threads(const Kernels *kernels, Problem *problem, Error *error) {
    problem->spec.activation = problem->spec.precision == PRECISION_FP32 ? ACTIVATION_RELU : ACTIVATION_SILU;
    Kernels halved = *kernels;
    halved.half_blocks = true;
    Outcome alone, together;
    TRY(train_on_threads(*kernels, 1, problem, &alone, error));
    TRY(train_on_threads(halved, 4, problem, &together, error));
    for (int m = 0; m < MEMBERS; m++)
        TRY(require_same_member(problem, m, &alone, &together, error));
    return STATUS_OK;
}

static Status check_against_avx2(const Kernels *kernels, Problem *problem, Error *error) {
    TRY(compare_dense_with_sparse(&avx2_kernels, kernels, problem, error));
    problem->spec.optimizer = OPTIMIZER_ADAMW;
    problem->spec.activation = problem->spec.precision == PRECISION_FP32 ? ACTIVATION_SILU : ACTIVATION_GELU;
    return compare_dense_with_sparse(&avx2_kernels, kernels, problem, error);
}

static Status check_muon(const Kernels *kernels, Problem *problem, Error *error) {
    Kernels skipping = *kernels;
    skipping.skip_below_percent = ALWAYS_SKIP;
    Outcome plainest, found;
    TRY(train(avx2_kernels, NEVER_SKIP, problem, &plainest, error));
    TRY(train_on_threads(skipping, 3, problem, &found, error));
    for (int m = 0; m < MEMBERS; m++)
        TRY(require_same_member(problem, m, &plainest, &found, error));
    return STATUS_OK;
}

// Once its weights are poisoned, member 0 must diverge at the first step. Member 1 trains after it in the
// same buffers, and must not notice.
static Status check_poison(const Kernels *kernels, Problem *problem, void (*poison)(const Shape *, float *),
                           Error *error) {
    Outcome clean, poisoned;
    Shape shape = member_shape(&problem->spec, 0);
    TRY(train(*kernels, ALWAYS_SKIP, problem, &clean, error));
    poison(&shape, problem->weights[0]);
    TRY(train(*kernels, ALWAYS_SKIP, problem, &poisoned, error));
    CHECK(poisoned.diverged_at[0] == 0, error);
    CHECK(isnan(poisoned.squared_errors[0][0]), error);
    return require_same_member(problem, 1, &clean, &poisoned, error);
}

// The first unit is never active, so no product that skips zeros reads the weights that leave it.
static void hide_infinity_behind_dead_unit(const Shape *shape, float *weights) {
    weights[shape_layer(shape, 0).bias_at] = -1000;
    weights[shape_layer(shape, 1).weight_at] = INFINITY;
}

// The weights are finite, but two units of the second layer overflow and meet as ∞ − ∞ in every unit of the
// third. A ReLU that turned NaN into zero would leave a finite loss.
static void overflow_into_nan(const Shape *shape, float *weights) {
    Layer second = shape_layer(shape, 1), third = shape_layer(shape, 2);
    weights[shape_layer(shape, 0).bias_at] = 1e30f;
    weights[second.weight_at] = weights[second.weight_at + second.inputs] = 1e30f;
    for (size_t unit = 0; unit < (size_t)third.outputs; unit++) {
        weights[third.weight_at + unit * third.inputs] = 1;
        weights[third.weight_at + unit * third.inputs + 1] = -1;
    }
}

static Status check_dead_unit(const Kernels *kernels, Problem *problem, Error *error) {
    return check_poison(kernels, problem, hide_infinity_behind_dead_unit, error);
}

static Status check_overflow(const Kernels *kernels, Problem *problem, Error *error) {
    return check_poison(kernels, problem, overflow_into_nan, error);
}

Status test_skipping_changes_no_bit(const Kernels *kernels, Error *error) {
    return with_problem(check_skipping, kernels, error);
}

Status test_threads_change_no_bit(const Kernels *kernels, Error *error) {
    return with_problem(check_threads, kernels, error);
}

Status test_bits_are_those_of_avx2(const Kernels *kernels, Error *error) {
    return with_problem(check_against_avx2, kernels, error);
}

Status test_dead_unit_hides_no_infinity(const Kernels *kernels, Error *error) {
    return with_problem(check_dead_unit, kernels, error);
}

Status test_relu_hides_no_nan(const Kernels *kernels, Error *error) {
    return with_problem(check_overflow, kernels, error);
}

Status test_muon_has_the_same_bits_everywhere(const Kernels *kernels, Error *error) {
    Problem *problem = problem_create(&muon_recipe);
    problem->spec.precision = kernels->pairs ? PRECISION_BF16 : PRECISION_FP32;
    Status status = check_muon(kernels, problem, error);
    problem_destroy(problem);
    return status;
}
