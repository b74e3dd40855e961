// Written from the definitions of the losses, the penalties and the optimisers, for clarity and not for
// speed.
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
    for (int i = 0; i < MAX_OPTIMIZER_SLOTS; i++)
        reference.slots[i] = problem_allocate(problem, reference.count, sizeof(double));
    reference.gradients = problem_allocate(problem, reference.count, sizeof(double));
    for (size_t i = 0; i < reference.count; i++)
        reference.weights[i] = problem->weights[member][i];
    for (int i = 0; i <= reference.shape.architecture.depth + 1; i++) {
        int width = i == 0 ? reference.shape.inputs : shape_layer(&reference.shape, i - 1).outputs;
        reference.activations[i] = problem_allocate(problem, width, sizeof(double));
        reference.slopes[i] = problem_allocate(problem, width, sizeof(double));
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

double reference_activate(Activation activation, double x, double *slope) {
    double sigmoid = 1 / (1 + exp(-x)), below = (1 + erf(x / sqrt(2))) / 2;
    switch (activation) {
    case ACTIVATION_RELU:
        break;
    case ACTIVATION_SILU:
        *slope = sigmoid * (1 + x * (1 - sigmoid));
        return x * sigmoid;
    case ACTIVATION_GELU:
        *slope = below + x * exp(-x * x / 2) / sqrt(2 * M_PI);
        return x * below;
    case ACTIVATION_TANH:
        *slope = 1 - pow(tanh(x), 2);
        return tanh(x);
    }
    *slope = x > 0;
    return fmax(x, 0);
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
            if (index < depth)
                sum = stored(reference, reference_activate(reference->spec->activation, sum,
                                                           &reference->slopes[index + 1][o]));
            reference->activations[index + 1][o] = sum;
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
            reference->deltas[index][i] = stored(reference, delta * reference->slopes[index][i]);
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

static double rate_at(const PackSpec *spec, const MemberSpec *member, int64_t step) {
    double rate = member->learning_rate, t = (double)step;
    int64_t epoch = step / steps_per_epoch(spec);
    if (member->schedule == SCHEDULE_STEP && 2 * epoch >= spec->epochs)
        rate /= 4 * epoch >= 3 * spec->epochs ? 100 : 10;
    if (member->schedule == SCHEDULE_COSINE)
        rate *= (1 + cos(M_PI * t / (double)(spec->epochs * steps_per_epoch(spec)))) / 2;
    return member->warmup ? rate * fmin(1, (t + 1) / (double)member->warmup) : rate;
}

// What the rate multiplies, for one parameter.
static double direction(Reference *reference, size_t i, double gradient, double decay, int64_t step) {
    const MemberSpec *member = reference->member;
    double *first = &reference->slots[0][i], *second = &reference->slots[1][i];
    double shrinkage = decay * reference->weights[i], count = (double)step + 1;
    if (reference->spec->optimizer == OPTIMIZER_SGD)
        return *first = member->momentum * *first + gradient + shrinkage;
    bool decoupled = reference->spec->optimizer == OPTIMIZER_ADAMW;
    gradient += decoupled ? 0 : shrinkage;
    *first = member->beta1 * *first + (1 - member->beta1) * gradient;
    *second = member->beta2 * *second + (1 - member->beta2) * gradient * gradient;
    double mean = *first / (1 - pow(member->beta1, count)),
           square = *second / (1 - pow(member->beta2, count));
    return mean / (sqrt(square) + member->epsilon) + (decoupled ? shrinkage : 0);
}

static void descend(Reference *reference, int64_t step) {
    const MemberSpec *member = reference->member;
    double rate = rate_at(reference->spec, member, step), clipping = clipping_factor(reference);
    Layer head = shape_layer(&reference->shape, reference->shape.architecture.depth);
    for (size_t i = 0; i < reference->count; i++) {
        bool decays = member->penalty == PENALTY_WEIGHTS || (i >= head.weight_at && i < head.bias_at);
        double gradient = clipping * stored(reference, reference->gradients[i]);
        reference->weights[i] -=
            rate * direction(reference, i, gradient, decays ? member->weight_decay : 0, step);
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
        descend(reference, step);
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
