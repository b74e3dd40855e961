// The CPU's operations, member by member. The head is computed for a member's own outputs and not the padded
// ones, so that its bits do not depend on the company that it keeps.
#include "worker/engine/cpu/operations.h"

#include "worker/engine/arithmetic.h"
#include "worker/engine/cpu/embedding.h"
#include "worker/engine/cpu/loops.h"
#include "worker/engine/cpu/muon.h"
#include "worker/engine/cpu/product.h"

#include <math.h>
#include <stdlib.h>

enum { CACHE_LINE = 64 };

static Status allocate(void *context, size_t bytes, void **memory, Error *error) {
    (void)context;
    return posix_memalign(memory, CACHE_LINE, bytes) == 0 ? STATUS_OK : NO_MEMORY(error);
}

static void release(void *context, void *memory) {
    (void)context;
    free(memory);
}

static void clear(void *context, void *memory, size_t bytes) {
    (void)context;
    memset(memory, 0, bytes);
}

static void copy(void *context, void *to, const void *from, size_t bytes) {
    (void)context;
    memcpy(to, from, bytes);
}

static Status download(void *context, void *host, const void *memory, size_t bytes, Error *error) {
    (void)context, (void)error;
    memcpy(host, memory, bytes);
    return STATUS_OK;
}

static void gather(void *context, const DevicePack *pack, const Batch *batch) {
    (void)context;
    size_t inputs = pack->spec.input_count;
    for (int m = 0; m < pack->spec.member_count; m++) {
        const MemberSpec *member = &pack->spec.members[m];
        StepRows rows = {.first = batch->first_row};
        if (batch->first_row == ROWS_OF_STEP)
            rows = step_rows(&pack->spec, member, *pack->step);
        for (int i = 0; i < batch->rows; i++) {
            size_t row = step_row(&rows, i);
            if (inputs > 0)
                memcpy(tensor_of(batch->inputs, m) + i * inputs, member->inputs[batch->split] + row * inputs,
                       inputs * sizeof(float));
            memcpy(tensor_of(batch->targets, m) + (size_t)i * pack->outputs,
                   member->targets[batch->split] + row * member->outputs, member->outputs * sizeof(float));
        }
    }
}

// Room for one member's rounded input, weight and output gradient.
static size_t scratch_bytes(const DevicePack *pack, const Linear *layer) {
    size_t rows = layer->rows, inputs = layer->inputs, outputs = layer->outputs;
    size_t floats = rows * inputs + outputs * inputs + rows * outputs;
    return pack->spec.precision == PRECISION_BF16 ? floats * sizeof(float) : 0;
}

// The matrix itself, or under bf16 a rounded copy taken from the front of `*scratch`.
static Operand operand(const DevicePack *pack, Operand matrix, int rows, int columns, float **scratch) {
    if (pack->spec.precision != PRECISION_BF16)
        return matrix;
    float *copy = *scratch;
    *scratch += (size_t)rows * columns;
    for (size_t row = 0; row < (size_t)rows; row++)
        for (int i = 0; i < columns; i++)
            copy[row * columns + i] = round_to_bf16(matrix.data[row * matrix.pitch + i]);
    return (Operand){copy, columns, false};
}

static Operand matrix_of(Tensor tensor, int member, int pitch) {
    return (Operand){tensor_of(tensor, member), pitch, false};
}

static Operand transposed(Operand matrix) {
    matrix.transposed = true;
    return matrix;
}

static int own_outputs(const DevicePack *pack, const Linear *layer, int member) {
    return layer->role == LAYER_HEAD ? pack->spec.members[member].outputs : layer->outputs;
}

static void add_bias(const Linear *layer, int member, int outputs) {
    const float *bias = tensor_of(layer->bias, member);
    bool rectify = layer->role != LAYER_HEAD && layer->activation == ACTIVATION_RELU;
    for (size_t row = 0; row < (size_t)layer->rows; row++) {
        float *output = tensor_of(layer->output, member) + row * layer->outputs;
        for (int i = 0; i < outputs; i++) {
            float sum = output[i] + bias[i];
            output[i] = rectify ? relu(sum) : sum;
        }
    }
}

