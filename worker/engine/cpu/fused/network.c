// Lays out a pack's memory. The layout runs twice: once to measure, and once to hand out the allocation.
#include "worker/engine/cpu/fused/network.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

typedef struct {
    char *memory; // NULL while measuring
    size_t used;
} Cursor;

static size_t round_size_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

static void *take(Cursor *cursor, size_t count, size_t size) {
    void *start = cursor->memory ? cursor->memory + cursor->used : NULL;
    cursor->used += round_size_up(count * size, CACHE_LINE);
    return start;
}

static Matrix take_matrix(const Network *network, Cursor *cursor, int rows, int columns) {
    Matrix matrix = matrix_shaped(rows, columns, network->kernels->lanes);
    matrix.data = take(cursor, matrix_size(&matrix), sizeof(float));
    return matrix;
}

static Pattern take_pattern(Cursor *cursor, int rows, int columns) {
    Pattern pattern = pattern_shaped(rows);
    pattern.words = take(cursor, pattern_size(&pattern, columns), sizeof(uint64_t));
    return pattern;
}

// The outputs of hidden layer `index` are in the next layer's forward product and gradient, and have the
// zeros of this layer's backward product.
static bool pattern_is_useful(const Network *network, int index) {
    return index < network->depth &&
           (fills_a_panel(network->kernels, network->layers[index + 1].outputs) ||
            (index > 0 && fills_a_panel(network->kernels, network->layers[index].inputs)));
}

static void lay_out_activations(Network *network, Cursor *cursor) {
    network->activations[0].values = take_matrix(network, cursor, CHUNK_ROWS, network->layers[0].inputs);
    for (int i = 0; i <= network->depth; i++) {
        Activations *outputs = &network->activations[i + 1];
        int width = network->layers[i].outputs;
        outputs->values = take_matrix(network, cursor, CHUNK_ROWS, width);
        if (keeps_slopes(network->activation)) {
            if (i < network->depth)
                outputs->slopes = take_matrix(network, cursor, CHUNK_ROWS, width);
        } else if (pattern_is_useful(network, i)) {
            outputs->by_row = take_pattern(cursor, CHUNK_ROWS, width);
            outputs->by_column = take_pattern(cursor, width, CHUNK_ROWS);
        }
    }
}

static void lay_out_deltas(Network *network, Cursor *cursor) {
    for (int parity = 0; parity < 2; parity++) {
        size_t size = 0;
        for (int i = parity; i <= network->depth; i += 2) {
            network->layers[i].deltas = network->activations[i + 1].values;
            size = MAX(size, matrix_size(&network->layers[i].deltas));
        }
        float *shared = take(cursor, size, sizeof(float));
        for (int i = parity; i <= network->depth; i += 2)
            network->layers[i].deltas.data = shared;
    }
}

// Returns how many floats its parameters take.
static size_t lay_out_embedding(Network *network, Cursor *cursor) {
    NetworkEmbedding *embedding = &network->embedding;
    if (embedding->inputs == 0)
        return 0;
    embedding->deltas = take_matrix(network, cursor, CHUNK_ROWS, EMBEDDING_FEATURES * embedding->inputs);
    embedding->gradient = matrix_shaped(EMBEDDING_PARAMETERS, embedding->inputs, network->kernels->lanes);
    return matrix_size(&embedding->gradient);
}

static void lay_out_layers(Network *network, Cursor *cursor) {
    size_t count = lay_out_embedding(network, cursor);
    for (int i = 0; i <= network->depth; i++) {
        NetworkLayer *layer = &network->layers[i];
        Matrix weight = matrix_shaped(layer->inputs, layer->outputs, network->kernels->lanes);
        layer->gradient.weight = weight;
        layer->weight_at = count;
        layer->bias_at = count + matrix_size(&weight);
        count = round_size_up(layer->bias_at + weight.columns, CACHE_LINE / sizeof(float));
    }
    network->parameter_count = count;
    network->gradients = take(cursor, count, sizeof(float));
    network->embedding.gradient.data = network->gradients;
    for (int i = 0; network->gradients && i <= network->depth; i++)
        network->layers[i].gradient = layer_parameters(&network->layers[i], network->gradients);
}

static void lay_out_rounded_operands(Network *network, Cursor *cursor) {
    size_t size = matrix_size(&network->activations[0].values);
    for (int i = 0; i <= network->depth; i++) {
        size = MAX(size, matrix_size(&network->layers[i].deltas));
        size = MAX(size, matrix_size(&network->layers[i].gradient.weight));
    }
    for (int i = 0; i < COUNT_OF(network->rounded); i++)
        network->rounded[i] = take(cursor, size, sizeof(float));
}

static void lay_out_muon_rooms(Network *network, Cursor *cursor) {
    size_t large = 0, small = 0;
    for (int i = 0; i < network->depth; i++) {
        int rows = network->layers[i].inputs + 1, columns = network->layers[i].outputs;
        Matrix whole = matrix_shaped(rows, columns, network->kernels->lanes);
        Matrix square = matrix_shaped(MIN(rows, columns), MIN(rows, columns), network->kernels->lanes);
        large = MAX(large, matrix_size(&whole));
        small = MAX(small, matrix_size(&square));
    }
    for (int i = 0; i < MUON_ROOMS; i++)
        network->muon_rooms[i] = take(cursor, i < LARGE_MUON_ROOMS ? large : small, sizeof(float));
}

