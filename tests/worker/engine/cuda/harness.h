// A pretend GPU for tests, on which the CUDA back end's own host code and kernels run. It is strict where a
// real one is unforgiving: work runs only when its stream is synchronised, memory starts as NaN, and host
// code that touches device memory crashes. These variables steer it:
//
// FAKE_CUDA_GPUS: How many there are: 1 by default, -1 for no driver. GPU n has the UUID GPU-fafafafa-fafa-
//     fafa-fafa-fafafafafaNN.
// CUDA_VISIBLE_DEVICES: Which are visible, by number or whole UUID.
// FAKE_CUDA_MEMORY_MIB: The memory that each process sees: 1024 by default, and it may be fractional.
//     cuBLAS's workspace takes 32, and the start-up check needs 1 more. A ResNet needs 86 for its weights
//     and gradients alone.
// FAKE_CUDA_CAPABILITY: Its compute capability: 9.0 by default. Below 8.0 it refuses tf32 and bfloat16, and
//     has less shared memory.
// FAKE_CUDA_SHARED_KIB: The shared memory that a block may have: at most 227, as on an H100, which is the
//     default.
// FAKE_CUDA_MULTIPROCESSORS, FAKE_CUDA_BARRIER_US: The size of a wave, 132 by default; and the made-up cost
//     of a barrier in the persistent kernel, 0.1.
// FAKE_CUDA_TRAFFIC=FILE: Where a process writes the bytes that it has moved. Only libufmsweep-counting-
//     cuda.so sees those of kernels.
// FAKE_CUDA_COUNTS=FILE: Where each process adds a line with its waits, the bytes that it downloaded, and
//     the blocks that it ran.
// FAKE_CUDA_EXCLUSIVE=STEM: Exclusive-process mode: a GPU takes one process at a time, which locks the file
//     STEMn until it ends.
// FAKE_CUDA_FAIL_AT=N: A process's Nth kernel makes an illegal access, which ruins the device for that
//     process.
// FAKE_CUDA_FAIL_UPLOAD=BYTES: So does the first kernel after an upload of this size, such as a dataset's
//     training rows x inputs x 4.
// FAKE_CUDA_FAIL_GPU=N, FAKE_CUDA_FAIL_ONCE=FILE: Limit those failures to one GPU, or to the one process
//     that creates the file.
// FAKE_CUDA_FAULT: A silent fault: transpose, stride, tf32, replay (a wrong stride in graphs only), padding
//     (in cuDNN), or barrier:FILE:LINE. FAKE_CUDA_FAULT_FROM=N spares products narrower than N.
#ifndef UFM_TESTS_WORKER_ENGINE_CUDA_HARNESS_H
#define UFM_TESTS_WORKER_ENGINE_CUDA_HARNESS_H

#include <cuda_runtime.h>

namespace fake {

constexpr unsigned MOST_THREADS = 1024;
constexpr size_t MOST_SHARED_BYTES = 227 << 10; // an H100's

// Ends the process, for a misuse that a real GPU would not report.
[[noreturn]] void misuse(const char *what);

// The value of a variable, or `otherwise`.
const char *setting(const char *name, const char *otherwise);
double setting(const char *name, double otherwise);

// The bytes that a block may ask for.
size_t shared_limit();

int multiprocessors();

// Whether tf32 and bfloat16 exist on it.
bool has_tensor_cores();

// Whether the current device is one on which FAKE_CUDA_FAIL_* act.
bool device_may_fail();

// Notes a result for cudaGetLastError. After a fault, every result is that fault.
cudaError_t outcome(cudaError_t result);
void fault_device();

bool is_device_memory(const void *start, size_t bytes);
void open_device_memory(bool accessible);

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
bool is_capturing(cudaStream_t stream);

// Returns how many barriers a block passed.
int run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &body);

// traffic.cpp: notes an access, if it is to device memory, and ends the kernel or product that made it.
void count_access(const void *start, size_t bytes, bool writes);
void count_launch();

} // namespace fake

#endif