static void linear_forward(void *context, const DevicePack *pack, const Linear *layer) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++) {
        int rows = layer->rows, inputs = layer->inputs, outputs = own_outputs(pack, layer, m);
        float *scratch = layer->scratch;
        Operand input = operand(pack, matrix_of(layer->input, m, inputs), rows, inputs, &scratch);
        Operand weight = operand(pack, matrix_of(layer->weight, m, inputs), outputs, inputs, &scratch);
        product(rows, outputs, inputs, input, transposed(weight), tensor_of(layer->output, m),
                layer->outputs);
        add_bias(layer, m, outputs);
        if (layer->slopes.data)
            activate_array(layer->activation, (size_t)rows * outputs, tensor_of(layer->output, m),
                           tensor_of(layer->slopes, m));
    }
}

static void through_activation(const Linear *layer, int member, float pull) {
    float *gradient = tensor_of(layer->output_gradient, member);
    const float *output = tensor_of(layer->output, member);
    const float *slopes = layer->slopes.data ? tensor_of(layer->slopes, member) : output; // unused by ReLU
    for (size_t i = 0, count = (size_t)layer->rows * layer->outputs; i < count; i++)
        gradient[i] =
            activation_gradient(layer->activation, gradient[i], (Activated){output[i], slopes[i]}, pull);
}

static void sum_bias_gradient(const Linear *layer, int member, int outputs) {
    float *sums = tensor_of(layer->bias_gradient, member);
    memset(sums, 0, outputs * sizeof(float));
    for (size_t row = 0; row < (size_t)layer->rows; row++) {
        const float *gradient = tensor_of(layer->output_gradient, member) + row * layer->outputs;
        for (int i = 0; i < outputs; i++)
            sums[i] += gradient[i];
    }
}

static void backward_products(const DevicePack *pack, const Linear *layer, int m) {
    int rows = layer->rows, inputs = layer->inputs, outputs = own_outputs(pack, layer, m);
    float *scratch = layer->scratch;
    Operand gradient =
        operand(pack, matrix_of(layer->output_gradient, m, layer->outputs), rows, outputs, &scratch);
    Operand input = operand(pack, matrix_of(layer->input, m, inputs), rows, inputs, &scratch);
    product(outputs, inputs, rows, transposed(gradient), input, tensor_of(layer->weight_gradient, m), inputs);
    if (!layer->input_gradient.data)
        return;
    Operand weight = operand(pack, matrix_of(layer->weight, m, inputs), outputs, inputs, &scratch);
    product(rows, inputs, outputs, gradient, weight, tensor_of(layer->input_gradient, m), inputs);
}

static void linear_backward(void *context, const DevicePack *pack, const Linear *layers, int count) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++)
        for (int i = count - 1; i >= 0; i--) {
            const Linear *layer = &layers[i];
            float pull =
                layer->role == LAYER_FEATURES ? feature_pull(&pack->spec.members[m], layer->rows) : 0;
            if (layer->role != LAYER_HEAD)
                through_activation(layer, m, pull);
            sum_bias_gradient(layer, m, own_outputs(pack, layer, m));
            backward_products(pack, layer, m);
        }
}

static void loss(void *context, const DevicePack *pack, const Batch *batch) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++) {
        const MemberSpec *member = &pack->spec.members[m];
        const float *predictions = tensor_of(batch->predictions, m), *targets = tensor_of(batch->targets, m);
        float *gradient = tensor_of(batch->predictions_gradient, m);
        StepRows rows = step_rows(&pack->spec, member, *pack->step);
        float squares = 0;
        for (int row = 0; row < batch->rows; row++) {
            float scale = loss_scale(member, batch->rows) * step_row_weight(member, &rows, row);
            for (size_t i = (size_t)row * pack->outputs, end = i + member->outputs; i < end; i++) {
                CellLoss cell = cell_loss(predictions[i], targets[i], scale);
                squares += cell.square;
                gradient[i] = cell.gradient;
            }
        }
        if (!isfinite(squares) && pack->diverged_at[m] == NOT_DIVERGED)
            pack->diverged_at[m] = *pack->step;
    }
}

