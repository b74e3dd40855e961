// The layers of the persistent kernel, on a tile of rows in shared memory. A thread takes 4 × 4 results at a
// time, so that each quad that it loads feeds four multiply-adds a float. None of these holds a barrier.
//
// Rows are rounded up to a multiple of four. The extra ones hold leftovers, which no sum over rows reads.
#ifndef UFM_ENGINE_CUDA_CHIP_LAYERS_CUH
#define UFM_ENGINE_CUDA_CHIP_LAYERS_CUH

#include "worker/engine/cuda/chip_plan.cuh"

namespace ufm {

constexpr int MOST_SPLITS = 16;

__device__ inline float4 &quad_of(ChipMatrix matrix, int row, int quad) {
    return shared_pool[matrix.at + row * matrix.pitch + quad];
}

__device__ inline ChipMatrix weight_of(const ChipLayer &layer) {
    return {layer.weight_at, layer.input.quads, layer.input.pitch};
}

template <bool BF16> __device__ inline float4 operand(float4 v) {
    return BF16 ? float4{round_to_bf16(v.x), round_to_bf16(v.y), round_to_bf16(v.z), round_to_bf16(v.w)} : v;
}

__device__ inline void add_scaled(float4 &sum, float scale, float4 v) {
    sum = {sum.x + scale * v.x, sum.y + scale * v.y, sum.z + scale * v.z, sum.w + scale * v.w};
}

__device__ inline void add(float4 &sum, float4 v) {
    sum = {sum.x + v.x, sum.y + v.y, sum.z + v.z, sum.w + v.w};
}

__device__ inline float add_dot(float sum, float4 a, float4 b) {
    return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

template <bool BF16>
__device__ inline void load_weights(const ChipLayer &layer, int output_quad, int input_quad,
                                    float4 (&weights)[4]) {
#pragma unroll
    for (int i = 0; i < 4; i++)
        weights[i] = operand<BF16>(quad_of(weight_of(layer), 4 * output_quad + i, input_quad));
}

// Calls finish(row, quad, sums) for each quad of the layer's output. A thread takes ROWS rows, spread out so
// that a warp's threads have consecutive ones.
template <bool BF16, int ROWS, class Finish>
__device__ inline void chip_forward(const ChipLayer &layer, int rows, Finish finish) {
    int spread = divide_up(rows, ROWS);
    for (int item = threadIdx.x; item < spread * layer.output.quads; item += THREADS) {
        int row = item % spread, quad = item / spread;
        float4 sums[ROWS] = {}, weights[4];
        for (int k = 0; k < layer.input.quads; k++) {
            load_weights<BF16>(layer, quad, k, weights);
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                float4 x = operand<BF16>(quad_of(layer.input, row + r * spread, k));
                sums[r] = {add_dot(sums[r].x, x, weights[0]), add_dot(sums[r].y, x, weights[1]),
                           add_dot(sums[r].z, x, weights[2]), add_dot(sums[r].w, x, weights[3])};
            }
        }
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            add(sums[r], shared_pool[layer.bias_at + quad]);
            finish(row + r * spread, quad, sums[r]);
        }
    }
}

// Makes a quad of the layer's input from the sums of the layer below.
__device__ inline void chip_activate(Activation activation, const ChipLayer &layer, int row, int quad,
                                     float4 sums) {
    Activated x = activate(activation, sums.x), y = activate(activation, sums.y);
    Activated z = activate(activation, sums.z), w = activate(activation, sums.w);
    quad_of(layer.input, row, quad) = {x.value, y.value, z.value, w.value};
    if (keeps_slopes(activation))
        quad_of(layer.input_slopes, row, quad) = {x.slope, y.slope, z.slope, w.slope};
}

