// The optimiser's step. One thread a member works out the rule, which takes float64, and then all apply it.
// If any member clips, a pass before that sums the squares of the gradients.
#include "worker/engine/cuda/gpu.cuh"

namespace ufm {

namespace {

template <class T> __device__ Quad<T> &quad_at(Tensor tensor, size_t at) {
    return *reinterpret_cast<Quad<T> *>(own_array<T>(tensor) + at);
}

struct ThreadSquares {
    float sums[THREADS];
};

// Each block leaves one partial sum.
template <class Stored>
__global__ void squares_kernel(const GRID_CONSTANT DevicePack pack, Tensor gradients) {
    if (pack.spec.members[blockIdx.x].clip_norm == 0)
        return;
    float own = 0, *sums = shared_memory<ThreadSquares>().sums;
#pragma unroll 4
    for (size_t at = 4 * first_element(); at < gradients.stride; at += 4 * element_stride()) {
        Quad<float> quad = convert<float>(quad_at<Stored>(gradients, at));
        own += quad.x * quad.x + quad.y * quad.y + quad.z * quad.z + quad.w * quad.w;
    }
    sums[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    for (int i = 1; i < THREADS; i++)
        own += sums[i];
    pack.updates[blockIdx.x].squares[blockIdx.y] = own;
}

// The exception to a block a member: here each thread has one.
__global__ void rule_kernel(const GRID_CONSTANT DevicePack pack, int parts) {
    int index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= pack.spec.member_count)
        return;
    const MemberSpec &member = pack.spec.members[index];
    UpdateScratch &scratch = pack.updates[index];
    scratch.rule = update_rule(&pack.spec, &member, *pack.step);
    if (member.clip_norm == 0)
        return;
    float squares = 0;
    for (int part = 0; part < parts; part++)
        squares += scratch.squares[part];
    scratch.rule.gradient_scale = clipping_scale(member.clip_norm, squares);
}

// Four parameters at a time. The arrays are aligned, so the four have one decay.
template <class Stored>
__global__ void update_kernel(const GRID_CONSTANT DevicePack pack,
                              const GRID_CONSTANT Parameters parameters) {
    const UpdateRule rule = pack.updates[blockIdx.x].rule;
    for (size_t at = parameters.trained_begin + 4 * first_element(); at < parameters.values.stride;
         at += 4 * element_stride()) {
        if (at >= parameters.muon_begin && at < parameters.muon_end)
            continue;
        float decay =
            at >= parameters.head_begin && at < parameters.head_end ? rule.head_decay : rule.other_decay;
        Quad<float> value = quad_at<float>(parameters.values, at);
        Quad<Stored> gradient = quad_at<Stored>(parameters.gradients, at);
        float slots[4][MAX_OPTIMIZER_SLOTS] = {};
#pragma unroll
        for (int i = 0; i < MAX_OPTIMIZER_SLOTS; i++)
            if (i < rule.slots) {
                Quad<float> slot = quad_at<float>(parameters.slots[i], at);
                slots[0][i] = slot.x, slots[1][i] = slot.y, slots[2][i] = slot.z, slots[3][i] = slot.w;
            }
        value = {updated(&rule, decay, value.x, gradient.x, slots[0]),
                 updated(&rule, decay, value.y, gradient.y, slots[1]),
                 updated(&rule, decay, value.z, gradient.z, slots[2]),
                 updated(&rule, decay, value.w, gradient.w, slots[3])};
        quad_at<float>(parameters.values, at) = value;
        if (pack.stores_bf16)
            quad_at<Bf16>(parameters.operands, at) = convert<Bf16>(value);
#pragma unroll
        for (int i = 0; i < MAX_OPTIMIZER_SLOTS; i++)
            if (i < rule.slots)
                quad_at<float>(parameters.slots[i], at) = {slots[0][i], slots[1][i], slots[2][i],
                                                           slots[3][i]};
    }
}

} // namespace

void update(void *context, const DevicePack *pack, const Parameters *parameters) {
    Gpu &gpu = gpu_of(context);
    Grid grid = element_grid(pack, parameters->values.stride);
    Grid summing = {grid.members, MIN(grid.parts, size_t{NORM_PARTS}), sizeof(ThreadSquares)};
    if (pack->clips)
        launch(gpu, FOR_STORED(parameters->gradients, squares_kernel), summing, *pack, parameters->gradients);
    launch(gpu, rule_kernel, {divide_up(grid.members, THREADS), 1, 0}, *pack,
           static_cast<int>(summing.parts));
    launch(gpu, FOR_STORED(parameters->gradients, update_kernel), grid, *pack, *parameters);
}

} // namespace ufm
