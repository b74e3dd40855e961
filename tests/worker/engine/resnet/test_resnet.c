// ResNet-18 on one device. Drawing and moving eleven million weights is most of the cost, so the tests share
// their cases and run in order. A GPU that this machine lacks is a skip.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/resnet/cases.h"

#include <math.h>
#include <string.h>

// What training changed in one of torchvision's tensors: its length, and its sum with random signs. An error
// in any value moves that sum by about the error's own length.
typedef struct {
    const char *name;
    double length, projection;
} Reference;

static const Reference references[CASE_COUNT][RESNET_TENSORS + 2] = {
#include "tests/worker/engine/resnet/references.inc"
};

// Shares of the length. From the usual start, a few ReLUs that rounding flips must fit.
static const double tolerances[CASE_COUNT] = {0.01, 0.003, 0.15};

typedef struct {
    Device *device;
    Case cases[CASE_COUNT];
    Pack *pack;
    float *kept; // a state
} Fixture;

static Status open_pack(Fixture *fixture, const PackSpec *spec, Error *error) {
    pack_destroy(fixture->pack);
    fixture->pack = NULL;
    return pack_create(fixture->device, spec, &fixture->pack, error);
}

// `start` is NULL for zeros. Storing a value in float32 is itself an error, however little it has moved.
static Status require_reference(const Reference *reference, double tolerance, const float *values,
                                const float *start, size_t count, Error *error) {
    double squares = 0, projection = 0, stored = 0;
    for (size_t i = 0; i < count; i++) {
        double change = (double)values[i] - (start ? start[i] : 0);
        squares += change * change;
        projection += change * (1 - 2 * (int)(random_bits(0, i) >> 63));
        stored += (double)values[i] * values[i];
    }
    double allowed = tolerance * reference->length + 2e-7 * sqrt(stored);
    REQUIRE(fabs(sqrt(squares) - reference->length) <= allowed &&
                fabs(projection - reference->projection) <= allowed,
            error, "%s has length %g and projection %g, and torchvision's %g and %g", reference->name,
            sqrt(squares), projection, reference->length, reference->projection);
    return STATUS_OK;
}

static Status require_errors_of_predictions(const Case *problem, Error *error) {
    int outputs = problem->member.outputs;
    for (int output = 0; output < outputs; output++) {
        double sum = 0;
        for (int i = output; i < problem->spec.rows[SPLIT_TEST] * outputs; i += outputs)
            sum += pow(problem->predictions[i] - problem->member.targets[SPLIT_TEST][i], 2);
        CHECK(fabs(problem->errors[output] / sum - 1) < 1e-4, error);
    }
    return STATUS_OK;
}

static Status agrees_with_torchvision(Fixture *fixture, int index, Error *error) {
    Case *problem = &fixture->cases[index];
    const Reference *reference = references[index];
    TRY(open_pack(fixture, &problem->spec, error));
    TRY(case_train(problem, fixture->pack, 0, problem->steps, error));
    TRY(case_evaluate(problem, fixture->pack, error));
    for (int i = 0; i < RESNET_TENSORS; i++, reference++) {
        ResnetTensor tensor = resnet_tensor(problem->member.outputs, i);
        CHECK(strcmp(tensor.name, reference->name) == 0, error);
        TRY(require_reference(reference, tolerances[index], problem->state + tensor.at,
                              problem->start + tensor.at, tensor.count, error));
    }
    size_t rows = problem->spec.rows[SPLIT_TEST];
    TRY(require_reference(reference, tolerances[index], problem->predictions, NULL,
                          rows * problem->member.outputs, error));
    TRY(require_reference(reference + 1, tolerances[index], problem->features, NULL, rows * RESNET_FEATURES,
                          error));
    return require_errors_of_predictions(problem, error);
}

static Status momentum_and_a_short_batch(Fixture *fixture, Error *error) {
    return agrees_with_torchvision(fixture, CASE_MOMENTUM, error);
}

