// The plug-in's entry: finding and opening GPUs, their memory, timing, and recording steps as CUDA graphs.
#include "worker/engine/cuda/gpu.cuh"

#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>

namespace ufm {

namespace {

// cuBLAS would otherwise allocate one inside each graph. This is the size that NVIDIA advises for Hopper.
constexpr size_t CUBLAS_WORKSPACE_BYTES = 32 << 20;

bool note(Gpu &gpu, bool out_of_memory, const char *action, const char *reason) {
    if (gpu.status == STATUS_OK) {
        gpu.status = out_of_memory ? STATUS_NO_MEMORY : STATUS_FAILURE;
        error_write(&gpu.failure, "CUDA failed while %s: %s", action, reason);
    }
    // So that no later call is blamed for it. An error that ruined the context comes back anyway.
    cudaGetLastError();
    return false;
}

void write_uuid(const cudaUUID_t &uuid, char *text) {
    text += snprintf(text, sizeof "GPU", "GPU");
    for (int i = 0; i < 16; i++) {
        bool begins_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        text += snprintf(text, sizeof "-ff", "%s%02x", begins_group ? "-" : "", uuid.bytes[i] & 0xff);
    }
}

void describe(const cudaDeviceProp &properties, DeviceInfo *info) {
    *info = {};
    info->kind = DEVICE_CUDA;
    snprintf(info->name, sizeof info->name, "%.*s", static_cast<int>(sizeof info->name) - 1, properties.name);
    write_uuid(properties.uuid, info->uuid);
    info->multiprocessors = properties.multiProcessorCount;
    info->has_tensor_cores = properties.major >= 8; // older ones take float16 only
}

Status check_capability(const cudaDeviceProp &properties, Error *error) {
    constexpr int compiled_for[] = {__CUDA_ARCH_LIST__}; // ascending; 750 is 7.5
    if (100 * properties.major + 10 * properties.minor >= compiled_for[0])
        return STATUS_OK;
    return FAIL(
        error,
        "%.64s has compute capability %d.%d, and this build, with CUDA %d, needs %.1f; an older toolkit "
        "can build for it",
        properties.name, properties.major, properties.minor, CUDART_VERSION / 1000, compiled_for[0] / 100.0);
}

Status list_gpus(DeviceInfo *gpus, int capacity, int *count, Error *error) {
    int visible = 0;
    cudaError_t result = cudaGetDeviceCount(&visible);
    if (result == cudaErrorInsufficientDriver)
        return FAIL(error, "there is no NVIDIA driver, or it is too old for CUDA %d", CUDART_VERSION / 1000);
    if (result != cudaSuccess || visible == 0)
        return FAIL(error, "%s", cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result));
    bool any_usable = capacity == 0;
    for (int i = 0; i < MIN(visible, capacity); i++) {
        cudaDeviceProp properties;
        result = cudaGetDeviceProperties(&properties, i);
        if (result != cudaSuccess)
            return FAIL(error, "GPU %d: %s", i, cudaGetErrorString(result));
        describe(properties, &gpus[i]);
        any_usable |= check_capability(properties, error) == STATUS_OK;
    }
    *count = MIN(visible, capacity);
    return any_usable ? STATUS_OK : STATUS_BAD_INPUT;
}

bool start_cublas(Gpu &gpu) {
    const char *action = "starting cuBLAS";
    // The math mode keeps partial sums in float32 where a result is bfloat16. The stream comes before the
    // workspace, because setting it drops that.
    return check(gpu, cublasCreate(&gpu.cublas), action) &&
           check(gpu, cublasSetMathMode(gpu.cublas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                 action) &&
           check(gpu, cublasSetStream(gpu.cublas, gpu.stream), action) &&
           allocate_array(gpu, CUBLAS_WORKSPACE_BYTES, &gpu.cublas_workspace) &&
           check(gpu, cublasSetWorkspace(gpu.cublas, gpu.cublas_workspace, CUBLAS_WORKSPACE_BYTES), action);
}

Status start(Gpu &gpu, int index, DeviceInfo *info, Error *error) {
    const char *action = "opening the device";
    cudaDeviceProp properties;
    if (!check(gpu, cudaGetDeviceProperties(&properties, index), action))
        return report(gpu, error);
    describe(properties, info);
    TRY(check_capability(properties, error));
    gpu.has_tensor_cores = info->has_tensor_cores;
    gpu.shared_limit = static_cast<int>(properties.sharedMemPerBlockOptin);
    size_t free_bytes = 0, total_bytes = 0;
    // A waiting trainer sleeps, and leaves its core to the ranks.
    if (check(gpu, cudaSetDevice(index), action) &&
        check(gpu, cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), action) &&
        check(gpu, cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking), action) &&
        check(gpu, cudaEventCreateWithFlags(&gpu.timing_started, cudaEventBlockingSync), action) &&
        check(gpu, cudaEventCreateWithFlags(&gpu.timing_stopped, cudaEventBlockingSync), action) &&
        start_cublas(gpu))
        check(gpu, cudaMemGetInfo(&free_bytes, &total_bytes), action);
    info->memory = free_bytes;
    return report(gpu, error);
}

void close_gpu(void *context) {
    Gpu &gpu = gpu_of(context);
    if (gpu.cublas)
        cublasDestroy(gpu.cublas);
    if (gpu.cublas_workspace)
        cudaFree(gpu.cublas_workspace);
    for (cudaEvent_t event : {gpu.timing_started, gpu.timing_stopped})
        if (event)
            cudaEventDestroy(event);
    if (gpu.stream)
        cudaStreamDestroy(gpu.stream);
    free(context);
}

