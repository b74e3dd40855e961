// What the GPU's image operations share. Their kernels follow gpu.cuh's rules, except that a pack has one
// member here, so blockIdx.x counts images or slices of a batch.
#ifndef UFM_ENGINE_CUDA_IMAGE_WORKSPACE_CUH
#define UFM_ENGINE_CUDA_IMAGE_WORKSPACE_CUH

#include "worker/engine/cuda/columns.cuh"

#include <math.h>

extern "C" {
#include "worker/engine/cuda/cudnn/convolver.h"
#include "worker/engine/resnet/arithmetic.h"
}

namespace ufm {

// A batch of stored images on its way to the device.
struct Delivery {
    uint8_t *pinned, *pixels; // on the host and on the device
    cudaEvent_t copied, used;
};

struct Loader {
    cudaStream_t stream;
    Delivery deliveries[2];
    int turn;
};

enum BatchSize { FULL_BATCH, LAST_BATCH, BATCH_SIZES };

struct Convolvers {
    Convolver *of[BATCH_SIZES][ARRAY_COUNT]; // by their result; null where there is no need
};

struct Workspace {
    Gpu *gpu;
    ImagePlan plan;
    Loader loader;
    Cudnn *cudnn;
    Convolvers *convolvers; // [plan.convolution_count]
    void *cudnn_scratch;
    void *staged[ARRAY_COUNT]; // what cuDNN reads or writes, where that is not the model's own array
    double *partial_sums;      // of batch norm
};

inline Workspace &workspace_of(void *workspace) {
    return *static_cast<Workspace *>(workspace);
}

// Each file starts its part of a zeroed Workspace, noting any failure in the Gpu, and stops what it started.
// image_operations.h says what the operations mean.

// loading.cu
bool start_loading(Workspace &workspace);
void stop_loading(Workspace &workspace);
void load_images(void *workspace, const uint8_t *const *host_images, int rows, float *maps);

// convolution.cu
bool start_convolving(Workspace &workspace);
void stop_convolving(Workspace &workspace);
void convolve(void *workspace, int index, int rows);
void convolve_backward(void *workspace, int index, int rows);

// normalization.cu
bool start_normalizing(Workspace &workspace);
void normalize(void *workspace, const Normalization *norm, int rows, bool training);
void normalize_backward(void *workspace, const Normalization *norm, int rows);

// pooling.cu
void max_pool(void *workspace, const MaxPool *pool, int rows);
void max_pool_backward(void *workspace, const MaxPool *pool, int rows);
void mean_pool(void *workspace, const MeanPool *pool, int rows);
void mean_pool_backward(void *workspace, const MeanPool *pool, int rows, float pull);

} // namespace ufm

#endif