// After that test.
static Status resuming_gives_the_same_bits(Fixture *fixture, Error *error) {
    Case *problem = &fixture->cases[CASE_MOMENTUM];
    memcpy(fixture->kept, problem->state, problem->count * sizeof(float));
    TRY(case_train(problem, fixture->pack, 0, 1, error));
    TRY(open_pack(fixture, &problem->spec, error));
    TRY(case_train(problem, fixture->pack, 1, 1, error));
    CHECK(memcmp(fixture->kept, problem->state, problem->count * sizeof(float)) == 0, error);
    return STATUS_OK;
}

// Four batches in a row also make a GPU reuse both of its deliveries without the host's waiting.
static Status evaluation_ignores_the_batch_size(Fixture *fixture, Error *error) {
    Case *problem = &fixture->cases[CASE_MOMENTUM];
    PackSpec spec = problem->spec;
    spec.batch_size = 1;
    TRY(open_pack(fixture, &spec, error));
    TRY(pack_set_state(fixture->pack, 0, problem->state, NULL, error));
    TRY(pack_evaluate(fixture->pack, SPLIT_TEST, MOST_OUTPUTS, problem->errors, error));
    return require_errors_of_predictions(problem, error);
}

// On the pack of that test. The stem's ReLU and pooling must not swallow a NaN.
static Status divergence_is_reported(Fixture *fixture, Error *error) {
    Case *problem = &fixture->cases[CASE_MOMENTUM];
    int64_t diverged_at;
    problem->state[resnet_unit(0).weight_at] = NAN;
    TRY(pack_set_state(fixture->pack, 0, problem->state, NULL, error));
    TRY(pack_train(fixture->pack, 3, 1, &diverged_at, error));
    CHECK(diverged_at == 3, error);
    return STATUS_OK;
}

static Status resizing_and_the_feature_penalty(Fixture *fixture, Error *error) {
    device_set_threads(fixture->device, 2);
    return agrees_with_torchvision(fixture, CASE_RESIZING, error);
}

// After that test. On a GPU, creating the pack checks the backward pass too.
static Status require_close_to_fp32(Fixture *fixture, Precision precision, double tolerance, Error *error) {
    const Case *problem = &fixture->cases[CASE_RESIZING];
    PackSpec spec = problem->spec;
    spec.precision = precision;
    float features[RESNET_FEATURES];
    TRY(open_pack(fixture, &spec, error));
    TRY(pack_set_state(fixture->pack, 0, problem->state, NULL, error));
    TRY(pack_forward(fixture->pack, 0, SPLIT_TEST, 0, 1, NULL, features, error));
    double gap = 0, length = 0;
    for (int i = 0; i < RESNET_FEATURES; i++) {
        gap += pow(features[i] - problem->features[i], 2);
        length += pow(problem->features[i], 2);
    }
    gap = sqrt(gap / length);
    REQUIRE(gap < tolerance && (precision != PRECISION_BF16 || gap > 1e-5), error, "the gap is %g", gap);
    return STATUS_OK;
}

static Status other_precisions_are_close(Fixture *fixture, Error *error) {
    TRY(require_close_to_fp32(fixture, PRECISION_TF32, 0.005, error));
    return require_close_to_fp32(fixture, PRECISION_BF16, 0.02, error);
}

static Status relus_that_differ_from_pixel_to_pixel(Fixture *fixture, Error *error) {
    return agrees_with_torchvision(fixture, CASE_USUAL_START, error);
}

// After that test. Its rows 1 and 2 are held out, and its test split begins at row 1.
static Status held_out_rows_are_the_validation_split(Fixture *fixture, Error *error) {
    const Case *problem = &fixture->cases[CASE_USUAL_START];
    MemberSpec member = problem->member;
    member.targets[SPLIT_VALIDATION] = member.targets[SPLIT_TEST];
    PackSpec spec = problem->spec;
    spec.members = &member;
    spec.images.held_out = (RowRange){1, 2};
    spec.batch_size = spec.rows[SPLIT_TRAIN] = spec.rows[SPLIT_VALIDATION] = 2;
    float trained, held_out;
    TRY(open_pack(fixture, &spec, error));
    TRY(pack_set_state(fixture->pack, 0, problem->state, NULL, error));
    TRY(pack_forward(fixture->pack, 0, SPLIT_TRAIN, 1, 1, &trained, NULL, error));
    TRY(pack_forward(fixture->pack, 0, SPLIT_VALIDATION, 1, 1, &held_out, NULL, error));
    const float *wanted = problem->predictions;
    float tolerance = 0.01f * fminf(fabsf(wanted[1] - wanted[0]), fabsf(wanted[2] - wanted[1]));
    CHECK(fabsf(held_out - wanted[1]) < tolerance && fabsf(trained - wanted[2]) < tolerance, error);
    return STATUS_OK;
}

