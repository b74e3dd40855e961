#include "common/model/mlp_tensors.h"

#include "common/base/macros.h"
#include "common/job/architecture.h"

#include <string.h>

#define FREQUENCY "embedding.frequency"

enum { EMBEDDING_TENSORS = 3 };

// A tensor, and where it lies in the flat array.
typedef struct {
    ShortText name;
    int rank;
    size_t shape[MAX_TENSOR_RANK], at;
} Part;

static ShortText layer_name(int layer, const char *part) {
    ShortText name;
    snprintf(name.text, sizeof name.text, "%d.%s", 2 * layer, part); // the activations have the odd numbers
    return name;
}

static int count_parts(const Shape *shape) {
    return 2 * (shape->architecture.depth + 1) + (shape->embedded ? EMBEDDING_TENSORS : 0);
}

static Part part_of(const Shape *shape, int index) {
    if (index / 2 <= shape->architecture.depth) {
        Layer layer = shape_layer(shape, index / 2);
        size_t inputs = (size_t)layer.inputs, outputs = (size_t)layer.outputs;
        return index % 2 ? (Part){layer_name(index / 2, "bias"), 1, {outputs}, layer.bias_at}
                         : (Part){layer_name(index / 2, "weight"), 2, {outputs, inputs}, layer.weight_at};
    }
    EmbeddingLayer embedding = shape_embedding(shape);
    size_t inputs = (size_t)embedding.inputs;
    const Part parts[EMBEDDING_TENSORS] = {
        {{FREQUENCY}, 2, {EMBEDDING_WAVES, inputs}, embedding.frequency_at},
        {{"embedding.phase"}, 2, {EMBEDDING_WAVES, inputs}, embedding.phase_at},
        {{"embedding.mix"}, 3, {EMBEDDING_FEATURES, EMBEDDING_WAVES, inputs}, embedding.mix_at}};
    return parts[index - 2 * (shape->architecture.depth + 1)];
}

void mlp_add_tensors(const Model *model, FileBuilder *builder) {
    for (int i = 0; i < count_parts(&model->shape); i++) {
        Part part = part_of(&model->shape, i);
        StoredTensor tensor = {part.name.text, TENSOR_F32, part.rank, .data = model->weights + part.at};
        memcpy(tensor.shape, part.shape, sizeof tensor.shape);
        builder_add_tensor(builder, tensor);
    }
}

static Status read_layers(const TensorFile *file, int tensors, Shape *shape, Error *error) {
    for (int i = 0; i == 0 || 2 * i < tensors; i++) {
        const StoredTensor *weight = tensor_find(file, layer_name(i, "weight").text);
        const StoredTensor *bias = tensor_find(file, layer_name(i, "bias").text);
        if (!weight || !bias)
            return BAD_INPUT(error,
                             "it has no tensor '%s'; the tensors must be just those of PyTorch's "
                             "Sequential(Linear, ReLU, ..., Linear), or of torchvision's resnet18",
                             layer_name(i, weight ? "bias" : "weight").text);
        if (weight->rank != 2 || bias->rank != 1 || weight->shape[0] != bias->shape[0] ||
            MAX(weight->shape[0], weight->shape[1]) > MAX_WIDTH ||
            (i > 0 && weight->shape[1] != (size_t)shape->outputs))
            return BAD_INPUT(error, "the shape of '%s' does not fit its bias or the layer before it",
                             weight->name);
        if (i == 0)
            shape->inputs = (int)weight->shape[1];
        else
            TRY(architecture_add_layer(&shape->architecture, shape->outputs, error));
        shape->outputs = (int)weight->shape[0];
    }
    return shape->outputs <= MAX_TARGETS ? STATUS_OK
                                         : BAD_INPUT(error, "it has over %d outputs", MAX_TARGETS);
}

static Status read_shape(const TensorFile *file, Shape *shape, Error *error) {
    const StoredTensor *frequency = tensor_find(file, FREQUENCY);
    *shape = (Shape){0};
    TRY(read_layers(file, file->tensor_count - (frequency ? EMBEDDING_TENSORS : 0), shape, error));
    if (!frequency)
        return STATUS_OK;
    if (frequency->rank != 2 || frequency->shape[1] > (size_t)shape->inputs / (EMBEDDING_FEATURES + 1) ||
        shape->architecture.depth == 0)
        return BAD_INPUT(error, "its embedding does not fit its first layer");
    shape->embedded = (int)frequency->shape[1];
    shape->inputs -= EMBEDDING_FEATURES * shape->embedded;
    return STATUS_OK;
}

Status mlp_read_tensors(const TensorFile *file, Arena *arena, Model *model, Error *error) {
    TRY(read_shape(file, &model->shape, error));
    float *weights = ARENA_NEW(arena, float, shape_parameter_count(&model->shape));
    if (!weights)
        return NO_MEMORY(error);
    for (int i = 0; i < count_parts(&model->shape); i++) {
        Part part = part_of(&model->shape, i);
        const StoredTensor *tensor = tensor_find(file, part.name.text);
        if (!tensor || tensor->rank != part.rank ||
            memcmp(tensor->shape, part.shape, sizeof(size_t) * part.rank) != 0)
            return BAD_INPUT(error, "its tensor '%s' is missing, or has the wrong shape", part.name.text);
        tensor_to_floats(tensor, weights + part.at);
    }
    model->weights = weights;
    return STATUS_OK;
}
