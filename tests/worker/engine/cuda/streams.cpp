// Streams, events and graphs. A stream is a list of work that runs only as far as something waits for it, and
// a graph is such a list kept for later. The default stream is refused: work on it would be neither ordered
// nor captured.
#include "tests/worker/engine/cuda/harness.h"

#include <cstdio>
#include <cstring>
#include <deque>
#include <fcntl.h>
#include <map>
#include <memory>
#include <unistd.h>
#include <vector>

using WorkList = std::vector<std::function<void()>>;

struct CUgraph_st {
    WorkList work;
};

struct CUgraphExec_st {
    std::shared_ptr<WorkList> work;
};

struct CUstream_st {
    std::deque<std::function<void()>> work;
    size_t started; // pieces of work, ever
    CUgraph_st *capture;
};

// A place in a stream; or nowhere, until it is recorded.
struct CUevent_st {
    cudaStream_t stream;
    size_t position;
    std::shared_ptr<double> microseconds; // on the pretend clock, once the stream has come that far
};

namespace {

std::map<const void *, size_t> shared_memory_allowed;
long launches;
bool saw_fatal_upload;

// A process that has used a device adds these to FAKE_CUDA_COUNTS as it ends, as a line of JSON.
struct Counts {
    size_t waits = 0, downloaded_bytes = 0, blocks = 0;

    ~Counts() {
        const char *path = fake::setting("FAKE_CUDA_COUNTS", nullptr);
        if (FILE *file = path && waits > 0 ? fopen(path, "a") : nullptr) {
            fprintf(file,
                    R"({"process": %d, "waits": %zu, "downloaded_bytes": %zu, "blocks": %zu})"
                    "\n",
                    getpid(), waits, downloaded_bytes, blocks);
            fclose(file);
        }
    }
} counts;

// Made-up time, which repeats: a µs for each launch and for each ordinary block, and FAKE_CUDA_BARRIER_US for
// each barrier of blocks that fill a multiprocessor, wave by wave.
double pretend_microseconds;

void charge_time(dim3 grid, bool fills_multiprocessor, int barriers) {
    int blocks = grid.x * grid.y, waves = (blocks + fake::multiprocessors() - 1) / fake::multiprocessors();
    counts.blocks += blocks;
    pretend_microseconds +=
        1 + (fills_multiprocessor ? waves * barriers * fake::setting("FAKE_CUDA_BARRIER_US", 0.1) : blocks);
}

// With FAKE_CUDA_FAIL_ONCE, only the process that creates that file fails.
bool is_first_to_fail() {
    const char *marker = fake::setting("FAKE_CUDA_FAIL_ONCE", nullptr);
    int file = marker ? open(marker, O_CREAT | O_EXCL | O_WRONLY, 0600) : -1;
    return !marker || (file >= 0 && close(file) == 0);
}

void inject_any_fault() {
    long fatal_launch = static_cast<long>(fake::setting("FAKE_CUDA_FAIL_AT", 0.0));
    bool due = saw_fatal_upload || (fatal_launch > 0 && ++launches == fatal_launch);
    saw_fatal_upload = false;
    if (due && fake::device_may_fail() && is_first_to_fail())
        fake::fault_device();
}

void run(const WorkList &list) {
    for (const auto &work : list)
        if (fake::outcome(cudaSuccess) == cudaSuccess)
            work();
}

CUevent_st end_of(cudaStream_t stream) {
    return {stream, stream->started + stream->work.size(), nullptr};
}

bool is_pending(CUevent_st place) {
    return place.stream && place.stream->started < place.position;
}

void run_until(CUevent_st place) {
    while (is_pending(place)) {
        WorkList next = {std::move(place.stream->work.front())};
        place.stream->work.pop_front();
        place.stream->started++;
        run(next);
    }
}

cudaError_t wait_on_host(CUevent_st place) {
    if (is_pending(place)) {
        counts.waits++;
        fake::open_device_memory(true);
        run_until(place);
        fake::open_device_memory(false);
    }
    return fake::outcome(cudaSuccess);
}

bool is_where_expected(const void *start, size_t bytes, bool on_host) {
    return on_host ? !fake::is_device_memory(start, 1) : fake::is_device_memory(start, bytes);
}

} // namespace