// That case's one step of SGD shows its gradient. AdamW's first step follows from it.
static Status require_first_step_of_adamw(const Case *problem, const MemberSpec *member, const float *state,
                                          Error *error) {
    double squares = 0, gap = 0, travelled = 0, rate = member->learning_rate / (double)member->warmup;
    for (size_t i = RESNET_STATISTICS; i < problem->count; i++)
        squares +=
            ((double)problem->start[i] - problem->state[i]) * ((double)problem->start[i] - problem->state[i]);
    CHECK(sqrt(squares) / problem->member.learning_rate > 2 * member->clip_norm, error);
    double scale = member->clip_norm / sqrt(squares);
    for (size_t i = RESNET_STATISTICS; i < problem->count; i++) {
        double start = problem->start[i], gradient = scale * (start - problem->state[i]);
        double step = rate * (gradient / (fabs(gradient) + member->epsilon) + member->weight_decay * start);
        gap += (start - step - state[i]) * (start - step - state[i]);
        travelled += step * step;
    }
    REQUIRE(sqrt(gap / travelled) < 1e-3, error, "the step is off by %g", sqrt(gap / travelled));
    CHECK(memcmp((const char *)state, (const char *)problem->state, RESNET_STATISTICS * sizeof(float)) == 0,
          error);
    return STATUS_OK;
}

static Status adamw_warms_up_and_clips(Fixture *fixture, Error *error) {
    const Case *problem = &fixture->cases[CASE_USUAL_START];
    MemberSpec member = problem->member;
    member.beta1 = 0.9, member.beta2 = 0.999, member.epsilon = 1e-3;
    member.clip_norm = member.weight_decay = 1;
    member.warmup = 2;
    PackSpec spec = problem->spec;
    spec.members = &member;
    spec.optimizer = OPTIMIZER_ADAMW;
    int64_t diverged_at;
    TRY(open_pack(fixture, &spec, error));
    TRY(pack_set_state(fixture->pack, 0, problem->start, NULL, error));
    TRY(pack_train(fixture->pack, 0, 1, &diverged_at, error));
    TRY(pack_get_state(fixture->pack, 0, fixture->kept, NULL, error));
    return require_first_step_of_adamw(problem, &member, fixture->kept, error);
}

// Row 0 counts twice and the others not at all, whether by their weights or by their gaps.
static Status gaps_and_row_weights_reach_the_head(Fixture *fixture, Error *error) {
    const Case *problem = &fixture->cases[CASE_USUAL_START];
    const float targets[MOST_ROWS] = {3, NAN, 5, NAN, 7}, row_weights[MOST_ROWS] = {2, 1, 0, 1, 0};
    MemberSpec member = problem->member;
    member.targets[SPLIT_TRAIN] = targets;
    member.row_weights[SPLIT_TRAIN] = row_weights;
    PackSpec spec = problem->spec;
    spec.members = &member;
    Shape shape = member_shape(&spec, 0);
    Layer head = shape_layer(&shape, 1);
    memcpy(fixture->kept, problem->start, problem->count * sizeof(float));
    memset(fixture->kept + head.weight_at, 0, (problem->count - head.weight_at) * sizeof(float));
    double squared_error;
    int64_t diverged_at;
    TRY(open_pack(fixture, &spec, error));
    TRY(pack_set_state(fixture->pack, 0, fixture->kept, NULL, error));
    TRY(pack_evaluate(fixture->pack, SPLIT_TRAIN, 1, &squared_error, error));
    TRY(pack_train(fixture->pack, 0, 1, &diverged_at, error));
    TRY(pack_get_state(fixture->pack, 0, fixture->kept, NULL, error));
    CHECK(squared_error == 2 * 3 * 3 && diverged_at == NOT_DIVERGED, error); // every prediction is zero
    double wanted = member.learning_rate * 2.0 * 3 / spec.batch_size;
    CHECK(fabs(fixture->kept[head.bias_at] / wanted - 1) < 1e-5, error);
    return STATUS_OK;
}

