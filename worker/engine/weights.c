// Initial weights, as PyTorch and torchvision distribute them. Each tensor has a stream of its own.
#include "worker/engine/engine.h"

#include <math.h>

static void draw_uniform(uint64_t seed, int tensor, float bound, size_t count, float *values) {
    uint64_t key = random_key(seed, RANDOM_WEIGHTS, (uint64_t)tensor);
    for (size_t i = 0; i < count; i++)
        values[i] = bound * random_signed_unit(key, i);
}

// Box and Muller's method, which makes two values at a time; `count` is even.
static void draw_normal(uint64_t seed, int tensor, double deviation, size_t count, float *values) {
    uint64_t key = random_key(seed, RANDOM_WEIGHTS, (uint64_t)tensor);
    for (size_t i = 0; i < count; i += 2) {
        double radius = deviation * sqrt(-2 * log((1 - (double)random_signed_unit(key, i)) / 2));
        double angle = M_PI * random_signed_unit(key, i + 1);
        values[i] = (float)(radius * cos(angle));
        values[i + 1] = (float)(radius * sin(angle));
    }
}

static void draw_linear(Layer layer, uint64_t seed, int index, float *weights) {
    float bound = (float)(1 / sqrt(layer.inputs));
    draw_uniform(seed, 2 * index, bound, layer.bias_at - layer.weight_at, weights + layer.weight_at);
    draw_uniform(seed, 2 * index + 1, bound, (size_t)layer.outputs, weights + layer.bias_at);
}

static void draw_unit(uint64_t seed, int index, float *state) {
    ResnetUnit unit = resnet_unit(index);
    double deviation = sqrt(2.0 / (unit.outputs * unit.kernel * unit.kernel));
    draw_normal(seed, 2 * index, deviation, unit.scale_at - unit.weight_at, state + unit.weight_at);
    for (int c = 0; c < unit.outputs; c++) {
        state[unit.scale_at + c] = state[unit.variance_at + c] = 1;
        state[unit.shift_at + c] = state[unit.mean_at + c] = 0;
    }
}

// The sum of twelve uniform values is close to normal, and needs no libm.
static void draw_nearly_normal(uint64_t seed, int tensor, double deviation, size_t count, float *values) {
    enum { TERMS = 12 };
    uint64_t key = random_key(seed, RANDOM_WEIGHTS, (uint64_t)tensor);
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t term = 0; term < TERMS; term++)
            sum += random_signed_unit(key, i * TERMS + term);
        values[i] = (float)(deviation * sum / 2);
    }
}

static void draw_embedding(EmbeddingLayer layer, uint64_t seed, float scale, float *weights) {
    enum { FREQUENCIES = 2 * (MAX_DEPTH + 1), PHASES, MIX }; // streams beyond those of any linear layer
    size_t waves = (size_t)EMBEDDING_WAVES * layer.inputs;
    draw_nearly_normal(seed, FREQUENCIES, scale, waves, weights + layer.frequency_at);
    draw_uniform(seed, PHASES, (float)M_PI, waves, weights + layer.phase_at);
    draw_uniform(seed, MIX, (float)(1 / sqrt(EMBEDDING_WAVES)), EMBEDDING_FEATURES * waves,
                 weights + layer.mix_at);
}

void draw_initial_weights(const Shape *shape, uint64_t seed, float embedding_scale, float *weights) {
    if (shape->architecture.kind == ARCHITECTURE_MLP) {
        draw_embedding(shape_embedding(shape), seed, embedding_scale, weights);
        for (int i = 0; i <= shape->architecture.depth; i++)
            draw_linear(shape_layer(shape, i), seed, i, weights);
        return;
    }
    for (int i = 0; i < RESNET_UNITS; i++)
        draw_unit(seed, i, weights);
    draw_linear(resnet_head(shape->outputs), seed, RESNET_UNITS, weights);
}
