// A member's parameters lie as in shape.h, except that each array is aligned, as tensor cores need, and the
// head has the outputs of the pack's widest member.
#include "worker/engine/mlp/mlp.h"

#include "worker/engine/activation.h"

#include <string.h>

static size_t weight_count(const Layer *layer) {
    return (size_t)layer->outputs * layer->inputs;
}

MlpLayout mlp_layout(const PackSpec *spec, int outputs) {
    Shape shape = {spec->architecture, spec->input_count, outputs, spec->embedded};
    MlpLayout layout = {.layer_count = spec->architecture.depth + 1};
    size_t end = aligned_count(shape_embedding(&shape).end);
    for (int i = 0; i < layout.layer_count; i++) {
        Layer layer = shape_layer(&shape, i);
        layer.weight_at = end;
        layer.bias_at = end + aligned_count(weight_count(&layer));
        end = layer.bias_at + aligned_count(layer.outputs);
        layout.layers[i] = layer;
    }
    return layout;
}

static Linear linear_sizes(const Mlp *mlp, int index, int rows) {
    const Layer *layer = &mlp->layout.layers[index];
    Linear linear = {.role = LAYER_HIDDEN,
                     .activation = mlp->activation,
                     .rows = rows,
                     .inputs = layer->inputs,
                     .outputs = layer->outputs};
    if (index == mlp->layout.layer_count - 2)
        linear.role = LAYER_FEATURES;
    if (index == mlp->layout.layer_count - 1)
        linear.role = LAYER_HEAD;
    return linear;
}

static Linear linear_at(const Mlp *mlp, int index, int first_member, const Batch *batch) {
    const Layer *layer = &mlp->layout.layers[index];
    const Parameters *parameters = &mlp->parameters;
    size_t start = first_member * parameters->values.stride;
    Linear linear = linear_sizes(mlp, index, batch->rows);
    linear.input = index > 0 ? mlp->activations[index - 1] : batch->inputs;
    linear.input_gradient = index > 0 ? mlp->gradients[(index - 1) % 2] : mlp->embedded_gradient;
    if (index == 0 && mlp->embedded.data)
        linear.input = mlp->embedded;
    linear.output = linear.role == LAYER_HEAD ? batch->predictions : mlp->activations[index];
    if (linear.role != LAYER_HEAD)
        linear.slopes = mlp->slopes[index];
    linear.output_gradient =
        linear.role == LAYER_HEAD ? batch->predictions_gradient : mlp->gradients[index % 2];
    linear.weight = tensor_from(parameters->operands, start + layer->weight_at);
    linear.weight_gradient = tensor_from(parameters->gradients, start + layer->weight_at);
    linear.bias = tensor_from(parameters->values, start + layer->bias_at);
    linear.bias_gradient = tensor_from(parameters->gradients, start + layer->bias_at);
    linear.scratch = mlp->scratch;
    return linear;
}

static EmbeddingPass embedding_pass(const Mlp *mlp, const DevicePack *pack, int first_member,
                                    const Batch *batch) {
    size_t start = first_member * mlp->parameters.values.stride;
    return (EmbeddingPass){.rows = batch->rows,
                           .inputs = pack->spec.input_count,
                           .embedded = pack->spec.embedded,
                           .input = batch->inputs,
                           .output = mlp->embedded,
                           .output_gradient = mlp->embedded_gradient,
                           .values = tensor_from(mlp->parameters.values, start),
                           .gradients = tensor_from(mlp->parameters.gradients, start)};
}

static Status create_parameters(Mlp *mlp, Memory *memory, const DevicePack *pack, int slots, Error *error) {
    int members = pack->spec.member_count;
    Parameters *parameters = &mlp->parameters;
    const Layer *head = &mlp->layout.layers[mlp->layout.layer_count - 1];
    size_t count = head->bias_at + head->outputs;
    parameters->head_begin = head->weight_at;
    parameters->head_end = head->bias_at;
    if (pack->spec.optimizer == OPTIMIZER_MUON) {
        parameters->muon_begin = mlp->layout.layers[0].weight_at;
        parameters->muon_end = head->weight_at;
    }
    TRY(memory_tensor(memory, members, count, &parameters->values, error));
    parameters->operands = parameters->values;
    parameters->operands.bf16 = parameters->gradients.bf16 = pack->stores_bf16;
    if (pack->stores_bf16)
        TRY(memory_tensor(memory, members, count, &parameters->operands, error));
    TRY(memory_tensor(memory, members, count, &parameters->gradients, error));
    for (int i = 0; i < slots; i++)
        TRY(memory_tensor(memory, members, count, &parameters->slots[i], error));
    // No operation writes the padding, and the update reads it.
    mlp->backend.operations->clear(
        mlp->backend.context, parameters->gradients.data,
        tensor_bytes(parameters->gradients, members * parameters->gradients.stride));
    return STATUS_OK;
}

static Status create_activations(Mlp *mlp, Memory *memory, const DevicePack *pack, int rows, Error *error) {
    const PackSpec *spec = &pack->spec;
    size_t widest[2] = {0, 0};
    for (int i = 0; i < spec->architecture.depth; i++) {
        size_t width = spec->architecture.widths[i];
        widest[i % 2] = MAX(widest[i % 2], width);
        mlp->activations[i].bf16 = mlp->gradients[i % 2].bf16 = pack->stores_bf16;
        TRY(memory_tensor(memory, spec->member_count, rows * width, &mlp->activations[i], error));
        if (keeps_slopes(mlp->activation))
            TRY(memory_tensor(memory, spec->member_count, rows * width, &mlp->slopes[i], error));
    }
    for (int i = 0; i < 2; i++)
        TRY(memory_tensor(memory, spec->member_count, spec->batch_size * widest[i], &mlp->gradients[i],
                          error));
    return STATUS_OK;
}

