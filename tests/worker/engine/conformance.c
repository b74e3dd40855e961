// The table of cases, and its runner. The shapes are chosen to reach every branch of the kernels: widths on
// both sides of each vector, tile and thin-layer limit, and epochs with and without a short last batch.
#include "tests/worker/engine/conformance.h"

#include "tests/worker/engine/check.h"
#include "tests/worker/engine/checks.h"
#include "tests/worker/engine/pytorch_cases.h"
#include "worker/engine/device.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// clang-format off
#define PACK(members_, inputs, train_rows, test_rows, batch, depth, ...)                                      \
    .spec = {.member_count = (members_), .input_count = (inputs), .rows = {train_rows, test_rows},            \
             .batch_size = (batch), .epochs = 4, .architecture = {depth, {__VA_ARGS__}, ARCHITECTURE_MLP}}
#define MEMBER(outputs_, seed_, rate, ...)                                                                    \
    {.outputs = (outputs_), .seed = (seed_), .learning_rate = (rate), .shuffle = true, __VA_ARGS__}
#define PLAIN(outputs) MEMBER(outputs, 5, 0.05f, .weight_decay = 0.01f)
#define HEAVY(outputs) MEMBER(outputs, 6, 0.05f, .momentum = 0.8f, .loss = LOSS_MEAN, .schedule = SCHEDULE_STEP)
#define FEATURES(outputs)                                                                                     \
    MEMBER(outputs, 7, 0.05f, .penalty = PENALTY_FEATURES, .weight_decay = 0.1f, .feature_decay = 0.1f)
#define ADAM(epsilon_) .beta1 = 0.9, .beta2 = 0.999, .epsilon = (epsilon_)
#define FOLDS(inputs, train_rows, validation_rows, batch, depth, ...)                                         \
    .spec = {.member_count = 3, .input_count = (inputs), .rows = {train_rows, 2, validation_rows},            \
             .batch_size = (batch), .epochs = 25, .architecture = {depth, {__VA_ARGS__}, ARCHITECTURE_MLP}},  \
    .inputs_differ = true
#define CLIPPED(outputs)                                                                                      \
    MEMBER(outputs, 8, 0.01f, ADAM(1e-3), .clip_norm = 0.1f, .penalty = PENALTY_FEATURES, .weight_decay = 0.1f,\
           .feature_decay = 0.5f)
#define ANNEALED(outputs)                                                                                     \
    MEMBER(outputs, 9, 0.01f, ADAM(1e-4), .schedule = SCHEDULE_COSINE, .warmup = 3, .weight_decay = 0.1f)
#define HASTY(outputs) MEMBER(outputs, 10, 0.003f, .beta1 = 0.5, .beta2 = 0.8, .epsilon = 1e-3, .momentum = 0.5f)

static const Recipe small = {
    PACK(3, 5, 37, 9, 10, 2, 13, 7), .members = {PLAIN(3), HEAVY(1), FEATURES(2)}, .maps_errors = true};
static const Recipe odd = {
    PACK(3, 11, 101, 20, 45, 3, 67, 33, 50), .members = {FEATURES(3), HEAVY(2), PLAIN(1)}};
static const Recipe paper = {PACK(1, 11, 280, 8, 256, 3, 256, 256, 256), .members = {PLAIN(3)}};
static const Recipe paper_mixed = {
    PACK(3, 11, 280, 8, 256, 3, 256, 256, 256), .members = {PLAIN(3), HEAVY(1), FEATURES(2)}};
static const Recipe narrow = {
    PACK(2, 8, 640, 310, 300, 3, 16, 16, 16), .members = {HEAVY(2), MEMBER(1, 5, 0.05f, .clip_norm = 0.05f)}};
static const Recipe middling = {PACK(2, 11, 290, 8, 256, 3, 64, 64, 64), .members = {PLAIN(1), FEATURES(3)}};
static const Recipe wide = {PACK(2, 3, 30, 4, 19, 2, 531, 20), .members = {PLAIN(2), FEATURES(9)}};
static const Recipe many_columns = {
    PACK(2, 70, 40, 5, 33, 1, 41), .members = {FEATURES(37), HEAVY(18)}, .maps_errors = true};