static Status one_value_a_channel_is_refused(Fixture *fixture, Error *error) {
    PackSpec spec = fixture->cases[CASE_MOMENTUM].spec;
    spec.batch_size = spec.rows[SPLIT_TRAIN] - 1;
    spec.images.resized = (ImageSize){32, 32};
    CHECK(open_pack(fixture, &spec, error) == STATUS_BAD_INPUT, error);
    CHECK(resnet_smallest_batch((ImageSize){32, 33}) == 1, error);
    return STATUS_OK;
}

// A normal distribution's fourth moment is three times its variance squared.
static Status weights_are_drawn_like_torchvisions(Fixture *fixture, Error *error) {
    const float *start = fixture->cases[CASE_USUAL_START].start;
    for (int i = 0; i < RESNET_UNITS; i++) {
        ResnetUnit unit = resnet_unit(i);
        double squares = 0, fourths = 0, variance = 2.0 / (unit.outputs * unit.kernel * unit.kernel);
        enum { SAMPLE = 8192 };
        for (size_t at = unit.scale_at - SAMPLE; at < unit.scale_at; at++) {
            squares += pow(start[at], 2) / variance / SAMPLE;
            fourths += pow(start[at], 4) / variance / variance / SAMPLE;
        }
        CHECK(fabs(squares - 1) < 0.07 && fabs(fourths - 3) < 0.5, error);
        CHECK(start[unit.scale_at] == 1 && start[unit.variance_at] == 1, error);
        CHECK(start[unit.shift_at] == 0 && start[unit.mean_at] == 0, error);
    }
    return STATUS_OK;
}

static Status run_in_order(Fixture *fixture, Error *error) {
#define NAMED(test)                                                                                          \
    { #test, test }
    static const struct {
        const char *name;
        Status (*run)(Fixture *fixture, Error *error);
    } tests[] = {NAMED(weights_are_drawn_like_torchvisions),
                 NAMED(momentum_and_a_short_batch),
                 NAMED(resuming_gives_the_same_bits),
                 NAMED(evaluation_ignores_the_batch_size),
                 NAMED(divergence_is_reported),
                 NAMED(resizing_and_the_feature_penalty),
                 NAMED(other_precisions_are_close),
                 NAMED(relus_that_differ_from_pixel_to_pixel),
                 NAMED(held_out_rows_are_the_validation_split),
                 NAMED(adamw_warms_up_and_clips),
                 NAMED(gaps_and_row_weights_reach_the_head),
                 NAMED(one_value_a_channel_is_refused)};
    for (int i = 0; i < CASE_COUNT; i++)
        TRY(case_create(i, &fixture->cases[i], error));
    fixture->kept = malloc(fixture->cases[CASE_MOMENTUM].count * sizeof(float));
    CHECK(fixture->kept, error);
    for (int i = 0; i < COUNT_OF(tests); i++) {
        TRY_IN(tests[i].run(fixture, error), error, "%s", tests[i].name);
        printf("ok   %s\n", tests[i].name);
    }
    return STATUS_OK;
}

int main(int argc, char **argv) {
    Fixture fixture = {0};
    Error error;
    DeviceKind kind = argc > 1 && strcmp(argv[1], "cuda") == 0 ? DEVICE_CUDA : DEVICE_CPU;
    if (device_open(kind, 0, &fixture.device, &error) != STATUS_OK) {
        printf("skip %s\n", error.text);
        return EXIT_SKIPPED;
    }
    bool passed = run_in_order(&fixture, &error) == STATUS_OK;
    if (!passed)
        printf("FAIL %s\n", error.text);
    pack_destroy(fixture.pack);
    for (int i = 0; i < CASE_COUNT; i++)
        case_destroy(&fixture.cases[i]);
    free(fixture.kept);
    device_close(fixture.device);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