static Status create_embedding(Mlp *mlp, Memory *memory, const DevicePack *pack, int rows, Error *error) {
    size_t width = mlp->layout.layers[0].inputs;
    int members = pack->spec.member_count;
    mlp->embedded.bf16 = mlp->embedded_gradient.bf16 = pack->stores_bf16;
    TRY(memory_tensor(memory, members, rows * width, &mlp->embedded, error));
    return memory_tensor(memory, members, pack->spec.batch_size * width, &mlp->embedded_gradient, error);
}

static Status create_muon_tensors(Mlp *mlp, Memory *memory, int members, Error *error) {
    size_t largest = 0, side = 0;
    for (int i = 0; i < mlp->layout.layer_count - 1; i++) {
        size_t columns = mlp->layout.layers[i].inputs + 1, rows = mlp->layout.layers[i].outputs;
        largest = MAX(largest, rows * columns);
        side = MAX(side, MIN(rows, columns));
    }
    for (int i = 0; i < 2; i++) {
        TRY(memory_tensor(memory, members, largest, &mlp->muon_layers[i], error));
        TRY(memory_tensor(memory, members, side * side, &mlp->muon_squares[i], error));
    }
    return STATUS_OK;
}

static Status create_scratch(Mlp *mlp, Memory *memory, const DevicePack *pack, int rows, Error *error) {
    size_t most = 0;
    for (int i = 0; i < mlp->layout.layer_count; i++) {
        Linear linear = linear_sizes(mlp, i, rows);
        size_t bytes = mlp->backend.operations->scratch_bytes(pack, &linear);
        most = MAX(most, bytes);
    }
    return memory_allocate(memory, most, &mlp->scratch, error);
}

Status mlp_create(Mlp *mlp, Memory *memory, const DevicePack *pack, int rows, int slots, Error *error) {
    *mlp = (Mlp){.backend = memory->backend,
                 .activation = pack->spec.activation,
                 .layout = mlp_layout(&pack->spec, pack->outputs)};
    TRY(create_parameters(mlp, memory, pack, slots, error));
    TRY(create_activations(mlp, memory, pack, rows, error));
    if (pack->spec.embedded > 0)
        TRY(create_embedding(mlp, memory, pack, rows, error));
    if (pack->spec.optimizer == OPTIMIZER_MUON)
        TRY(create_muon_tensors(mlp, memory, pack->spec.member_count, error));
    return create_scratch(mlp, memory, pack, rows, error);
}

void mlp_forward(const Mlp *mlp, const DevicePack *pack, int first_member, const Batch *batch) {
    if (pack->spec.embedded > 0) {
        EmbeddingPass pass = embedding_pass(mlp, pack, first_member, batch);
        mlp->backend.operations->embed(mlp->backend.context, pack, &pass);
    }
    for (int i = 0; i < mlp->layout.layer_count; i++) {
        Linear linear = linear_at(mlp, i, first_member, batch);
        mlp->backend.operations->linear_forward(mlp->backend.context, pack, &linear);
    }
}

void mlp_backward(const Mlp *mlp, const DevicePack *pack, const Batch *batch) {
    Linear layers[MAX_DEPTH + 1];
    for (int i = 0; i < mlp->layout.layer_count; i++)
        layers[i] = linear_at(mlp, i, 0, batch);
    mlp->backend.operations->linear_backward(mlp->backend.context, pack, layers, mlp->layout.layer_count);
    if (pack->spec.embedded > 0) {
        EmbeddingPass pass = embedding_pass(mlp, pack, 0, batch);
        mlp->backend.operations->embedding_gradient(mlp->backend.context, pack, &pass);
    }
}

Tensor mlp_features(const Mlp *mlp) {
    return mlp->activations[mlp->layout.layer_count - 2];
}

void mlp_pad(const Mlp *mlp, const Shape *shape, const float *flat, float *padded) {
    memset(padded, 0, mlp->parameters.values.stride * sizeof(float));
    memcpy(padded, flat, shape_embedding(shape).end * sizeof(float));
    for (int i = 0; i < mlp->layout.layer_count; i++) {
        Layer from = shape_layer(shape, i), to = mlp->layout.layers[i];
        memcpy(padded + to.weight_at, flat + from.weight_at, weight_count(&from) * sizeof(float));
        memcpy(padded + to.bias_at, flat + from.bias_at, from.outputs * sizeof(float));
    }
}

void mlp_unpad(const Mlp *mlp, const Shape *shape, const float *padded, float *flat) {
    memcpy(flat, padded, shape_embedding(shape).end * sizeof(float));
    for (int i = 0; i < mlp->layout.layer_count; i++) {
        Layer from = mlp->layout.layers[i], to = shape_layer(shape, i);
        memcpy(flat + to.weight_at, padded + from.weight_at, weight_count(&to) * sizeof(float));
        memcpy(flat + to.bias_at, padded + from.bias_at, to.outputs * sizeof(float));
    }
}
