// Written from the definitions of the losses, the penalties and SGD, for clarity and not for speed.
#include "tests/worker/engine/reference.h"

#include <math.h>
#include <string.h>

Reference reference_create(Problem *problem, int member) {
    Reference reference = {.spec = &problem->spec,
                           .member = &problem->members[member],
                           .shape = member_shape(&problem->spec, member),
                           .count = problem_parameter_count(problem, member),
                           .rounds_to_bf16 = problem->spec.precision == PRECISION_BF16};
    reference.weights = problem_allocate(problem, reference.count, sizeof(double));
    reference.velocities = problem_allocate(problem, reference.count, sizeof(double));
    reference.gradients = problem_allocate(problem, reference.count, sizeof(double));
    for (size_t i = 0; i < reference.count; i++)
        reference.weights[i] = problem->weights[member][i];
    for (int i = 0; i <= reference.shape.architecture.depth + 1; i++) {
        int width = i == 0 ? reference.shape.inputs : shape_layer(&reference.shape, i - 1).outputs;
        reference.activations[i] = problem_allocate(problem, width, sizeof(double));
        reference.deltas[i] = problem_allocate(problem, width, sizeof(double));
    }
    return reference;
}

// Eight significant bits, ties to even.
static double nearest_bf16(double value) {
    int exponent;
    double fraction = frexpf((float)value, &exponent);
    return ldexp(nearbyint(fraction * 256), exponent - 8);
}

static double times(bool rounds_to_bf16, double a, double b) {
    return rounds_to_bf16 ? nearest_bf16(a) * nearest_bf16(b) : a * b;
}

static double stored(const Reference *reference, double value) {
    return reference->stores_bf16 ? nearest_bf16(value) : value;
}

const double *reference_forward(Reference *reference, Split split, int row) {
    int depth = reference->shape.architecture.depth, inputs = reference->shape.inputs;
    bool rounds = reference->rounds_to_bf16;
    for (int i = 0; i < inputs; i++)
        reference->activations[0][i] = reference->member->inputs[split][(size_t)row * inputs + i];
    for (int index = 0; index <= depth; index++) {
        Layer layer = shape_layer(&reference->shape, index);
        const double *input = reference->activations[index];
        for (int o = 0; o < layer.outputs; o++) {
            const double *weights = reference->weights + layer.weight_at + (size_t)o * layer.inputs;
            double sum = reference->weights[layer.bias_at + o];
            for (int i = 0; i < layer.inputs; i++)
                sum += times(rounds, weights[i], input[i]);
            reference->activations[index + 1][o] = index < depth ? stored(reference, fmax(sum, 0)) : sum;
        }
    }
    return reference->activations[depth + 1];
}

static void backward_layer(Reference *reference, int index) {
    Layer layer = shape_layer(&reference->shape, index);
    bool rounds = reference->rounds_to_bf16;
    const double *input = reference->activations[index];
    double *below = reference->deltas[index];
    memset(below, 0, layer.inputs * sizeof *below);
    for (int o = 0; o < layer.outputs; o++) {
        double delta = reference->deltas[index + 1][o];
        const double *weights = reference->weights + layer.weight_at + (size_t)o * layer.inputs;
        double *gradients = reference->gradients + layer.weight_at + (size_t)o * layer.inputs;
        reference->gradients[layer.bias_at + o] += delta;
        for (int i = 0; delta != 0 && i < layer.inputs; i++) {
            gradients[i] += times(rounds, delta, input[i]);
            below[i] += times(rounds, delta, weights[i]);
        }
    }
}

static void add_row_gradient(Reference *reference, int row, int batch_rows) {
    const MemberSpec *member = reference->member;
    int depth = reference->shape.architecture.depth;
    const double *predictions = reference_forward(reference, SPLIT_TRAIN, row);
    const float *targets = member->targets[SPLIT_TRAIN] + (size_t)row * member->outputs;
    double divisor = (double)batch_rows * (member->loss == LOSS_MEAN ? member->outputs : 1);
    for (int o = 0; o < member->outputs; o++)
        reference->deltas[depth + 1][o] = stored(reference, (predictions[o] - targets[o]) / divisor);
    for (int index = depth; index > 0; index--) {
        backward_layer(reference, index);
        bool penalised = index == depth && member->penalty == PENALTY_FEATURES;
        for (int i = 0; i < reference->shape.architecture.widths[index - 1]; i++) {
            double activation = reference->activations[index][i];
            double delta = stored(reference, reference->deltas[index][i]);
            if (penalised)
                delta += member->feature_decay * activation / batch_rows;
            reference->deltas[index][i] = activation > 0 ? stored(reference, delta) : 0;
        }
    }
    backward_layer(reference, 0);
}

static double clipping_factor(const Reference *reference) {
    double squares = 0, limit = reference->member->clip_norm;
    for (size_t i = 0; i < reference->count; i++)
        squares += pow(stored(reference, reference->gradients[i]), 2);
    return limit > 0 ? fmin(1, limit / (sqrt(squares) + 1e-6)) : 1;
}

static void descend(Reference *reference, int64_t epoch) {
    const MemberSpec *member = reference->member;
    double rate = member->learning_rate;
    if (member->schedule == SCHEDULE_STEP && 2 * epoch >= reference->spec->epochs)
        rate /= 4 * epoch >= 3 * reference->spec->epochs ? 100 : 10;
    double clipping = clipping_factor(reference);
    Layer head = shape_layer(&reference->shape, reference->shape.architecture.depth);
    for (size_t i = 0; i < reference->count; i++) {
        bool decays = member->penalty == PENALTY_WEIGHTS || (i >= head.weight_at && i < head.bias_at);
        double gradient = clipping * stored(reference, reference->gradients[i]) +
                          (decays ? member->weight_decay * reference->weights[i] : 0);
        reference->velocities[i] = member->momentum * reference->velocities[i] + gradient;
        reference->weights[i] -= rate * reference->velocities[i];
    }
}

void reference_train(Reference *reference, int64_t step_count) {
    const PackSpec *spec = reference->spec;
    int rows = spec->rows[SPLIT_TRAIN];
    for (int64_t step = 0; step < step_count; step++) {
        int64_t epoch = step / steps_per_epoch(spec);
        RowOrder order = epoch_order(reference->member->seed, epoch, rows);
        int first = (int)(step % steps_per_epoch(spec)) * spec->batch_size;
        int end = MIN(first + spec->batch_size, rows);
        memset(reference->gradients, 0, reference->count * sizeof(double));
        for (int i = first; i < end; i++)
            add_row_gradient(reference, reference->member->shuffle ? (int)row_order_at(&order, i) : i,
                             end - first);
        descend(reference, epoch);
    }
}

void reference_evaluate(Reference *reference, Split split, double *squared_errors) {
    const MemberSpec *member = reference->member;
    int outputs = member->outputs;
    memset(squared_errors, 0, outputs * sizeof *squared_errors);
    for (int row = 0; row < reference->spec->rows[split]; row++) {
        const double *predictions = reference_forward(reference, split, row);
        const float *targets = member->targets[split] + (size_t)row * outputs;
        for (int o = 0; o < outputs; o++) {
            double mapped = 0;
            for (int i = 0; i < outputs; i++)
                mapped += (member->error_map ? member->error_map[o * outputs + i] : o == i) *
                          (predictions[i] - targets[i]);
            squared_errors[o] += mapped * mapped;
        }
    }
}