static void lay_out(Network *network, const PackSpec *spec, Cursor *cursor) {
    lay_out_activations(network, cursor);
    lay_out_deltas(network, cursor);
    lay_out_layers(network, cursor);
    const NetworkLayer *head = &network->layers[network->depth];
    if (head->outputs <= ROW_MULTIPLE && spec->batch_size >= BLOCK_DEPTH)
        network->head_gradient = take_matrix(network, cursor, head->outputs, head->inputs);
    if (spec->precision == PRECISION_BF16)
        lay_out_rounded_operands(network, cursor);
    if (spec->optimizer == OPTIMIZER_MUON)
        lay_out_muon_rooms(network, cursor);
    size_t count = network->parameter_count * spec->member_count;
    network->weights = take(cursor, count, sizeof(float));
    for (int i = 0; i < pack_slots(spec); i++)
        network->slots[i] = take(cursor, count, sizeof(float));
}

static void choose_sizes(Network *network, const PackSpec *spec) {
    Shape shape = widest_shape(spec);
    network->embedding.inputs = shape.embedded;
    for (int i = 0; i <= network->depth; i++) {
        Layer layer = shape_layer(&shape, i);
        network->layers[i].inputs = layer.inputs;
        network->layers[i].outputs = layer.outputs;
    }
}

// Huge pages spare the TLB, and being physically contiguous they spread evenly over the sets of L2.
static void *allocate_zeros(size_t size) {
    size_t alignment = size >= HUGE_PAGE / 4 ? HUGE_PAGE : CACHE_LINE;
    size_t whole_size = round_size_up(size, alignment);
    void *memory = aligned_alloc(alignment, whole_size);
    if (!memory)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE)
        (void)madvise(memory, whole_size, MADV_HUGEPAGE); // only a hint
#endif
    return memset(memory, 0, size);
}

Status network_create(Network *network, const Kernels *kernels, const PackSpec *spec, Error *error) {
    *network =
        (Network){.kernels = kernels, .depth = spec->architecture.depth, .activation = spec->activation};
    choose_sizes(network, spec);
    Cursor measured = {0};
    lay_out(network, spec, &measured);
    network->memory = allocate_zeros(measured.used);
    if (!network->memory)
        return NO_MEMORY(error);
    lay_out(network, spec, &(Cursor){.memory = network->memory});
    return STATUS_OK;
}

void network_destroy(Network *network) {
    threads_stop(network->threads);
    free(network->memory);
}

void network_import(const Network *network, const Shape *shape, const float *flat, float *padded) {
    memset(padded, 0, network->parameter_count * sizeof *padded);
    Matrix embedding = embedding_parameters(network, padded);
    for (int input = 0; flat && input < shape->embedded; input++) {
        float *column = matrix_at(&embedding, 0, input);
        for (size_t row = 0; row < EMBEDDING_PARAMETERS; row++)
            column[row * embedding.stride] = flat[row * shape->embedded + input];
    }
    for (int i = 0; flat && i <= network->depth; i++) {
        Layer layer = shape_layer(shape, i);
        FusedParameters to = layer_parameters(&network->layers[i], padded);
        for (int output = 0; output < layer.outputs; output++) {
            const float *row = flat + layer.weight_at + (size_t)output * layer.inputs;
            float *column = matrix_at(&to.weight, 0, output);
            for (int input = 0; input < layer.inputs; input++)
                column[(size_t)input * to.weight.stride] = row[input];
            to.bias[output] = flat[layer.bias_at + output];
        }
    }
}

// Skipping a term can change the sign of a sum that is zero, and nothing else. No value depends on that sign,
// so it is dropped on the way out.
static float without_negative_zero(float value) {
    return value + 0.0f;
}

void network_export(const Network *network, const Shape *shape, float *padded, float *flat) {
    Matrix embedding = embedding_parameters(network, padded);
    matrix_export(&embedding, EMBEDDING_PARAMETERS, shape->embedded, flat);
    for (int i = 0; i <= network->depth; i++) {
        Layer layer = shape_layer(shape, i);
        FusedParameters from = layer_parameters(&network->layers[i], padded);
        for (int output = 0; output < layer.outputs; output++) {
            float *row = flat + layer.weight_at + (size_t)output * layer.inputs;
            const float *column = matrix_at(&from.weight, 0, output);
            for (int input = 0; input < layer.inputs; input++)
                row[input] = without_negative_zero(column[(size_t)input * from.weight.stride]);
            flat[layer.bias_at + output] = without_negative_zero(from.bias[output]);
        }
    }
}

void matrix_export(const Matrix *matrix, int rows, int columns, float *flat) {
    for (int column = 0; column < columns; column++) {
        const float *values = matrix_at(matrix, 0, column);
        for (size_t row = 0; row < (size_t)rows; row++)
            flat[row * columns + column] = without_negative_zero(values[row * matrix->stride]);
    }
}