static const Recipe deep = {PACK(1, 4, 20, 0, 20, 6, 24, 17, 32, 9, 16, 20), .members = {HEAVY(2)}};
static const Recipe ones = {PACK(2, 1, 3, 2, 1, 1, 1), .members = {PLAIN(1), FEATURES(1)}};
static const Recipe long_epochs = {PACK(2, 3, 131, 3, 3, 1, 9), .members = {PLAIN(2), HEAVY(1)}};
static const Recipe small_folds = {FOLDS(5, 37, 11, 10, 2, 13, 7), .members = {CLIPPED(3), ANNEALED(1), HASTY(2)}};
static const Recipe odd_folds = {FOLDS(17, 45, 6, 26, 2, 75, 33), .members = {CLIPPED(2), ANNEALED(9), HASTY(1)}};
// Muon meets tall, wide and square layers, and the embedding's columns cross vectors and panels.
static const Recipe embedded = {
    FOLDS(21, 45, 6, 39, 3, 40, 37, 44), .spec.embedded = 19, .members = {CLIPPED(2), ANNEALED(9), HASTY(1)},
    .incomplete = true};
static const Recipe small_embedded = {
    FOLDS(5, 37, 11, 10, 2, 13, 7), .spec.embedded = 5, .members = {CLIPPED(3), ANNEALED(1), HASTY(2)}};
static const Recipe many_embedded = {
    PACK(2, 140, 270, 5, 262, 1, 9), .spec.embedded = 131, .members = {ANNEALED(2), HASTY(1)}};
static const Recipe gaps = {
    PACK(3, 5, 300, 270, 290, 2, 13, 7), .members = {FEATURES(3), HEAVY(1), CLIPPED(18)}, .incomplete = true};
static const Recipe mapped_gaps = {
    PACK(2, 5, 37, 9, 10, 1, 13), .members = {PLAIN(3), HEAVY(6)}, .maps_errors = true, .incomplete = true};
static const Recipe no_epsilon = {
    PACK(2, 3, 9, 0, 9, 1, 5), .members = {MEMBER(1, 1, 0.01f, ADAM(0)), MEMBER(3, 2, 0.01f, ADAM(0))}};
// So large an epsilon keeps Adam's course smooth, and the two members side by side.
static const Recipe small_decay = {
    PACK(2, 4, 16, 0, 16, 1, 48),
    .members = {MEMBER(2, 1, 0.01f, ADAM(1)), MEMBER(2, 1, 0.01f, ADAM(1), .weight_decay = 1e-5f)}};
static const Recipe diverging = {
    PACK(3, 5, 37, 0, 10, 2, 40, 20), .members = {PLAIN(3), MEMBER(2, 1, 50, .momentum = 0.9f), HEAVY(1)}};
static const Recipe vanishing = {PACK(1, 2, 4, 0, 4, 1, 3), .members = {MEMBER(1, 0, 0.5f, .weight_decay = 1.5f)}};
// clang-format on

typedef struct {
    const char *name;
    Status (*check)(Run *run, Error *error);
    const Recipe *recipe;
    int steps;
    Precision precision;
    Optimizer optimizer;
    Activation activation;
    bool cpu_only, on_request;
} Case;

