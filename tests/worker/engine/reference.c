// Written from the definitions of the losses, the penalties and the optimisers, for clarity and not for
// speed.
#include "tests/worker/engine/reference.h"

#include <math.h>
#include <string.h>

Reference reference_create(Problem *problem, int member) {
    Reference reference = {.problem = problem,
                           .spec = &problem->spec,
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
        int width =
            i == 0 ? shape_layer(&reference.shape, 0).inputs : shape_layer(&reference.shape, i - 1).outputs;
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

static const float *inputs_of(const Reference *reference, Split split, int row) {
    return reference->member->inputs[split] + (size_t)row * reference->shape.inputs;
}

// `wave` counts through [EMBEDDING_WAVES][embedded].
static double angle_of(const Reference *reference, size_t wave, double x) {
    EmbeddingLayer layer = shape_embedding(&reference->shape);
    return 2 * M_PI * reference->weights[layer.frequency_at + wave] * x +
           reference->weights[layer.phase_at + wave];
}

static void embed(Reference *reference, const float *x) {
    EmbeddingLayer layer = shape_embedding(&reference->shape);
    size_t embedded = layer.inputs, waves = EMBEDDING_WAVES * embedded;
    double *columns = reference->activations[0];
    memset(columns, 0, EMBEDDING_FEATURES * embedded * sizeof *columns);
    for (size_t wave = 0; wave < waves; wave++) {
        size_t i = wave % embedded;
        double cosine = cos(angle_of(reference, wave, x[i]));
        for (size_t k = 0; k < EMBEDDING_FEATURES; k++)
            columns[k * embedded + i] += reference->weights[layer.mix_at + k * waves + wave] * cosine;
    }
    for (int i = 0; i < reference->shape.inputs; i++)
        columns[EMBEDDING_FEATURES * embedded + i] = x[i];
}

static void backward_embedding(Reference *reference, const float *x) {
    EmbeddingLayer layer = shape_embedding(&reference->shape);
    size_t embedded = layer.inputs, waves = EMBEDDING_WAVES * embedded;
    for (size_t wave = 0; wave < waves; wave++) {
        size_t i = wave % embedded;
        double angle = angle_of(reference, wave, x[i]), cosine = cos(angle), slope = -sin(angle);
        for (size_t k = 0; k < EMBEDDING_FEATURES; k++) {
            size_t mix = layer.mix_at + k * waves + wave;
            double delta = stored(reference, reference->deltas[0][k * embedded + i]);
            reference->gradients[mix] += delta * cosine;
            reference->gradients[layer.phase_at + wave] += delta * reference->weights[mix] * slope;
            reference->gradients[layer.frequency_at + wave] +=
                delta * reference->weights[mix] * slope * 2 * M_PI * x[i];
        }
    }
}

const double *reference_forward(Reference *reference, Split split, int row) {
    int depth = reference->shape.architecture.depth;
    bool rounds = reference->rounds_to_bf16;
    embed(reference, inputs_of(reference, split, row));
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

static double residual_of(double prediction, float target) {
    return isnan(target) ? 0 : prediction - target;
}

static double weight_of(const MemberSpec *member, Split split, int row) {
    return member->row_weights[split] ? member->row_weights[split][row] : 1;
}

static void add_row_gradient(Reference *reference, int row, int batch_rows) {
    const MemberSpec *member = reference->member;
    int depth = reference->shape.architecture.depth;
    const double *predictions = reference_forward(reference, SPLIT_TRAIN, row);
    const float *targets = member->targets[SPLIT_TRAIN] + (size_t)row * member->outputs;
    double divisor = (double)batch_rows * (member->loss == LOSS_MEAN ? member->outputs : 1);
    for (int o = 0; o < member->outputs; o++)
        reference->deltas[depth + 1][o] =
            stored(reference,
                   weight_of(member, SPLIT_TRAIN, row) * residual_of(predictions[o], targets[o]) / divisor);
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
    backward_embedding(reference, inputs_of(reference, SPLIT_TRAIN, row));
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
    bool decoupled = reference->spec->optimizer != OPTIMIZER_ADAM;
    gradient += decoupled ? 0 : shrinkage;
    *first = member->beta1 * *first + (1 - member->beta1) * gradient;
    *second = member->beta2 * *second + (1 - member->beta2) * gradient * gradient;
    double mean = *first / (1 - pow(member->beta1, count)),
           square = *second / (1 - pow(member->beta2, count));
    return mean / (sqrt(square) + member->epsilon) + (decoupled ? shrinkage : 0);
}

// X ← aX + (bA + cA²)X with A = XXᵀ, whichever side is longer. X is [rows][columns].
static void newton_schulz_step(Problem *problem, double *x, size_t rows, size_t columns) {
    double *square = problem_allocate(problem, rows * rows, sizeof(double));
    double *once = problem_allocate(problem, rows * columns, sizeof(double));
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < rows; j++) {
            for (size_t k = 0; k < columns; k++)
                square[i * rows + j] += x[i * columns + k] * x[j * columns + k];
            for (size_t k = 0; k < columns; k++)
                once[i * columns + k] += square[i * rows + j] * x[j * columns + k];
        }
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < columns; k++) {
            double twice = 0;
            for (size_t j = 0; j < rows; j++)
                twice += square[i * rows + j] * once[j * columns + k];
            x[i * columns + k] = 3.4445 * x[i * columns + k] - 4.775 * once[i * columns + k] + 2.0315 * twice;
        }
}

// Where an entry of [outputs][inputs + 1] lies among the parameters.
static size_t entry_of(Layer layer, size_t entry) {
    size_t inputs = layer.inputs, output = entry / (inputs + 1), input = entry % (inputs + 1);
    return input < inputs ? layer.weight_at + output * inputs + input : layer.bias_at + output;
}

static void descend_by_muon(Reference *reference, Layer layer, double rate, double clipping) {
    size_t rows = layer.outputs, columns = layer.inputs + 1;
    double *x = problem_allocate(reference->problem, rows * columns, sizeof(double)), squares = 0;
    for (size_t i = 0; i < rows * columns; i++) {
        double gradient = clipping * stored(reference, reference->gradients[entry_of(layer, i)]);
        double *velocity = &reference->slots[0][entry_of(layer, i)];
        *velocity = 0.95 * *velocity + 0.05 * gradient;
        x[i] = 0.95 * *velocity + 0.05 * gradient;
        squares += x[i] * x[i];
    }
    for (size_t i = 0; i < rows * columns; i++)
        x[i] /= fmax(sqrt(squares), 1e-7);
    for (int step = 0; step < 5; step++)
        newton_schulz_step(reference->problem, x, rows, columns);
    double decay = reference->member->penalty == PENALTY_WEIGHTS ? reference->member->weight_decay : 0;
    for (size_t i = 0; i < rows * columns; i++) {
        double *weight = &reference->weights[entry_of(layer, i)];
        *weight -= rate * (0.2 * sqrt((double)MAX(rows, columns)) * x[i] + decay * *weight);
    }
}

static void descend(Reference *reference, int64_t step) {
    const MemberSpec *member = reference->member;
    double rate = rate_at(reference->spec, member, step), clipping = clipping_factor(reference);
    Layer head = shape_layer(&reference->shape, reference->shape.architecture.depth);
    bool muon = reference->spec->optimizer == OPTIMIZER_MUON;
    for (int i = 0; muon && i < reference->shape.architecture.depth; i++)
        descend_by_muon(reference, shape_layer(&reference->shape, i), rate, clipping);
    size_t hidden_begin = shape_embedding(&reference->shape).end;
    for (size_t i = 0; i < reference->count; i++) {
        if (muon && i >= hidden_begin && i < head.weight_at)
            continue;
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
                          residual_of(predictions[i], targets[i]);
            squared_errors[o] += weight_of(member, split, row) * mapped * mapped;
        }
    }
}
