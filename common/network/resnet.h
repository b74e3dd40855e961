// torchvision's ResNet-18 with any number of outputs: its tensors, their places in the flat state array, and
// the sizes of a pass. The array holds the running statistics, then each unit's parameters, then the last
// linear layer, every tensor in torchvision's own layout. num_batches_tracked is not in it.
#ifndef UFM_NETWORK_RESNET_H
#define UFM_NETWORK_RESNET_H

#include "common/network/layer.h"

enum {
    IMAGE_CHANNELS = 3,
    RESNET_FEATURES = 512,
    RESNET_BLOCKS = 8,
    RESNET_UNITS = 20,
    RESNET_TENSORS = 5 * RESNET_UNITS + 2,
    RESNET_STATISTICS = 9600, // the floats at the front of the array
};

typedef struct {
    int height, width;
} ImageSize;

typedef enum { UNIT_STEM, UNIT_FIRST, UNIT_SECOND, UNIT_SHORTCUT } UnitRole;

// A square convolution, padded by half its kernel, and the batch norm that follows it.
typedef struct {
    UnitRole role;
    int block; // 0 for the stem too
    int inputs, outputs, kernel, stride;
    int halvings;                                               // of the image, before this unit
    size_t weight_at, scale_at, shift_at, mean_at, variance_at; // positions in the flat array
} ResnetUnit;

// In torchvision's order: the stem, then each block's first, second and, if it has one, shortcut.
ResnetUnit resnet_unit(int index);

// The last linear layer.
Layer resnet_head(int outputs);

typedef enum { TENSOR_PARAMETER, TENSOR_RUNNING_MEAN, TENSOR_RUNNING_VARIANCE } TensorRole;

typedef struct {
    char name[48]; // in torchvision's state_dict, such as "layer2.0.downsample.1.running_var"
    TensorRole role;
    int rank, dimensions[4];
    size_t at, count;
} ResnetTensor;

// In the order of the state_dict, which has a num_batches_tracked after each running variance. The last two
// are fc.weight and fc.bias.
ResnetTensor resnet_tensor(int outputs, int index);

// What layers of stride 2 leave of an image.
ImageSize image_halved(ImageSize size, int times);

// One image's forward pass. A training step does about three times the arithmetic.
typedef struct {
    double multiply_adds;
    size_t activations; // floats kept for the backward pass
} ResnetPass;

ResnetPass resnet_pass(ImageSize size, int outputs);

// Batch norm needs more than one value a channel. The short last batch of an epoch must reach this too.
int resnet_smallest_batch(ImageSize size);

#endif