static const Case cases[] = {
    {"pytorch", check_against_pytorch, &pytorch_recipe, .steps = PYTORCH_STEPS},
    {"pytorch, each optimiser and activation", check_variants_against_pytorch, &pytorch_varied_recipe,
     .steps = PYTORCH_VARIED_STEPS},
    {"pytorch, gaps and row weights", check_variants_against_pytorch, &pytorch_incomplete_recipe,
     .steps = PYTORCH_VARIED_STEPS},
    {"pytorch, the embedding", check_variants_against_pytorch, &pytorch_embedded_recipe,
     .steps = PYTORCH_VARIED_STEPS},
    {"fp32 mixed outputs", check_against_reference, &small, .steps = 16},
    {"fp32 odd widths", check_against_reference, &odd, .steps = 4},
    {"fp32 256x3", check_against_reference, &paper, .steps = 2},
    {"fp32 16x3", check_against_reference, &narrow, .steps = 4},
    {"fp32 64x3", check_against_reference, &middling, .steps = 2},
    {"fp32 wide layer", check_against_reference, &wide, .steps = 3},
    {"fp32 many inputs and outputs", check_against_reference, &many_columns, .steps = 3},
    {"fp32 deep", check_against_reference, &deep, .steps = 34},
    {"fp32 sizes of one", check_against_reference, &ones, .steps = 7},
    {"fp32 long epochs", check_against_reference, &long_epochs, .steps = 90},
    {"fp32 folds, AdamW and SiLU", check_against_reference, &odd_folds, .steps = 4, PRECISION_FP32,
     OPTIMIZER_ADAMW, ACTIVATION_SILU},
    {"fp32 folds, Adam and ReLU", check_against_reference, &odd_folds, .steps = 3, PRECISION_FP32,
     OPTIMIZER_ADAM},
    {"fp32 padding, without an epsilon", check_against_reference, &no_epsilon, .steps = 3, PRECISION_FP32,
     OPTIMIZER_ADAM, ACTIVATION_GELU},
    {"fp32 gaps and row weights", check_against_reference, &gaps, .steps = 3},
    {"fp32 gaps and an error map", check_against_reference, &mapped_gaps, .steps = 5},
    {"fp32 Muon and ReLU", check_against_reference, &odd_folds, .steps = 3, PRECISION_FP32, OPTIMIZER_MUON},
    {"fp32 Muon, the embedding and gaps", check_against_reference, &embedded, .steps = 3, PRECISION_FP32,
     OPTIMIZER_MUON, ACTIVATION_SILU},
    {"fp32 Muon, many inputs embedded", check_against_reference, &many_embedded, .steps = 2, PRECISION_FP32,
     OPTIMIZER_MUON, ACTIVATION_TANH},
    {"tf32 Muon and the embedding", check_against_reference, &small_embedded, .steps = 3, PRECISION_TF32,
     OPTIMIZER_MUON, ACTIVATION_SILU},
    {"bf16 Muon and the embedding", check_against_reference, &embedded, .steps = 3, PRECISION_BF16,
     OPTIMIZER_MUON, ACTIVATION_SILU},
    {"tf32 folds, Adam and GELU", check_against_reference, &odd_folds, .steps = 3, PRECISION_TF32,
     OPTIMIZER_ADAM, ACTIVATION_GELU},
    {"tf32 odd widths", check_against_reference, &odd, .steps = 4, .precision = PRECISION_TF32},
    {"tf32 64x3", check_against_reference, &middling, .steps = 2, .precision = PRECISION_TF32},
    {"bf16 mixed outputs", check_against_reference, &small, .steps = 4, .precision = PRECISION_BF16},
    {"bf16 rounding, odd widths", check_bf16_rounding, &odd, .steps = 1, .precision = PRECISION_BF16},
    {"bf16 rounding, many columns", check_bf16_rounding, &many_columns, .steps = 1,
     .precision = PRECISION_BF16},
    {"bf16 rounding, 64x3", check_bf16_rounding, &middling, .steps = 1, .precision = PRECISION_BF16},
    {"bf16 folds, AdamW and tanh", check_against_reference, &small_folds, .steps = 4, PRECISION_BF16,
     OPTIMIZER_ADAMW, ACTIVATION_TANH},
    {"bf16 rounding, AdamW and SiLU", check_bf16_rounding, &odd_folds, .steps = 1, PRECISION_BF16,
     OPTIMIZER_ADAMW, ACTIVATION_SILU},
    {"135 members of 256x3, fp32", check_crowd, &paper_mixed, .steps = 2, .on_request = true},
    {"135 members of 256x3, tf32", check_crowd, &paper_mixed, .steps = 2, PRECISION_TF32, .on_request = true},
    {"135 members of 256x3, bf16", check_crowd, &paper_mixed, .steps = 2, PRECISION_BF16, .on_request = true},
    {"small decay", check_small_decay, &small_decay, .steps = 2000},
    {"small decay, AdamW", check_small_decay, &small_decay, .steps = 600, .optimizer = OPTIMIZER_ADAMW},
    {"resume", check_resume, &small, .steps = 100},
    {"resume, long epochs", check_resume, &long_epochs, .steps = 100},
    {"resume, bf16", check_resume, &many_columns, .steps = 40, .precision = PRECISION_BF16},
    {"resume, AdamW and SiLU", check_resume, &small_folds, .steps = 42, PRECISION_FP32, OPTIMIZER_ADAMW,
     ACTIVATION_SILU},
    {"resume, Muon and the embedding", check_resume, &small_embedded, .steps = 39, PRECISION_FP32,
     OPTIMIZER_MUON, ACTIVATION_SILU},
    {"kept weights", check_kept_weights, &small, .steps = 2},
    {"one member's errors", check_lone_evaluation, &small_folds, .steps = 1},
    {"one member's errors, with the embedding", check_lone_evaluation, &small_embedded, .steps = 1},
    {"same bits in any pack, Muon and the embedding", check_company, &embedded, .steps = 3, PRECISION_FP32,
     OPTIMIZER_MUON, ACTIVATION_SILU, .cpu_only = true},
    {"same bits in any pack, AdamW and GELU", check_company, &odd_folds, .steps = 4, PRECISION_FP32,
     OPTIMIZER_ADAMW, ACTIVATION_GELU, .cpu_only = true},
    {"same bits in any pack", check_company, &odd, .steps = 4, .cpu_only = true},
    {"same bits on three threads", check_threads, &wide, .steps = 2, .cpu_only = true},
    {"divergence", check_divergence, &diverging, .steps = 36},
    {"divergence where no target is known", check_divergence_in_gaps, &small, .steps = 2},
    {"non-finite weight", check_non_finite_weight, &small, .steps = 0},
    {"denormals", check_denormals, &vanishing, .steps = 6, .cpu_only = true},
};