// Overwrites the layer's input with the gradient before that input's activation.
template <bool BF16>
__device__ inline void chip_input_gradient(Activation activation, const ChipLayer &layer, int rows,
                                           float pull) {
    int spread = divide_up(rows, 4);
    for (int item = threadIdx.x; item < spread * layer.input.quads; item += THREADS) {
        int row = item % spread, quad = item / spread;
        float4 sums[4] = {}, weights[4];
        for (int k = 0; k < layer.output.quads; k++) {
            load_weights<BF16>(layer, k, quad, weights);
#pragma unroll
            for (int r = 0; r < 4; r++) {
                float4 delta = operand<BF16>(quad_of(layer.output, row + r * spread, k));
                add_scaled(sums[r], delta.x, weights[0]);
                add_scaled(sums[r], delta.y, weights[1]);
                add_scaled(sums[r], delta.z, weights[2]);
                add_scaled(sums[r], delta.w, weights[3]);
            }
        }
#pragma unroll
        for (int r = 0; r < 4; r++) {
            float4 &x = quad_of(layer.input, row + r * spread, quad);
            float4 slopes =
                keeps_slopes(activation) ? quad_of(layer.input_slopes, row + r * spread, quad) : float4{};
            x = {activation_gradient(activation, sums[r].x, {x.x, slopes.x}, pull),
                 activation_gradient(activation, sums[r].y, {x.y, slopes.y}, pull),
                 activation_gradient(activation, sums[r].z, {x.z, slopes.z}, pull),
                 activation_gradient(activation, sums[r].w, {x.w, slopes.w}, pull)};
        }
    }
}

// A weight gradient is cut into patches of 4 × 4. If there are fewer patches than threads, several threads
// split each one's rows and leave partial sums for chip_add_partials.
struct Patches {
    int count, splits;

    __device__ explicit Patches(const ChipLayer &layer)
        : count(layer.output.quads * layer.input.quads), splits(MAX(1, MIN(THREADS / count, MOST_SPLITS))) {}
};

// Parts 0 to 3 are rows of a patch. Part 4 is its outputs' bias, which only the first patch of a row adds.
__device__ inline void add_to_gradient(const ChipPlan &plan, const ChipLayer &layer, int patch, int part,
                                       float4 sum) {
    int output_quad = patch / layer.input.quads, input_quad = patch % layer.input.quads;
    float4 *gradients = shared_pool + plan.parameter_quads;
    if (part < 4)
        add(gradients[layer.weight_at + (4 * output_quad + part) * layer.input.pitch + input_quad], sum);
    else if (input_quad == 0)
        add(gradients[layer.bias_at + output_quad], sum);
}

template <bool BF16>
__device__ inline void chip_weight_gradient(const ChipPlan &plan, const ChipLayer &layer, int rows) {
    Patches patches(layer);
    for (int item = threadIdx.x; item < patches.count * patches.splits; item += THREADS) {
        int patch = item % patches.count;
        int output_quad = patch / layer.input.quads, input_quad = patch % layer.input.quads;
        float4 sums[PARTIAL_QUADS] = {};
#pragma unroll 4
        for (int row = item / patches.count; row < rows; row += patches.splits) {
            float4 x = operand<BF16>(quad_of(layer.input, row, input_quad));
            float4 delta = quad_of(layer.output, row, output_quad);
            add(sums[4], delta);
            delta = operand<BF16>(delta);
            add_scaled(sums[0], delta.x, x);
            add_scaled(sums[1], delta.y, x);
            add_scaled(sums[2], delta.z, x);
            add_scaled(sums[3], delta.w, x);
        }
#pragma unroll
        for (int part = 0; part < PARTIAL_QUADS; part++)
            if (patches.splits == 1)
                add_to_gradient(plan, layer, patch, part, sums[part]);
            else
                shared_pool[plan.partials_at + part * THREADS + item] = sums[part];
    }
}

__device__ inline void chip_add_partials(const ChipPlan &plan, const ChipLayer &layer) {
    Patches patches(layer);
    if (patches.splits == 1)
        return;
    for (int item = threadIdx.x; item < patches.count * PARTIAL_QUADS; item += THREADS) {
        int patch = item % patches.count, part = item / patches.count;
        float4 sum = {};
        for (int split = 0; split < patches.splits; split++)
            add(sum, shared_pool[plan.partials_at + part * THREADS + split * patches.count + patch]);
        add_to_gradient(plan, layer, patch, part, sum);
    }
}

} // namespace ufm

#endif
