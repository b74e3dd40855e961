// A pretend GPU for tests, on which the CUDA back end's own host code and kernels run. It is strict where a
// real one is unforgiving: work runs only when its stream is synchronised, memory starts as NaN, and host
// code that touches device memory crashes. docs/gpu.md lists the FAKE_CUDA_* variables that steer it.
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