static ParameterArrays arrays_of(const Parameters *parameters, int member, int slots) {
    ParameterArrays arrays = {tensor_of(parameters->gradients, member),
                              .values = tensor_of(parameters->values, member)};
    for (int i = 0; i < slots; i++)
        arrays.slots[i] = tensor_of(parameters->slots[i], member);
    return arrays;
}

static float sum_of_squares(const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)values[i] * values[i];
    return (float)sum;
}

static void update(void *context, const DevicePack *pack, const Parameters *parameters) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++) {
        const MemberSpec *member = &pack->spec.members[m];
        UpdateRule rule = update_rule(&pack->spec, member, *pack->step);
        ParameterArrays arrays = arrays_of(parameters, m, rule.slots);
        if (member->clip_norm > 0)
            rule.gradient_scale = clipping_scale(member->clip_norm,
                                                 sum_of_squares(arrays.gradients, parameters->values.stride));
        pack->updates[m].rule = rule;
        size_t after_muon = MAX(parameters->trained_begin, parameters->muon_end);
        const ParameterRun runs[] = {{parameters->trained_begin, parameters->muon_begin, rule.other_decay},
                                     {after_muon, parameters->head_begin, rule.other_decay},
                                     {parameters->head_begin, parameters->head_end, rule.head_decay},
                                     {parameters->head_end, parameters->values.stride, rule.other_decay}};
        for (int i = 0; i < COUNT_OF(runs); i++)
            update_run(&rule, &arrays, runs[i]);
    }
}

static void next_step(void *context, const DevicePack *pack) {
    (void)context;
    ++*pack->step;
}

static void add_errors(void *context, const DevicePack *pack, const Batch *batch, double *sums) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++) {
        const MemberSpec *member = &pack->spec.members[m];
        for (size_t row = 0; row < (size_t)batch->rows; row++) {
            const float *prediction = tensor_of(batch->predictions, m) + row * pack->outputs;
            const float *target = tensor_of(batch->targets, m) + row * pack->outputs;
            for (int i = 0; i < member->outputs; i++) {
                double residual = reported_error(member, prediction, target, i);
                sums[(size_t)m * pack->outputs + i] +=
                    row_weight(member, batch->split, batch->first_row + row) * (residual * residual);
            }
        }
    }
}

static bool all_finite(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

static void flag_non_finite(void *context, const DevicePack *pack, const Parameters *parameters,
                            double *sums) {
    (void)context;
    for (int m = 0; m < pack->spec.member_count; m++)
        if (!all_finite(tensor_of(parameters->values, m), parameters->values.stride))
            for (int i = 0; i < pack->outputs; i++)
                sums[(size_t)m * pack->outputs + i] = NAN;
}

const Operations cpu_operations = {
    .uses_host_memory = true,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .copy = copy,
    .upload = copy,
    .download = download,
    .gather = gather,
    .scratch_bytes = scratch_bytes,
    .linear_forward = linear_forward,
    .linear_backward = linear_backward,
    .loss = loss,
    .embed = cpu_embed,
    .embedding_gradient = cpu_embedding_gradient,
    .update = update,
    .muon_blend = cpu_muon_blend,
    .muon_normalize = cpu_muon_normalize,
    .multiply = cpu_multiply,
    .muon_descend = cpu_muon_descend,
    .next_step = next_step,
    .add_errors = add_errors,
    .flag_non_finite = flag_non_finite,
    .images = &cpu_image_operations,
};
