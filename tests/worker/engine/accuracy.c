// The checks that compare a path with float64. Updates are judged layer by layer against the distance that
// the layer travelled, since a wrong gradient in a wide network moves no single weight far.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/checks.h"
#include "tests/worker/engine/pytorch_cases.h"
#include "tests/worker/engine/reference.h"

#include <math.h>

static const double weight_tolerance = 2e-5;

typedef struct {
    double update; // relative to the distance travelled; one flipped ReLU must fit
    double output; // relative to the largest output
} Tolerance;

static Tolerance tolerance_of(const Run *run) {
    Precision precision = run->problem->spec.precision;
    if (precision == PRECISION_BF16) // Muon magnifies the rounding of a gradient
        return (Tolerance){run->problem->spec.optimizer == OPTIMIZER_MUON ? 0.25 : 0.1, 1e-2};
    if (precision == PRECISION_TF32 && run->subject->has_tensor_cores)
        return (Tolerance){0.15, 1e-2};
    return (Tolerance){5e-3, 1e-5};
}

static double distance(const float *a, const double *b, size_t begin, size_t end) {
    double sum = 0;
    for (size_t i = begin; i < end; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

static Status require_each_close(const float *found, const double *wanted, size_t count, double tolerance,
                                 Error *error) {
    for (size_t i = 0; i < count; i++)
        REQUIRE(fabs(found[i] - wanted[i]) <= tolerance, error, "[%zu] is %.9g, not %.9g", i, found[i],
                wanted[i]);
    return STATUS_OK;
}

static Status train_to_weights(Run *run, const double *const *wanted, Error *error) {
    TRY(run_train(run, 0, run->steps, error));
    for (int m = 0; m < run->problem->spec.member_count; m++) {
        size_t count = problem_parameter_count(run->problem, m);
        float *state;
        TRY(run_state(run, m, count, &state, error));
        TRY_IN(require_each_close(state, wanted[m], count, weight_tolerance, error), error,
               "member %d: weight", m);
    }
    return STATUS_OK;
}

Status check_against_pytorch(Run *run, Error *error) {
    return train_to_weights(run, pytorch_weights, error);
}

Status check_variants_against_pytorch(Run *run, Error *error) {
    PackSpec *spec = &run->problem->spec;
    for (int i = 0; i < pytorch_variant_count; i++) {
        if (pytorch_variants[i].recipe != run->recipe)
            continue;
        spec->optimizer = pytorch_variants[i].optimizer;
        spec->activation = pytorch_variants[i].activation;
        if (!run->subject->path->accepts(run->subject->backend, spec))
            continue;
        TRY(run_restart(run, spec, 0, error));
        TRY_IN(train_to_weights(run, pytorch_variants[i].weights, error), error,
               "optimiser %d, activation %d", spec->optimizer, spec->activation);
    }
    return STATUS_OK;
}

static Status check_updates(const Run *run, int member, const float *state, const Reference *reference,
                            Error *error) {
    EmbeddingLayer embedding = shape_embedding(&reference->shape);
    size_t parts[] = {embedding.frequency_at, embedding.phase_at, embedding.mix_at, embedding.end};
    for (int part = 0; part < 3; part++) {
        double travelled =
            distance(run->problem->weights[member], reference->weights, parts[part], parts[part + 1]);
        double gap = distance(state, reference->weights, parts[part], parts[part + 1]);
        REQUIRE(gap <= tolerance_of(run).update * travelled, error,
                "the embedding's part %d moved %.3g and is off by %.3g", part, travelled, gap);
    }
    for (int i = 0; i <= reference->shape.architecture.depth; i++) {
        Layer layer = shape_layer(&reference->shape, i);
        size_t bounds[] = {layer.weight_at, layer.bias_at, layer.bias_at + layer.outputs};
        for (int part = 0; part < 2; part++) {
            size_t begin = bounds[part], end = bounds[part + 1];
            double travelled = distance(run->problem->weights[member], reference->weights, begin, end);
            double gap = distance(state, reference->weights, begin, end);
            // What storing the weights in float32 at every step may add, for those that hardly move.
            double storage = 6e-8 * sqrt((double)(end - begin) * run->steps / layer.inputs);
            REQUIRE(gap <= tolerance_of(run).update * travelled + storage, error,
                    "layer %d's %s moved %.3g and is off by %.3g", i, part ? "bias" : "weight", travelled,
                    gap);
        }
    }
    return STATUS_OK;
}

static Status check_row(const float *found, const double *wanted, int count, double tolerance, Error *error) {
    double largest = 0.25;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, fabs(wanted[i]));
    return require_each_close(found, wanted, count, tolerance * largest, error);
}

// Leaves out the first row, to see that the offset is honoured.
static Status check_forward(Run *run, int member, Split split, Reference *reference, Error *error) {
    int count = run->problem->spec.rows[split] - 1, outputs = reference->shape.outputs;
    if (count < 1)
        return STATUS_OK;
    size_t width = shape_feature_count(&reference->shape);
    float *predictions = problem_allocate(run->problem, (size_t)count * outputs, sizeof(float));
    float *features = problem_allocate(run->problem, count * width, sizeof(float));
    TRY(pack_forward(run->pack, member, split, 1, count, predictions, NULL, error));
    TRY(pack_forward(run->pack, member, split, 1, count, NULL, features, error));
    double tolerance = tolerance_of(run).output;
    for (int row = 0; row < count; row++) {
        const double *wanted = reference_forward(reference, split, row + 1);
        TRY_IN(check_row(predictions + (size_t)row * outputs, wanted, outputs, tolerance, error), error,
               "row %d: prediction", row + 1);
        wanted = reference->activations[reference->shape.architecture.depth];
        TRY_IN(check_row(features + row * width, wanted, (int)width, tolerance, error), error,
               "row %d: feature", row + 1);
    }
    return STATUS_OK;
}

static Status check_errors(Run *run, int member, Split split, Reference *reference, Error *error) {
    enum { STRIDE = 41 }; // wider than any case's outputs
    double found[MAX_TEST_MEMBERS][STRIDE], wanted[STRIDE];
    TRY(pack_evaluate(run->pack, split, STRIDE, &found[0][0], error));
    reference_evaluate(reference, split, wanted);
    for (int i = 0; i < reference->shape.outputs; i++)
        REQUIRE(fabs(found[member][i] - wanted[i]) <= tolerance_of(run).output * wanted[i], error,
                "split %d: output %d's squared error is %.9g, not %.9g", split, i, found[member][i],
                wanted[i]);
    return STATUS_OK;
}

static Reference reference_for(Run *run, int member) {
    Reference reference = reference_create(run->problem, member);
    reference.stores_bf16 =
        reference.rounds_to_bf16 && run->subject->has_tensor_cores && run->subject->path->rounds_as_plain;
    return reference;
}

static Status check_member(Run *run, int member, Error *error) {
    Reference reference = reference_for(run, member);
    reference_train(&reference, run->steps);
    float *state;
    TRY(run_state(run, member, reference.count, &state, error));
    TRY(check_updates(run, member, state, &reference, error));
    // From here on, only the forward pass is judged.
    for (size_t i = 0; i < reference.count; i++)
        reference.weights[i] = state[i];
    TRY(check_errors(run, member, SPLIT_TRAIN, &reference, error));
    TRY(check_errors(run, member, SPLIT_TEST, &reference, error));
    TRY(check_errors(run, member, SPLIT_VALIDATION, &reference, error));
    TRY(check_forward(run, member, SPLIT_VALIDATION, &reference, error));
    return check_forward(run, member, SPLIT_TEST, &reference, error);
}

Status check_against_reference(Run *run, Error *error) {
    TRY(run_train(run, 0, run->steps, error));
    for (int m = 0; m < run->problem->spec.member_count; m++)
        TRY_IN(check_member(run, m, error), error, "member %d", m);
    return STATUS_OK;
}

Status check_crowd(Run *run, Error *error) {
    PackSpec *spec = problem_allocate(run->problem, 1, sizeof *spec);
    MemberSpec *members = problem_allocate(run->problem, CROWD, sizeof *members);
    int kinds = run->problem->spec.member_count;
    for (int m = 0; m < CROWD; m++)
        members[m] = run->problem->members[m % kinds];
    *spec = run->problem->spec;
    spec->members = members;
    spec->member_count = CROWD;
    TRY(run_restart(run, spec, 0, error));
    TRY(run_train(run, 0, run->steps, error));
    for (int kind = 0; kind < kinds; kind++) {
        Reference reference = reference_for(run, kind);
        reference_train(&reference, run->steps);
        for (int m = kind; m < CROWD; m += kinds) {
            float *state;
            TRY(run_state(run, m, reference.count, &state, error));
            TRY_IN(check_updates(run, kind, state, &reference, error), error, "member %d", m);
        }
    }
    return STATUS_OK;
}

static Status check_rounded_predictions(Run *run, Reference *rounded, Reference *exact, Error *error) {
    int rows = run->problem->spec.rows[SPLIT_TRAIN];
    size_t outputs = exact->shape.outputs;
    float *predictions = problem_allocate(run->problem, rows * outputs, sizeof(float));
    TRY(pack_forward(run->pack, 0, SPLIT_TRAIN, 0, rows, predictions, NULL, error));
    double to_rounded = 0, to_exact = 0;
    for (int row = 0; row < rows; row++) {
        to_rounded +=
            distance(predictions + row * outputs, reference_forward(rounded, SPLIT_TRAIN, row), 0, outputs);
        to_exact +=
            distance(predictions + row * outputs, reference_forward(exact, SPLIT_TRAIN, row), 0, outputs);
    }
    REQUIRE(to_rounded < 0.1 * to_exact, error, "predictions are %.3g from bf16's and %.3g from fp32's",
            to_rounded, to_exact);
    return STATUS_OK;
}

// A path that left any operand unrounded would lie about as far from the rounded reference as from the exact.
Status check_bf16_rounding(Run *run, Error *error) {
    Reference rounded = reference_for(run, 0), exact = reference_create(run->problem, 0);
    exact.rounds_to_bf16 = false;
    TRY(check_rounded_predictions(run, &rounded, &exact, error));
    reference_train(&rounded, run->steps);
    reference_train(&exact, run->steps);
    TRY(run_train(run, 0, run->steps, error));
    float *state;
    TRY(run_state(run, 0, exact.count, &state, error));
    for (int i = 0; i <= exact.shape.architecture.depth; i++) {
        Layer layer = shape_layer(&exact.shape, i);
        double to_rounded = distance(state, rounded.weights, layer.weight_at, layer.bias_at + layer.outputs);
        double to_exact = distance(state, exact.weights, layer.weight_at, layer.bias_at + layer.outputs);
        REQUIRE(to_rounded < 0.1 * to_exact, error,
                "layer %d is %.3g from bf16's result and %.3g from fp32's", i, to_rounded, to_exact);
    }
    return STATUS_OK;
}

// The shrinkage is the difference that the decay made, along the initial weights.
Status check_small_decay(Run *run, Error *error) {
    TRY(run_train(run, 0, run->steps, error));
    double found = 0, wanted = 0;
    for (int m = 0; m < 2; m++) {
        Reference reference = reference_create(run->problem, m);
        reference_train(&reference, run->steps);
        float *state;
        TRY(run_state(run, m, reference.count, &state, error));
        for (size_t i = 0; i < reference.count; i++) {
            double direction = m == 0 ? run->problem->weights[m][i] : -run->problem->weights[m][i];
            found += direction * state[i];
            wanted += direction * reference.weights[i];
        }
    }
    REQUIRE(wanted > 0 && fabs(found / wanted - 1) <= 0.03, error, "the weights shrank by %.4g, not %.4g",
            found, wanted);
    return STATUS_OK;
}
