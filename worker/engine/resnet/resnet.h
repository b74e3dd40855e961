// ResNet-18, written once over a back end's operations. It is the one member of its pack.
#ifndef UFM_ENGINE_RESNET_RESNET_H
#define UFM_ENGINE_RESNET_RESNET_H

#include "worker/engine/memory.h"

// The layers are in the order of the forward pass, and each has its arrays for good.
typedef struct {
    Backend backend;
    const PackSpec *spec; // the host's
    void *workspace;
    Parameters parameters;
    const uint8_t **host_images; // of one batch
    float *images;
    Convolution convolutions[RESNET_UNITS];
    Normalization norms[RESNET_UNITS];
    MaxPool max_pool;
    MeanPool mean_pool;
    Linear head;
} Resnet;

// Fills a zeroed Resnet, which must not move, for batches of up to spec->batch_size rows. `memory` holds the
// arrays, and resnet_destroy releases the rest, after a failure too.
Status resnet_create(Resnet *net, Memory *memory, const PackSpec *spec, const DevicePack *pack, Error *error);
void resnet_destroy(Resnet *net);

// Brings the batch's images to the back end. `step` is read for ROWS_OF_STEP only.
void resnet_load(const Resnet *net, const Batch *batch, int64_t step);

// Fills the batch's predictions. A batch of ROWS_OF_STEP trains, and so moves the running statistics.
void resnet_forward(const Resnet *net, const DevicePack *pack, const Batch *batch);

// Fills the parameters' gradients, after resnet_forward and the loss.
void resnet_backward(const Resnet *net, const DevicePack *pack, const Batch *batch);

// These convert a state, on the host, between torchvision's layout and the one that the operations read.
void resnet_to_channels_last(const Resnet *net, const float *flat, float *inner);
void resnet_from_channels_last(const Resnet *net, const float *inner, float *flat);

#endif