Status open_gpu(int index, void **context, DeviceInfo *info, Error *error) {
    int listed;
    TRY(list_gpus(nullptr, 0, &listed, error)); // for its account of a missing driver
    *context = calloc(1, sizeof(Gpu));
    if (!*context)
        return NO_MEMORY(error);
    Status status = start(gpu_of(*context), index, info, error);
    if (status != STATUS_OK)
        close_gpu(*context);
    return status;
}

Status allocate(void *context, size_t bytes, void **memory, Error *error) {
    allocate_array(gpu_of(context), bytes, memory);
    return report(gpu_of(context), error);
}

// A device that cannot free memory has already failed, or will say so at the next call.
void release(void *context, void *memory) {
    cudaStreamSynchronize(gpu_of(context).stream);
    cudaFree(memory);
}

void clear(void *context, void *memory, size_t bytes) {
    Gpu &gpu = gpu_of(context);
    check(gpu, cudaMemsetAsync(memory, 0, bytes, gpu.stream), "clearing device memory");
}

void copy(void *context, void *to, const void *from, size_t bytes) {
    Gpu &gpu = gpu_of(context);
    check(gpu, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu.stream),
          "copying device memory");
}

void copy_and_wait(Gpu &gpu, void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    const char *action = "running its queued work";
    check(gpu, cudaMemcpyAsync(to, from, bytes, kind, gpu.stream), action);
    check(gpu, cudaStreamSynchronize(gpu.stream), action);
}

void upload(void *context, void *memory, const void *host, size_t bytes) {
    copy_and_wait(gpu_of(context), memory, host, bytes, cudaMemcpyHostToDevice);
}

Status download(void *context, void *host, const void *memory, size_t bytes, Error *error) {
    copy_and_wait(gpu_of(context), host, memory, bytes, cudaMemcpyDeviceToHost);
    return report(gpu_of(context), error);
}

// Relaxed, so that cuBLAS may load a kernel that it has not used before.
void begin_recording(void *context) {
    Gpu &gpu = gpu_of(context);
    check(gpu, cudaStreamBeginCapture(gpu.stream, cudaStreamCaptureModeRelaxed), "recording a graph");
}

Status end_recording(void *context, void **recording, Error *error) {
    Gpu &gpu = gpu_of(context);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    if (check(gpu, cudaStreamEndCapture(gpu.stream, &graph), "recording a graph") &&
        check(gpu, cudaGraphInstantiateWithFlags(&executable, graph, 0), "building a graph"))
        *recording = executable;
    if (graph)
        cudaGraphDestroy(graph);
    return report(gpu, error);
}

void replay(void *context, void *recording) {
    Gpu &gpu = gpu_of(context);
    if (gpu.status == STATUS_OK)
        check(gpu, cudaGraphLaunch(static_cast<cudaGraphExec_t>(recording), gpu.stream), "replaying a graph");
}

void release_recording(void *, void *recording) {
    cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(recording));
}

void start_timing(void *context) {
    Gpu &gpu = gpu_of(context);
    check(gpu, cudaEventRecord(gpu.timing_started, gpu.stream), "timing");
}

Status stop_timing(void *context, double *seconds, Error *error) {
    Gpu &gpu = gpu_of(context);
    float milliseconds = 0;
    if (check(gpu, cudaEventRecord(gpu.timing_stopped, gpu.stream), "timing") &&
        check(gpu, cudaEventSynchronize(gpu.timing_stopped), "timing"))
        check(gpu, cudaEventElapsedTime(&milliseconds, gpu.timing_started, gpu.timing_stopped), "timing");
    *seconds = milliseconds / 1e3;
    return report(gpu, error);
}

const Operations operations = {
    .uses_host_memory = false,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .copy = copy,
    .upload = upload,
    .download = download,
    .gather = gather,
    .scratch_bytes = scratch_bytes,
    .linear_forward = linear_forward,
    .linear_backward = linear_backward,
    .loss = loss,
    .embed = embed,
    .embedding_gradient = embedding_gradient,
    .update = update,
    .muon_blend = blend_for_muon,
    .muon_normalize = normalize_for_muon,
    .multiply = multiply,
    .muon_descend = descend_by_muon,
    .next_step = next_step,
    .add_errors = add_errors,
    .flag_non_finite = flag_non_finite,
    .images = &image_operations,
    .begin_recording = begin_recording,
    .end_recording = end_recording,
    .replay = replay,
    .release_recording = release_recording,
    .start_timing = start_timing,
    .stop_timing = stop_timing,
    .fits_on_chip = fits_on_chip,
    .train_on_chip = train_on_chip,
};

} // namespace

Status report(Gpu &gpu, Error *error) {
    Status status = gpu.status;
    if (status != STATUS_OK)
        *error = gpu.failure;
    gpu.status = STATUS_OK;
    return status;
}

bool check(Gpu &gpu, cudaError_t result, const char *action) {
    if (result == cudaSuccess)
        return gpu.status == STATUS_OK;
    return note(gpu, result == cudaErrorMemoryAllocation, action, cudaGetErrorString(result));
}

bool check(Gpu &gpu, cublasStatus_t result, const char *action) {
    if (result == CUBLAS_STATUS_SUCCESS)
        return gpu.status == STATUS_OK;
    return note(gpu, result == CUBLAS_STATUS_ALLOC_FAILED, action, cublasGetStatusString(result));
}

} // namespace ufm

extern "C" __attribute__((visibility("default"))) const Plugin ufmsweep_plugin = {
    PLUGIN_ABI_VERSION, ufm::list_gpus, ufm::open_gpu, ufm::close_gpu, &ufm::operations};
