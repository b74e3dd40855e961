// The shape of a network, and the one layout in which its parameters are exchanged and stored: a flat
// float32 array holding, layer by layer, the weight [outputs][inputs] and then the bias [outputs].
// resnet.h describes a ResNet's array, which holds its running statistics too.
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
} Shape;

// Layers 0 to depth - 1 are followed by ReLU; layer `depth` is the last, and the only one
// that a ResNet has.
Layer shape_layer(const Shape *shape, int index);

size_t shape_parameter_count(const Shape *shape);

// The width of the last hidden layer.
int shape_feature_count(const Shape *shape);

#endif
