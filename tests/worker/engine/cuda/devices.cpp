// The pretend GPUs: which are visible, their errors, and their memory.
#include "tests/worker/engine/cuda/harness.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sanitizer/asan_interface.h>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace {

constexpr size_t RED_ZONE = 4096;

int current_device; // among all of them, visible or not
cudaError_t last_error;
bool faulted;
std::map<const char *, size_t> allocations;
size_t allocated_bytes;

// The last byte tells them apart.
std::string uuid_of(int device) {
    char text[48];
    snprintf(text, sizeof text, "GPU-fafafafa-fafa-fafa-fafa-fafafafafa%02x", device);
    return text;
}

int device_named(const std::string &name, int count) {
    for (int device = 0; device < count; device++)
        if (name == std::to_string(device) || name == uuid_of(device))
            return device;
    return -1;
}

// As in CUDA, the list ends at the first entry that names no device.
std::vector<int> visible_devices() {
    int count = static_cast<int>(fake::setting("FAKE_CUDA_GPUS", 1));
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    std::vector<int> visible;
    for (int device = 0; !list && device < count; device++)
        visible.push_back(device);
    while (list) {
        int device = device_named(std::string(list, strcspn(list, ",")), count);
        if (device < 0)
            break;
        visible.push_back(device);
        list = strchr(list, ',') ? strchr(list, ',') + 1 : nullptr;
    }
    return visible;
}

cudaError_t find_device(int index, int *device) {
    std::vector<int> visible = visible_devices();
    if (index < 0 || index >= static_cast<int>(visible.size()))
        return cudaErrorInvalidDevice;
    *device = visible[index];
    return cudaSuccess;
}

// 75 for 7.5.
int capability() {
    return static_cast<int>(10 * fake::setting("FAKE_CUDA_CAPABILITY", 9.0) + 0.5);
}

size_t total_memory() {
    return static_cast<size_t>(fake::setting("FAKE_CUDA_MEMORY_MIB", 1024) * (1 << 20));
}

// With FAKE_CUDA_EXCLUSIVE, a device takes one process at a time. As a real context does, the lock lasts
// until that process ends.
bool may_create_context(int device) {
    const char *stem = fake::setting("FAKE_CUDA_EXCLUSIVE", nullptr);
    if (!stem)
        return true;
    int file = open((stem + std::to_string(device)).c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
    return file >= 0 && lockf(file, F_TLOCK, 0) == 0;
}

} // namespace

void fake::misuse(const char *what) {
    fprintf(stderr, "CUDA harness: %s\n", what);
    abort();
}

const char *fake::setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

double fake::setting(const char *name, double otherwise) {
    const char *value = setting(name, nullptr);
    return value ? strtod(value, nullptr) : otherwise;
}

size_t fake::shared_limit() {
    double usual = has_tensor_cores()   ? MOST_SHARED_BYTES >> 10
                   : capability() == 70 ? 96
                   : capability() > 70  ? 64
                                        : 48;
    return static_cast<size_t>(setting("FAKE_CUDA_SHARED_KIB", usual)) << 10;
}

int fake::multiprocessors() {
    return static_cast<int>(setting("FAKE_CUDA_MULTIPROCESSORS", 132));
}

bool fake::has_tensor_cores() {
    return capability() >= 80;
}

bool fake::device_may_fail() {
    return setting("FAKE_CUDA_FAIL_GPU", current_device) == current_device;
}

cudaError_t fake::outcome(cudaError_t result) {
    if (faulted)
        result = cudaErrorIllegalAddress;
    if (result != cudaSuccess)
        last_error = result;
    return result;
}

void fake::fault_device() {
    faulted = true;
}

bool fake::is_device_memory(const void *start, size_t bytes) {
    const char *first = static_cast<const char *>(start);
    auto block = allocations.upper_bound(first);
    if (block == allocations.begin())
        return false;
    --block;
    return first + bytes <= block->first + block->second;
}

void fake::open_device_memory(bool accessible) {
    for (auto [start, bytes] : allocations)
        mprotect(const_cast<char *>(start), bytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorDevicesUnavailable:
        return "the device is in use by another process";
    case cudaErrorNoDevice:
        return "no CUDA-capable device is detected";
    case cudaErrorInvalidDevice:
        return "invalid device ordinal";
    case cudaErrorIllegalAddress:
        return "an illegal memory access was encountered";
    default:
        return "the call broke one of CUDA's rules";
    }
}

cudaError_t cudaGetLastError() {
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

// Like the real one, it leaves the count unwritten when it fails.
cudaError_t cudaGetDeviceCount(int *count) {
    if (fake::setting("FAKE_CUDA_GPUS", 1) < 0)
        return cudaErrorInsufficientDriver;
    if (visible_devices().empty())
        return cudaErrorNoDevice;
    *count = static_cast<int>(visible_devices().size());
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int index) {
    int device = 0;
    cudaError_t result = find_device(index, &device);
    *properties = {"Pretend GPU",       {}, capability() / 10, capability() % 10, fake::multiprocessors(),
                   fake::shared_limit()};
    memset(properties->uuid.bytes, 0xfa, sizeof properties->uuid.bytes);
    properties->uuid.bytes[15] = static_cast<char>(device);
    return result;
}

cudaError_t cudaSetDevice(int index) {
    cudaError_t result = find_device(index, &current_device);
    if (result == cudaSuccess && !may_create_context(current_device))
        result = cudaErrorDevicesUnavailable;
    return fake::outcome(result);
}

cudaError_t cudaSetDeviceFlags(unsigned) {
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    *total_bytes = total_memory();
    *free_bytes = *total_bytes - allocated_bytes;
    return fake::outcome(cudaSuccess);
}

// Pages of its own, so that they can be closed to the host, with poison after them for AddressSanitizer.
cudaError_t cudaMalloc(void **memory, size_t bytes) {
    if (faulted || allocated_bytes + bytes > total_memory())
        return fake::outcome(cudaErrorMemoryAllocation);
    void *pages = mmap(nullptr, bytes + RED_ZONE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return fake::outcome(cudaErrorMemoryAllocation);
    memset(pages, 0xff, bytes + RED_ZONE);
    ASAN_POISON_MEMORY_REGION(static_cast<char *>(pages) + bytes, RED_ZONE);
    mprotect(pages, bytes, PROT_NONE);
    allocations[static_cast<char *>(pages)] = bytes;
    allocated_bytes += bytes;
    *memory = pages;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    *memory = malloc(bytes);
    return fake::outcome(*memory ? cudaSuccess : cudaErrorMemoryAllocation);
}

cudaError_t cudaFreeHost(void *memory) {
    free(memory);
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaFree(void *memory) {
    if (!memory)
        return fake::outcome(cudaSuccess);
    auto block = allocations.find(static_cast<char *>(memory));
    if (block == allocations.end())
        fake::misuse("cudaFree of something that cudaMalloc did not return");
    ASAN_UNPOISON_MEMORY_REGION(memory, block->second + RED_ZONE);
    munmap(memory, block->second + RED_ZONE);
    allocated_bytes -= block->second;
    allocations.erase(block);
    return fake::outcome(cudaSuccess);
}
