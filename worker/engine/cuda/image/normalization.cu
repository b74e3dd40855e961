// Batch norm, fused with the residual sum and ReLU. A batch's pixels are cut into slices, and a block takes
// LANES channels of one slice. The slices' sums are added in order by a second kernel, never by atomics.
#include "worker/engine/cuda/image/workspace.cuh"

namespace ufm {

namespace {

constexpr int MOST_BLOCKS = 1024; // enough to fill any GPU
constexpr int LEAST_SLICE = 256;  // pixels

struct Slices {
    size_t pixels; // in all of them
    int count, length, channels;
    double *sums; // [count][2][channels]
};

using PairSums = ColumnSums<double, 2>;

Slices slices_of(const Workspace &workspace, const Normalization &norm, int rows) {
    size_t pixels = rows * map_pixels(norm.shape);
    int most = MOST_BLOCKS / divide_up(norm.shape.channels, LANES);
    int length = MAX(static_cast<int>(divide_up(pixels, most)), LEAST_SLICE);
    return {pixels, static_cast<int>(divide_up(pixels, length)), length, norm.shape.channels,
            workspace.partial_sums};
}

Grid slice_grid(const Slices &slices, size_t shared_bytes) {
    return {slices.count, divide_up<size_t>(slices.channels, LANES), shared_bytes};
}

Grid channel_grid(const Slices &slices) {
    return {1, divide_up<size_t>(slices.channels, THREADS), 0};
}

// Calls use(at, load(at)) for the positions of this thread's values in the batch.
template <class Load, class Use> __device__ void for_own_values(const Slices &slices, Load load, Use use) {
    size_t first = static_cast<size_t>(blockIdx.x) * slices.length, length = slices.length;
    int pixels = own_column() < slices.channels ? static_cast<int>(MIN(length, slices.pixels - first)) : 0;
    auto at = [&](int pixel) { return (first + pixel) * slices.channels + own_column(); };
    for_own_rows(
        0, pixels, [&](int pixel) { return load(at(pixel)); },
        [&](int pixel, auto loaded) { use(at(pixel), loaded); });
}

__device__ void store_sums(const Slices &slices, const double (&own)[2]) {
    shared_memory<PairSums>().add_up(own, [&](int which, double total) {
        if (own_column() < slices.channels)
            slices.sums[(2 * blockIdx.x + which) * slices.channels + own_column()] = total;
    });
}

__device__ double total_of(const Slices &slices, int which, int channel) {
    double total = 0;
#pragma unroll 16
    for (int slice = 0; slice < slices.count; slice++)
        total += slices.sums[(2 * slice + which) * slices.channels + channel];
    return total;
}

__global__ void sum_inputs_kernel(const GRID_CONSTANT Normalization norm, const Slices slices) {
    double own[2] = {0, 0};
    for_own_values(
        slices, [&](size_t at) { return norm.input[at]; },
        [&](size_t, double input) {
            own[0] += input;
            own[1] += input * input;
        });
    store_sums(slices, own);
}

__global__ void statistics_kernel(const GRID_CONSTANT Normalization norm, const Slices slices,
                                  bool training) {
    int channel = static_cast<int>(first_element());
    if (channel >= slices.channels)
        return;
    if (training)
        use_batch_statistics(&norm, channel, total_of(slices, 0, channel), total_of(slices, 1, channel),
                             static_cast<double>(slices.pixels));
    else
        use_running_statistics(&norm, channel);
}

__global__ void output_kernel(const GRID_CONSTANT Normalization norm, const Slices slices) {
    for_own_values(
        slices,
        [&](size_t at) {
            return normalized(&norm, own_column(), norm.input[at]) + (norm.residual ? norm.residual[at] : 0);
        },
        [&](size_t at, float sum) { norm.output[at] = norm.rectifies ? relu(sum) : sum; });
}

__global__ void sum_gradients_kernel(const GRID_CONSTANT Normalization norm, const Slices slices) {
    double own[2] = {0, 0};
    for_own_values(
        slices,
        [&](size_t at) {
            float gradient = norm.output_gradient[at];
            return float2{norm.rectifies ? relu_gradient(gradient, norm.output[at], 0) : gradient,
                          standardized(&norm, own_column(), norm.input[at])};
        },
        [&](size_t at, float2 loaded) {
            if (norm.rectifies)
                norm.output_gradient[at] = loaded.x;
            own[0] += loaded.x;
            own[1] += loaded.x * loaded.y;
        });
    store_sums(slices, own);
}

__global__ void parameter_gradients_kernel(const GRID_CONSTANT Normalization norm, const Slices slices) {
    int channel = static_cast<int>(first_element());
    if (channel >= slices.channels)
        return;
    norm.shift_gradient[channel] = static_cast<float>(total_of(slices, 0, channel));
    norm.scale_gradient[channel] = static_cast<float>(total_of(slices, 1, channel));
}

__global__ void input_gradient_kernel(const GRID_CONSTANT Normalization norm, const Slices slices) {
    float share = 1 / static_cast<float>(slices.pixels);
    for_own_values(
        slices,
        [&](size_t at) {
            return normalized_gradient(&norm, own_column(), norm.input[at], norm.output_gradient[at], share);
        },
        [&](size_t at, float gradient) { norm.input_gradient[at] = gradient; });
}

} // namespace

bool start_normalizing(Workspace &workspace) {
    return allocate_array(*workspace.gpu, MOST_BLOCKS * LANES * 2 * sizeof(double), &workspace.partial_sums);
}

void normalize(void *workspace, const Normalization *norm, int rows, bool training) {
    Gpu &gpu = *workspace_of(workspace).gpu;
    Slices slices = slices_of(workspace_of(workspace), *norm, rows);
    if (training)
        launch(gpu, sum_inputs_kernel, slice_grid(slices, sizeof(PairSums)), *norm, slices);
    launch(gpu, statistics_kernel, channel_grid(slices), *norm, slices, training);
    launch(gpu, output_kernel, slice_grid(slices, 0), *norm, slices);
}

void normalize_backward(void *workspace, const Normalization *norm, int rows) {
    Gpu &gpu = *workspace_of(workspace).gpu;
    Slices slices = slices_of(workspace_of(workspace), *norm, rows);
    launch(gpu, sum_gradients_kernel, slice_grid(slices, sizeof(PairSums)), *norm, slices);
    launch(gpu, parameter_gradients_kernel, channel_grid(slices), *norm, slices);
    launch(gpu, input_gradient_kernel, slice_grid(slices, 0), *norm, slices);
}

} // namespace ufm
