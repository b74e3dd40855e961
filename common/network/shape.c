#include "common/network/shape.h"

EmbeddingLayer shape_embedding(const Shape *shape) {
    size_t waves = (size_t)EMBEDDING_WAVES * shape->embedded;
    return (EmbeddingLayer){.inputs = shape->embedded,
                            .frequency_at = 0,
                            .phase_at = waves,
                            .mix_at = 2 * waves,
                            .end = (size_t)EMBEDDING_PARAMETERS * shape->embedded};
}

Layer shape_layer(const Shape *shape, int index) {
    const Architecture *architecture = &shape->architecture;
    if (architecture->kind == ARCHITECTURE_RESNET18)
        return resnet_head(shape->outputs);
    Layer layer = {.outputs = EMBEDDING_FEATURES * shape->embedded + shape->inputs};
    size_t end = shape_embedding(shape).end;
    for (int i = 0; i <= index; i++) {
        layer.inputs = layer.outputs;
        layer.outputs = i < architecture->depth ? architecture->widths[i] : shape->outputs;
        layer.weight_at = end;
        layer.bias_at = end + (size_t)layer.outputs * layer.inputs;
        end = layer.bias_at + layer.outputs;
    }
    return layer;
}

size_t shape_parameter_count(const Shape *shape) {
    Layer last = shape_layer(shape, shape->architecture.depth);
    return last.bias_at + last.outputs;
}

int shape_feature_count(const Shape *shape) {
    return shape->architecture.widths[shape->architecture.depth - 1];
}
