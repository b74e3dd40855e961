// What a back end does for a convolutional network, beside the operations of operations.h and under the same
// rules. They serve one network. Feature maps are dense float32 in NHWC order.
#ifndef UFM_ENGINE_RESNET_OPERATIONS_H
#define UFM_ENGINE_RESNET_OPERATIONS_H

#include "worker/engine/engine.h"

// One image's part of a batch of feature maps.
typedef struct {
    int height, width, channels;
} MapShape;

// Square, padded by half its kernel, and without a bias.
typedef struct {
    MapShape from, to;
    int kernel, stride;
    const float *input, *weight; // the weight is [to.channels][kernel][kernel][from.channels]
    float *output;
    const float *output_gradient;
    float *weight_gradient;
    float *input_gradient; // or NULL
    bool adds_to_input_gradient;
} Convolution;

// Batch norm, then the sum with a residual if there is one, then ReLU if it rectifies.
typedef struct {
    MapShape shape;
    bool rectifies;
    const float *input, *residual;
    float *output;
    const float *scale, *shift; // [channels], like all down to the gradients of these two
    float *running_mean, *running_variance;
    float *mean, *inverse_deviation; // as the last forward pass used them
    float *scale_gradient, *shift_gradient;
    float *output_gradient; // the backward pass takes it through the ReLU, which leaves the residual's
    float *input_gradient;  // may be the same array
} Normalization;

// The largest of 3×3 values, at a stride of 2.
typedef struct {
    MapShape from, to;
    const float *input;
    float *output;
    uint8_t *choices; // shaped like the output: 3 × row + column of the first largest value
    const float *output_gradient;
    float *input_gradient;
} MaxPool;

// The mean of each channel.
typedef struct {
    MapShape from;
    const float *input;
    float *output; // [rows][channels]
    const float *output_gradient;
    float *input_gradient;
} MeanPool;

// All that a back end will be asked for, so that it can prepare and need not allocate later.
typedef struct {
    ImageSize stored, resized;
    int rows, last_rows; // of a full training batch and of an epoch's last; evaluation takes up to `rows`
    Precision precision;
    int threads;
    int convolution_count;
    const Convolution *convolutions; // these outlive the workspace, and operations name them by index
} ImagePlan;

// `rows` counts images. Each operation takes the workspace that `open` made.
typedef struct {
    Status (*open)(void *context, const ImagePlan *plan, void **workspace, Error *error);
    void (*close)(void *workspace);

    // Scales, resizes and normalises stored images. The host's arrays may be reused as soon as this returns.
    void (*load)(void *workspace, const uint8_t *const *host_images, int rows, float *maps);
    void (*convolve)(void *workspace, int index, int rows);
    void (*convolve_backward)(void *workspace, int index, int rows);
    // In training it uses the batch's statistics and moves the running ones; otherwise it uses those.
    void (*normalize)(void *workspace, const Normalization *norm, int rows, bool training);
    void (*normalize_backward)(void *workspace, const Normalization *norm, int rows);
    void (*max_pool)(void *workspace, const MaxPool *pool, int rows);
    void (*max_pool_backward)(void *workspace, const MaxPool *pool, int rows);
    void (*mean_pool)(void *workspace, const MeanPool *pool, int rows);
    // Adds `pull` times the output to its gradient first.
    void (*mean_pool_backward)(void *workspace, const MeanPool *pool, int rows, float pull);
} ImageOperations;

HOST_AND_DEVICE static inline size_t map_pixels(MapShape shape) {
    return (size_t)shape.height * shape.width;
}

HOST_AND_DEVICE static inline size_t map_floats(MapShape shape) {
    return map_pixels(shape) * shape.channels;
}

// The inputs that one output is made from.
static inline int patch_floats(const Convolution *convolution) {
    return convolution->kernel * convolution->kernel * convolution->from.channels;
}

static inline size_t weight_floats(const Convolution *convolution) {
    return (size_t)convolution->to.channels * patch_floats(convolution);
}

HOST_AND_DEVICE static inline size_t image_bytes(ImageSize size) {
    return (size_t)size.height * size.width * IMAGE_CHANNELS;
}

#endif
