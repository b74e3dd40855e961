// The memory of a pack: every member's parameters, and one set of buffers that the members use in turn.
// It is a single allocation, whose size depends on neither the dataset nor the batch size, because a batch
// passes through the layers in chunks of rows.
#ifndef UFM_FUSED_NETWORK_H
#define UFM_FUSED_NETWORK_H

#include "common/base/error.h"
#include "worker/engine/cpu/fused/kernels.h"
#include "worker/engine/cpu/threads.h"
#include "worker/engine/spec.h"

// A layer's weights, or anything shaped like them.
typedef struct {
    Matrix weight; // [inputs][outputs], the transpose of shape.h's
    float *bias;
} FusedParameters;

// A chunk's values on their way from one layer to the next.
typedef struct {
    Matrix values;
    Matrix slopes;             // without data unless the activation keeps them
    Pattern by_row, by_column; // without words if no product could use them
    bool sparse;               // by_row describes the values, and skipping their zeros pays
} Activations;

typedef struct {
    int inputs, outputs;
    size_t weight_at, bias_at; // positions in a member's padded parameters
    FusedParameters gradient;
    Matrix deltas; // the loss's gradient for the outputs before the activation; alternate layers share the
                   // memory
} NetworkLayer;

// Its parameters come first among a member's.
typedef struct {
    int inputs;      // that are embedded; without any, the rest is not set
    Matrix gradient; // [EMBEDDING_PARAMETERS][inputs]
    Matrix deltas;   // the loss's gradient for the features
} NetworkEmbedding;

// Matrices for Newton–Schulz: the first two hold any hidden layer, and the others the square of its shorter
// side.
enum { MUON_ROOMS = 5, LARGE_MUON_ROOMS = 2 };

typedef struct {
    const Kernels *kernels;
    Threads *threads; // NULL for the caller's alone
    int depth;
    Activation activation;
    size_t parameter_count;                      // of one member, with the padding
    float *weights, *slots[MAX_OPTIMIZER_SLOTS]; // [members][parameter_count]; only pack_slots of the slots
    float *gradients;                            // [parameter_count]
    NetworkLayer layers[MAX_DEPTH + 1];          // the last is as wide as the widest member's
    Activations activations[MAX_DEPTH + 2];      // layer i reads entry i and writes entry i + 1
    Matrix head_gradient; // [outputs][inputs] of the last layer; without data unless it has very few outputs
    float *rounded[2];    // room for a product's two operands, under PRECISION_BF16; otherwise NULL
    NetworkEmbedding embedding;
    float *muon_rooms[MUON_ROOMS];
    void *memory;
} Network;

Status network_create(Network *network, const Kernels *kernels, const PackSpec *spec, Error *error);
void network_destroy(Network *network);

// Zeros are skipped only in products whose result is at least this wide.
static inline bool fills_a_panel(const Kernels *kernels, int width) {
    int lanes = kernels->lanes;
    return round_up(width, lanes) >= PANEL_VECTORS * lanes;
}

// One layer of a member's weights, or of a slot.
static inline FusedParameters layer_parameters(const NetworkLayer *layer, float *padded) {
    FusedParameters parameters = {layer->gradient.weight, padded + layer->bias_at};
    parameters.weight.data = padded + layer->weight_at;
    return parameters;
}

static inline Matrix embedding_parameters(const Network *network, float *padded) {
    Matrix parameters = network->embedding.gradient;
    parameters.data = padded;
    return parameters;
}

// These convert a member's weights, or a slot, from and to the layout of shape.h. NULL is imported as zeros.
void network_import(const Network *network, const Shape *shape, const float *flat, float *padded);
void network_export(const Network *network, const Shape *shape, float *padded, float *flat);

// Copies the corner [rows][columns] of a matrix to a row-major array.
void matrix_export(const Matrix *matrix, int rows, int columns, float *flat);

#endif
