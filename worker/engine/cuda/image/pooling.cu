// The two poolings. For the maximum a block takes LANES channels of one image, and the backward pass gathers
// from the windows that cover a pixel, where scattering would need atomics.
#include "worker/engine/cuda/image/workspace.cuh"

namespace ufm {

namespace {

// Where this thread's channel of a pixel of its image lies.
__device__ size_t own_value(MapShape shape, int pixel) {
    return (blockIdx.x * map_pixels(shape) + pixel) * shape.channels + own_column();
}

__device__ int own_pixel_count(MapShape shape) {
    return own_column() < shape.channels ? shape.height * shape.width : 0;
}

struct Largest {
    float value;
    int choice;
};

__device__ Largest largest_in_window(const MaxPool &pool, int y, int x) {
    Largest largest = {-INFINITY, 0};
#pragma unroll
    for (int choice = 0; choice < POOL_WINDOW * POOL_WINDOW; choice++) {
        int source = pooled_pixel(&pool, y, x, choice);
        float value = source < 0 ? -INFINITY : pool.input[own_value(pool.from, source)];
        if (beats(value, largest.value))
            largest = {value, choice};
    }
    return largest;
}

__global__ void max_pool_kernel(const GRID_CONSTANT MaxPool pool) {
    for_own_rows(
        0, own_pixel_count(pool.to),
        [&](int pixel) { return largest_in_window(pool, pixel / pool.to.width, pixel % pool.to.width); },
        [&](int pixel, Largest largest) {
            pool.output[own_value(pool.to, pixel)] = largest.value;
            pool.choices[own_value(pool.to, pixel)] = static_cast<uint8_t>(largest.choice);
        });
}

// An even row or column lies in one window, and an odd one in two.
__device__ float gradient_at(const MaxPool &pool, int row, int column) {
    int last_y = MIN((row + 1) / POOL_STRIDE, pool.to.height - 1);
    int last_x = MIN((column + 1) / POOL_STRIDE, pool.to.width - 1);
    float sum = 0;
    for (int y = row / POOL_STRIDE; y <= last_y; y++)
        for (int x = column / POOL_STRIDE; x <= last_x; x++) {
            size_t at = own_value(pool.to, y * pool.to.width + x);
            int choice = POOL_WINDOW * (row + POOL_PADDING - POOL_STRIDE * y) + column + POOL_PADDING -
                         POOL_STRIDE * x;
            float gradient = pool.output_gradient[at];
            sum += pool.choices[at] == choice ? gradient : 0;
        }
    return sum;
}

__global__ void max_pool_backward_kernel(const GRID_CONSTANT MaxPool pool) {
    for_own_rows(
        0, own_pixel_count(pool.from),
        [&](int pixel) { return gradient_at(pool, pixel / pool.from.width, pixel % pool.from.width); },
        [&](int pixel, float gradient) { pool.input_gradient[own_value(pool.from, pixel)] = gradient; });
}

__global__ void mean_pool_kernel(const GRID_CONSTANT MeanPool pool, size_t outputs) {
    for (size_t i = first_element(); i < outputs; i += element_stride())
        pool_mean(&pool, i);
}

__global__ void mean_pool_backward_kernel(const GRID_CONSTANT MeanPool pool, size_t outputs, float pull) {
    for (size_t i = first_element(); i < outputs; i += element_stride())
        spread_mean_gradient(&pool, i, pull);
}

Grid image_grid(const MaxPool *pool, int rows) {
    return {rows, divide_up<size_t>(pool->to.channels, LANES), 0};
}

} // namespace

void max_pool(void *workspace, const MaxPool *pool, int rows) {
    launch(*workspace_of(workspace).gpu, max_pool_kernel, image_grid(pool, rows), *pool);
}

void max_pool_backward(void *workspace, const MaxPool *pool, int rows) {
    launch(*workspace_of(workspace).gpu, max_pool_backward_kernel, image_grid(pool, rows), *pool);
}

void mean_pool(void *workspace, const MeanPool *pool, int rows) {
    size_t outputs = static_cast<size_t>(rows) * pool->from.channels;
    launch(*workspace_of(workspace).gpu, mean_pool_kernel, {1, divide_up(outputs, THREADS), 0}, *pool,
           outputs);
}

void mean_pool_backward(void *workspace, const MeanPool *pool, int rows, float pull) {
    size_t outputs = static_cast<size_t>(rows) * pool->from.channels;
    launch(*workspace_of(workspace).gpu, mean_pool_backward_kernel, {1, divide_up(outputs, THREADS), 0},
           *pool, outputs, pull);
}

} // namespace ufm