Status run_restart(Run *run, const PackSpec *spec, int first_member, Error *error) {
    pack_destroy(run->pack);
    run->pack = NULL;
    TRY(pack_create_on(run->subject->path, run->subject->backend, spec, &run->pack, error));
    for (int m = 0; m < spec->member_count; m++)
        TRY(pack_set_state(run->pack, m,
                           run->problem->weights[(first_member + m) % run->problem->spec.member_count], NULL,
                           error));
    return STATUS_OK;
}

Status run_train(Run *run, int64_t first_step, int64_t step_count, Error *error) {
    const int64_t *replays = run->subject->replays;
    int64_t diverged_at[CROWD], replays_before = replays ? *replays : 0;
    for (int m = 0; m < CROWD; m++)
        diverged_at[m] = m == 0 ? 0 : NOT_DIVERGED; // every pack has a member 0, and must overwrite this
    TRY(pack_train(run->pack, first_step, step_count, diverged_at, error));
    REQUIRE(!replays || *replays - replays_before == step_count, error, "not every step was a replay");
    for (int m = 0; m < CROWD; m++)
        REQUIRE(diverged_at[m] == NOT_DIVERGED, error, "member %d diverged at step %d", m,
                (int)diverged_at[m]);
    return STATUS_OK;
}

Status run_state(Run *run, int member, size_t parameter_count, float **state, Error *error) {
    *state = problem_allocate(run->problem, STATE_ARRAYS * parameter_count, sizeof(float));
    TRY(pack_get_state(run->pack, member, *state, *state + parameter_count, error));
    for (size_t i = 0; i < STATE_ARRAYS * parameter_count; i++) {
        uint32_t bits;
        memcpy(&bits, *state + i, sizeof bits);
        run->digest =
            random_bits(run->digest, isnan((*state)[i]) ? 1 : bits); // processors differ in their NaNs
    }
    return STATUS_OK;
}

typedef enum { PASSED, FAILED, SKIPPED, VERDICT_COUNT } Verdict;

static Verdict run_case(const Subject *subject, const Case *test, uint64_t *digest, Error *error) {
    Run run = {.subject = subject,
               .recipe = test->recipe,
               .problem = problem_create(test->recipe),
               .steps = test->steps};
    run.problem->spec.precision = test->precision;
    run.problem->spec.optimizer = test->optimizer;
    run.problem->spec.activation = test->activation;
    Verdict verdict = SKIPPED;
    if (test->cpu_only && subject->is_gpu)
        error_write(error, "promised on a CPU only");
    else if (!subject->path->accepts(subject->backend, &run.problem->spec))
        error_write(error, "the path leaves this pack to another");
    else if (run_restart(&run, &run.problem->spec, 0, error) == STATUS_OK &&
             test->check(&run, error) == STATUS_OK)
        verdict = PASSED;
    else
        verdict = FAILED;
    pack_destroy(run.pack);
    problem_destroy(run.problem);
    *digest = random_bits(*digest, run.digest);
    return verdict;
}

int run_conformance(const Subject *subject, const char *filter) {
    static const char *const words[VERDICT_COUNT] = {"ok  ", "FAIL", "skip"};
    int counts[VERDICT_COUNT] = {0};
    uint64_t digest = 0;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *found = strstr(cases[i].name, filter);
        if (!found || (cases[i].on_request && (!*filter || found != cases[i].name)))
            continue;
        Error error = {""};
        Verdict verdict = run_case(subject, &cases[i], &digest, &error);
        counts[verdict]++;
        printf("%s %s: %s%s%s\n", words[verdict], subject->path->name, cases[i].name, *error.text ? ": " : "",
               error.text);
        (void)fflush(stdout);
    }
    printf("bits %016" PRIx64 "\n", digest);
    printf("%d passed, %d failed, %d skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
    if (counts[FAILED])
        return EXIT_FAILURE;
    return counts[PASSED] ? EXIT_SUCCESS : EXIT_SKIPPED;
}
