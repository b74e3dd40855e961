// The CUDA back end: one stream on one GPU, and the operations that are queued on it.
//
// Every kernel has THREADS threads, takes its member from blockIdx.x, and shares memory only through
// shared_memory() and __syncthreads(). Sums have a fixed order, so a run repeats bit for bit.
#ifndef UFM_ENGINE_CUDA_GPU_CUH
#define UFM_ENGINE_CUDA_GPU_CUH

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <math.h>

extern "C" {
#include "worker/engine/arithmetic.h"
#include "worker/engine/embedding.h"
#include "worker/engine/plugin.h"
}

// Chips before Volta lack this, and copy a kernel's parameters where their address is taken.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define GRID_CONSTANT __grid_constant__
#else
#define GRID_CONSTANT
#endif

// The dynamic shared memory of the running block.
extern __shared__ float4 shared_pool[];

namespace ufm {

constexpr int THREADS = 256;

struct Gpu {
    cudaStream_t stream;
    cublasHandle_t cublas;
    void *cublas_workspace;
    cudaEvent_t timing_started, timing_stopped;
    bool has_tensor_cores; // for tf32 and bf16
    int shared_limit;      // bytes that one block may ask for
    Status status;         // of the first failure that has not been reported; nothing is queued after one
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

inline Grid element_grid(const DevicePack *pack, size_t elements) {
    constexpr int ELEMENTS_A_THREAD = 16;
    return {pack->spec.member_count, divide_up(elements, THREADS * ELEMENTS_A_THREAD), 0};
}

// A stored value, which converts as a float would.
struct Bf16 {
    uint16_t bits;

    Bf16() = default;
    __device__ Bf16(float value) : bits(narrow_to_bf16(value)) {}

    __device__ operator float() const {
        return widen_bf16(bits);
    }
};

// Four values that are loaded and stored at once.
template <class T> struct alignas(4 * sizeof(T)) Quad { T x, y, z, w; };

template <class To, class From> __device__ inline Quad<To> convert(Quad<From> quad) {
    return {quad.x, quad.y, quad.z, quad.w};
}

// This block's member's array.
template <class T> __device__ inline T *own_array(Tensor tensor) {
    return static_cast<T *>(tensor.data) + blockIdx.x * tensor.stride;
}

// Picks a kernel that is a template over the type in which a tensor is stored.
#define FOR_STORED(tensor, kernel) ((tensor).bf16 ? kernel<Bf16> : kernel<float>)

// Under bf16, float32 tensors have to be rounded on their way into each product.
inline bool rounds_copies(const DevicePack &pack) {
    return pack.spec.precision == PRECISION_BF16 && !pack.stores_bf16;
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
void next_step(void *context, const DevicePack *pack);
void add_errors(void *context, const DevicePack *pack, const Batch *batch, double *sums);
void flag_non_finite(void *context, const DevicePack *pack, const Parameters *parameters, double *sums);

// update.cu
void update(void *context, const DevicePack *pack, const Parameters *parameters);

// embedding.cu
void embed(void *context, const DevicePack *pack, const EmbeddingPass *pass);
void embedding_gradient(void *context, const DevicePack *pack, const EmbeddingPass *pass);

// muon.cu
void blend_for_muon(void *context, const DevicePack *pack, const Parameters *parameters,
                    const MuonLayer *muon);
void normalize_for_muon(void *context, const DevicePack *pack, const MuonLayer *muon, Tensor square,
                        int side);
void descend_by_muon(void *context, const DevicePack *pack, const Parameters *parameters,
                     const MuonLayer *muon);

// linear.cu
void multiply(void *context, const DevicePack *pack, const TensorProduct *product);
size_t scratch_bytes(const DevicePack *pack, const Linear *layer);
void linear_forward(void *context, const DevicePack *pack, const Linear *layer);
void linear_backward(void *context, const DevicePack *pack, const Linear *layers, int count);

// thin.cu
bool is_thin(const DevicePack &pack, const Linear &layer);
void thin_forward(Gpu &gpu, const DevicePack &pack, const Linear &layer);
// A head that is given the layer below, which has a ReLU, takes that layer's gradient through that, and to
// its bias.
void thin_backward(Gpu &gpu, const DevicePack &pack, const Linear &layer, const Linear *below);

// image/workspace.cu
extern const ImageOperations image_operations;

// persistent.cu
bool fits_on_chip(const void *context, const MlpLayout *layout, Activation activation, int slots);
void train_on_chip(void *context, const DevicePack *pack, const MlpLayout *layout,
                   const Parameters *parameters, int64_t first_step, int64_t step_count);

} // namespace ufm

#endif
