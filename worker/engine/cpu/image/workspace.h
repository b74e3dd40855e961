// What the CPU's image operations share. Each splits its work among the threads, which have scratch memory of
// their own, and adds their partial sums in order: so the bits depend on the number of threads, and only
// that.
#ifndef UFM_ENGINE_CPU_IMAGE_WORKSPACE_H
#define UFM_ENGINE_CPU_IMAGE_WORKSPACE_H

#include "worker/engine/cpu/threads.h"
#include "worker/engine/resnet/arithmetic.h"

typedef struct {
    float *patches;          // [tile][patch_floats]
    float *rounded_gradient; // [tile][outputs], under bf16
    float *weight_gradient;  // of this thread's images; the first thread writes to the real one
    double *sums;            // [2][channels]
} Scratch;

typedef struct {
    ImagePlan plan;
    Threads *threads;
    float *rounded_weight; // under bf16
    Scratch scratch[];     // [plan.threads]
} Workspace;

// The operations; image_operations.h says what they mean.

// convolution.c
int tile_pixels(const Convolution *convolution);
void cpu_convolve(void *workspace, int index, int rows);
void cpu_convolve_backward(void *workspace, int index, int rows);

// normalization.c
void cpu_normalize(void *workspace, const Normalization *norm, int rows, bool training);
void cpu_normalize_backward(void *workspace, const Normalization *norm, int rows);

// pooling.c
void cpu_max_pool(void *workspace, const MaxPool *pool, int rows);
void cpu_max_pool_backward(void *workspace, const MaxPool *pool, int rows);
void cpu_mean_pool(void *workspace, const MeanPool *pool, int rows);
void cpu_mean_pool_backward(void *workspace, const MeanPool *pool, int rows, float pull);

#endif
