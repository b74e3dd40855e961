// The CUDA back end: one stream on one GPU, and the operations that are queued on it.
//
// Every kernel has THREADS threads, takes its member from blockIdx.x, and shares memory only through
// shared_memory() and __syncthreads(). Sums have a fixed order, so a run repeats bit for bit.
#ifndef UFM_ENGINE_CUDA_GPU_CUH
#define UFM_ENGINE_CUDA_GPU_CUH

#include <cublas_v2.h>
#include <cuda_runtime.h>

extern "C" {
#include "worker/engine/arithmetic.h"
#include "worker/engine/plugin.h"
}

// The dynamic shared memory of the running block.
extern __shared__ float4 shared_pool[];

namespace ufm {

constexpr int THREADS = 256;

struct Gpu {
    cudaStream_t stream;
    cublasHandle_t cublas;
    void *cublas_workspace;
    int shared_limit; // bytes that one block may ask for
    Status status;    // of the first failure that has not been reported; nothing is queued after one
    Error failure;
};

inline Gpu &gpu_of(void *context) {
    return *static_cast<Gpu *>(context);
}

// These note a failure, and return whether all is well so far.
bool check(Gpu &gpu, cudaError_t result, const char *action);
bool check(Gpu &gpu, cublasStatus_t result, const char *action);

// Hands over the failure that has been noted, if any, and lets work be queued again.
Status report(Gpu &gpu, Error *error);

template <class T> bool allocate_array(Gpu &gpu, size_t bytes, T **array) {
    return gpu.status == STATUS_OK &&
           check(gpu, cudaMalloc(reinterpret_cast<void **>(array), bytes), "allocating device memory");
}

struct Grid {
    int members;
    size_t parts; // blocks a member; a kernel that may need more than MOST_PARTS strides by gridDim.y
    size_t shared_bytes;
};

constexpr size_t MOST_PARTS = 65535;

template <class... Parameters, class... Arguments>
void launch(Gpu &gpu, void (*kernel)(Parameters...), Grid grid, const Arguments &...arguments) {
    if (gpu.status != STATUS_OK)
        return;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(grid.members, static_cast<unsigned>(MIN(grid.parts, MOST_PARTS)));
    config.blockDim = dim3(THREADS);
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = gpu.stream;
    check(gpu, cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

template <class T> __host__ __device__ constexpr T divide_up(T count, int size) {
    return (count + size - 1) / size;
}

template <class T> __device__ inline T &shared_memory() {
    return *reinterpret_cast<T *>(shared_pool);
}

// For kernels that stride over a member's elements.
__device__ inline size_t first_element() {
    return static_cast<size_t>(blockIdx.y) * THREADS + threadIdx.x;
}

__device__ inline size_t element_stride() {
    return static_cast<size_t>(gridDim.y) * THREADS;
}

__device__ inline uint16_t narrowed(float value) {
    return static_cast<uint16_t>(bf16_bits(value) >> 16);
}

// Keeps the first step that is noted.
__device__ inline void note_divergence(int64_t *diverged_at, int64_t step) {
    atomicCAS(reinterpret_cast<unsigned long long *>(diverged_at),
              static_cast<unsigned long long>(NOT_DIVERGED), static_cast<unsigned long long>(step));
}

// The operations; operations.h says what they mean.

// elementwise.cu
void gather(void *context, const DevicePack *pack, const Batch *batch);
void loss(void *context, const DevicePack *pack, const Batch *batch);
void update(void *context, const DevicePack *pack, const Parameters *parameters);
void next_step(void *context, const DevicePack *pack);
void add_errors(void *context, const DevicePack *pack, const Batch *batch, double *sums);
void flag_non_finite(void *context, const DevicePack *pack, const Parameters *parameters, double *sums);

// linear.cu
size_t scratch_bytes(const DevicePack *pack, const Linear *layer);
void linear_forward(void *context, const DevicePack *pack, const Linear *layer);
void linear_backward(void *context, const DevicePack *pack, const Linear *layer);

// thin.cu: these do nothing and return false for a layer that is not thin.
bool thin_forward(Gpu &gpu, const DevicePack &pack, const Linear &layer);
bool thin_backward(Gpu &gpu, const DevicePack &pack, const Linear &layer);

// image/workspace.cu
extern const ImageOperations image_operations;

// persistent.cu
bool fits_on_chip(const void *context, const MlpLayout *layout, bool momentum);
void train_on_chip(void *context, const DevicePack *pack, const MlpLayout *layout,
                   const Parameters *parameters, int64_t first_step, int64_t step_count);

} // namespace ufm

#endif
