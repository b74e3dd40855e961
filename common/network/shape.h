// The shape of a network, and the one layout in which its parameters are exchanged and stored: a flat
// float32 array holding the embedding, if there is one, and then, layer by layer, the weight
// [outputs][inputs] and the bias [outputs]. resnet.h describes a ResNet's array, which holds its running
// statistics too.
#ifndef UFM_NETWORK_SHAPE_H
#define UFM_NETWORK_SHAPE_H

#include "common/network/limits.h"
#include "common/network/resnet.h"

// Stored in output folders: add new ones at the end.
typedef enum { ARCHITECTURE_MLP, ARCHITECTURE_RESNET18 } ArchitectureKind;

typedef struct {
    int depth; // hidden layers, at least 1
    int widths[MAX_DEPTH];
    ArchitectureKind kind;
} Architecture;

// A ResNet's features are its one "hidden layer", so shape_layer(shape, 1) is the last linear layer.
#define RESNET18 ((Architecture){.depth = 1, .widths = {RESNET_FEATURES}, .kind = ARCHITECTURE_RESNET18})

typedef struct {
    Architecture architecture;
    int inputs, outputs; // a ResNet ignores its inputs
    int embedded;        // so many of an MLP's first inputs get the periodic embedding; 0 for none
} Shape;

// The periodic embedding gives each of the first E = `embedded` inputs four features. For a row x:
//
//     wave[w][i]    = cos(2π × frequency[w][i] × x[i] + phase[w][i])      w < 8, i < E
//     feature[k][i] = the sum over w of mix[k][w][i] × wave[w][i]         k < 4
//
// The first layer reads 4E + inputs columns: feature[k][i] is column kE + i, and then come all the inputs as
// they are, embedded or not, so that x[j] is column 4E + j.
enum {
    EMBEDDING_WAVES = 8,
    EMBEDDING_FEATURES = 4,
    EMBEDDING_PARAMETERS = (2 + EMBEDDING_FEATURES) * EMBEDDING_WAVES, // of one input
};

// Positions in the flat array.
typedef struct {
    int inputs;          // E
    size_t frequency_at; // [EMBEDDING_WAVES][E]
    size_t phase_at;     // [EMBEDDING_WAVES][E], in radians
    size_t mix_at;       // [EMBEDDING_FEATURES][EMBEDDING_WAVES][E]
    size_t end;
} EmbeddingLayer;

// It is empty if nothing is embedded.
EmbeddingLayer shape_embedding(const Shape *shape);

// Layers 0 to depth - 1 are followed by the activation; layer `depth` is the last, and the only one
// that a ResNet has.
Layer shape_layer(const Shape *shape, int index);

size_t shape_parameter_count(const Shape *shape);

// The width of the last hidden layer.
int shape_feature_count(const Shape *shape);

#endif