cudaError_t fake::enqueue(cudaStream_t stream, std::function<void()> work) {
    if (!stream)
        misuse("work was queued on the default stream");
    if (stream->capture)
        stream->capture->work.push_back(std::move(work));
    else
        stream->work.push_back(std::move(work));
    return outcome(cudaSuccess);
}

bool fake::is_capturing(cudaStream_t stream) {
    return stream && stream->capture;
}

cudaError_t fake::allow_shared_memory(const void *kernel, int bytes) {
    if (bytes < 0 || static_cast<size_t>(bytes) > shared_limit())
        return outcome(cudaErrorInvalidValue);
    shared_memory_allowed[kernel] = bytes;
    return outcome(cudaSuccess);
}

cudaError_t fake::launch(const cudaLaunchConfig_t &config, const void *kernel, std::function<void()> body) {
    dim3 grid = config.gridDim, block = config.blockDim;
    if (grid.x < 1 || grid.x > 0x7fffffff || grid.y < 1 || grid.y > 65535 || block.x < 1 ||
        block.x > MOST_THREADS || block.y != 1)
        return outcome(cudaErrorInvalidConfiguration);
    auto allowed = shared_memory_allowed.find(kernel);
    if (config.dynamicSmemBytes > (allowed == shared_memory_allowed.end() ? 48 << 10 : allowed->second))
        return outcome(cudaErrorInvalidValue);
    bool fills_multiprocessor = allowed != shared_memory_allowed.end();
    return enqueue(config.stream, [config, fills_multiprocessor, body = std::move(body)] {
        inject_any_fault();
        charge_time(config.gridDim, fills_multiprocessor, run_grid(config, body));
        count_launch();
    });
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    if (!fake::is_device_memory(memory, bytes))
        return fake::outcome(cudaErrorInvalidValue);
    return fake::enqueue(stream, [=] { memset(memory, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    bool uploads = kind == cudaMemcpyHostToDevice, downloads = kind == cudaMemcpyDeviceToHost;
    if (!is_where_expected(from, bytes, uploads) || !is_where_expected(to, bytes, downloads))
        return fake::outcome(cudaErrorInvalidValue);
    counts.downloaded_bytes += downloads ? bytes : 0;
    saw_fatal_upload |= uploads && static_cast<double>(bytes) == fake::setting("FAKE_CUDA_FAIL_UPLOAD", -1);
    return fake::enqueue(stream, [=] { memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = new CUstream_st();
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    cudaError_t result = cudaStreamSynchronize(stream);
    delete stream;
    return result;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    if (stream->capture)
        return fake::outcome(cudaErrorStreamCaptureUnsupported);
    return wait_on_host(end_of(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    return fake::enqueue(stream, [place = *event] { run_until(place); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new CUevent_st();
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    auto time = std::make_shared<double>();
    cudaError_t result = fake::enqueue(stream, [time] { *time = pretend_microseconds; });
    *event = end_of(stream);
    event->microseconds = time;
    return result;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!start->stream || !end->stream || is_pending(*start) || is_pending(*end))
        return fake::outcome(cudaErrorInvalidValue);
    *milliseconds = static_cast<float>((*end->microseconds - *start->microseconds) / 1000);
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return wait_on_host(*event);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
    if (stream->capture)
        return fake::outcome(cudaErrorIllegalState);
    stream->capture = new CUgraph_st();
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    *graph = stream->capture;
    stream->capture = nullptr;
    return fake::outcome(*graph ? cudaSuccess : cudaErrorIllegalState);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long) {
    *executable = new CUgraphExec_st{std::make_shared<WorkList>(graph->work)};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return fake::enqueue(stream, [work = executable->work] { run(*work); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return fake::outcome(cudaSuccess);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    delete executable;
    return fake::outcome(cudaSuccess);
}
