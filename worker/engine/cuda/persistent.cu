// Trains a small network in one block, for thousands of steps a launch. Its parameters, gradients and
// activations stay in shared memory, and a step reads nothing from device memory but its rows.
//
// Products are float32 under tf32 too; under bf16 their operands are rounded.
#include "worker/engine/cuda/chip_layers.cuh"

#include <math.h>

namespace ufm {

namespace {

constexpr int64_t STEPS_A_LAUNCH = 4096; // keeps a launch well inside the watchdog of a GPU with a display

__device__ float *floats_at(int quad) {
    return reinterpret_cast<float *>(shared_pool + quad);
}

// Calls visit(on_chip, in_device_memory) for this thread's share of the parameters, or of a slot.
template <class Visit>
__device__ void for_each_parameter(const ChipPlan &plan, int at, Tensor tensor, Visit visit) {
    float *global = tensor_of(tensor, blockIdx.x);
    for (int index = 0; index < plan.layer_count; index++) {
        const ChipLayer &layer = plan.layers[index];
        int inputs = layer.global.inputs, outputs = layer.global.outputs;
        for (int i = threadIdx.x; i < inputs * outputs; i += THREADS)
            visit(floats_at(at + layer.weight_at + i / inputs * layer.input.pitch)[i % inputs],
                  global[layer.global.weight_at + i]);
        for (int i = threadIdx.x; i < outputs; i += THREADS)
            visit(floats_at(at + layer.bias_at)[i], global[layer.global.bias_at + i]);
    }
}

template <class Visit>
__device__ void for_whole_state(const ChipPlan &plan, const Parameters &parameters, int slots, Visit visit) {
    for_each_parameter(plan, 0, parameters.values, visit);
    for (int i = 0; i < slots; i++)
        for_each_parameter(plan, (2 + i) * plan.parameter_quads, parameters.slots[i], visit);
}

__device__ void copy_row(const float *__restrict__ from, int width, size_t row, ChipMatrix to) {
    float *__restrict__ floats = floats_at(to.at + threadIdx.x * to.pitch);
#pragma unroll 8
    for (int i = 0; i < width; i++)
        floats[i] = from[row * width + i];
}

// A thread a row.
__device__ void gather_tile(const ChipPlan &plan, const PackSpec &spec, const MemberSpec &member,
                            const StepRows &order, int first, int rows) {
    int own = threadIdx.x;
    if (own >= rows)
        return;
    size_t row = step_row(&order, first + own);
    copy_row(member.inputs[SPLIT_TRAIN], spec.input_count, row, plan.layers[0].input);
    copy_row(member.targets[SPLIT_TRAIN], member.outputs, row, plan.targets);
}

// Leaves the loss's gradient as the head's output, and returns this thread's part of the squared error.
// Padded outputs and their targets are both zero.
template <bool BF16, class ScaleOfRow>
__device__ float forward_tile(const ChipPlan &plan, int rows, ScaleOfRow scale_of) {
    for (int i = 0; i < plan.layer_count - 1; i++) {
        chip_forward<BF16, 4>(plan.layers[i], rows, [&](int row, int quad, float4 sums) {
            chip_activate(plan.activation, plan.layers[i + 1], row, quad, sums);
        });
        __syncthreads();
    }
    const ChipLayer &head = plan.layers[plan.layer_count - 1];
    float squares = 0;
    chip_forward<BF16, 1>(head, rows, [&](int row, int quad, float4 predictions) {
        float scale = scale_of(row);
        auto gradient = [&](float prediction, float target) {
            CellLoss cell = cell_loss(prediction, target, scale);
            squares += cell.square;
            return cell.gradient;
        };
        float4 targets = quad_of(plan.targets, row, quad);
        quad_of(head.output, row,
                quad) = {gradient(predictions.x, targets.x), gradient(predictions.y, targets.y),
                         gradient(predictions.z, targets.z), gradient(predictions.w, targets.w)};
    });
    __syncthreads();
    return squares;
}

template <bool BF16> __device__ void backward_tile(const ChipPlan &plan, int rows, float pull) {
    for (int i = plan.layer_count - 1; i >= 0; i--) {
        const ChipLayer &layer = plan.layers[i];
        chip_weight_gradient<BF16>(plan, layer, rows);
        __syncthreads();
        chip_add_partials(plan, layer);
        if (i > 0)
            chip_input_gradient<BF16>(plan.activation, layer, rows, i == plan.layer_count - 1 ? pull : 0);
        __syncthreads();
    }
}

// Every thread calls this, and gets the same sum.
__device__ float gradient_squares(const ChipPlan &plan) {
    float own = 0;
    for (int i = threadIdx.x; i < plan.parameter_quads; i += THREADS)
        own = add_dot(own, shared_pool[plan.parameter_quads + i], shared_pool[plan.parameter_quads + i]);
    floats_at(plan.partials_at)[threadIdx.x] = own;
    __syncthreads();
    float4 sums = {};
    for (int i = 0; i < THREADS / 4; i++)
        add(sums, shared_pool[plan.partials_at + i]);
    return sums.x + sums.y + sums.z + sums.w;
}

// The rule takes float64, which many cards are slow at, so one thread works it out for the block.
__device__ UpdateRule &shared_rule(const ChipPlan &plan) {
    return *reinterpret_cast<UpdateRule *>(shared_pool + plan.rule_at);
}

// Also clears the gradients. The barrier after the next gather covers it.
__device__ void update_parameters(const ChipPlan &plan, float clip_norm) {
    UpdateRule rule = shared_rule(plan);
    if (clip_norm > 0)
        rule.gradient_scale = clipping_scale(clip_norm, gradient_squares(plan));
    const ChipLayer &head = plan.layers[plan.layer_count - 1];
    float *values = floats_at(0), *gradients = floats_at(plan.parameter_quads);
    for (int i = threadIdx.x; i < 4 * plan.parameter_quads; i += THREADS) {
        float decay = i / 4 >= head.weight_at && i / 4 < head.bias_at ? rule.head_decay : rule.other_decay;
        float slots[MAX_OPTIMIZER_SLOTS] = {};
#pragma unroll
        for (int slot = 0; slot < MAX_OPTIMIZER_SLOTS; slot++)
            if (slot < rule.slots)
                slots[slot] = floats_at((2 + slot) * plan.parameter_quads)[i];
        values[i] = updated(&rule, decay, values[i], gradients[i], slots);
        gradients[i] = 0;
#pragma unroll
        for (int slot = 0; slot < MAX_OPTIMIZER_SLOTS; slot++)
            if (slot < rule.slots)
                floats_at((2 + slot) * plan.parameter_quads)[i] = slots[slot];
    }
}

// Returns whether this thread's part of the loss was finite.
template <bool BF16>
__device__ bool take_step(const ChipPlan &plan, const PackSpec &spec, const MemberSpec &member,
                          int64_t step) {
    StepRows order = step_rows(&spec, &member, step);
    int batch_rows = rows_of_step(&spec, step);
    float squares = 0;
    for (int first = 0; first < batch_rows; first += plan.tile_rows) {
        int rows = MIN(plan.tile_rows, batch_rows - first);
        gather_tile(plan, spec, member, order, first, rows);
        __syncthreads();
        if (first == 0 && threadIdx.x == 0)
            shared_rule(plan) = update_rule(&spec, &member, step);
        squares += forward_tile<BF16>(plan, rows, [&](int row) {
            return loss_scale(&member, batch_rows) * step_row_weight(&member, &order, first + row);
        });
        backward_tile<BF16>(plan, rows, feature_pull(&member, batch_rows));
    }
    update_parameters(plan, member.clip_norm);
    return isfinite(squares);
}

// Two blocks of the smallest networks fit a multiprocessor. Unbounded, nvcc aims for more and spills
// registers.
template <bool BF16>
__global__ void __launch_bounds__(THREADS, 2)
    persistent_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT ChipPlan plan,
                      const GRID_CONSTANT Parameters parameters, int64_t first_step, int64_t end_step) {
    const MemberSpec &member = pack.spec.members[blockIdx.x];
    int slots = optimizer_slots(pack.spec.optimizer, member.momentum);
    for (int i = threadIdx.x; i < plan.total_quads; i += THREADS)
        shared_pool[i] = {0, 0, 0, 0};
    __syncthreads();
    for_whole_state(plan, parameters, slots, [](float &on_chip, float &global) { on_chip = global; });
    for (int64_t step = first_step; step < end_step; step++)
        if (!take_step<BF16>(plan, pack.spec, member, step))
            note_divergence(&pack.diverged_at[blockIdx.x], step);
    __syncthreads();
    for_whole_state(plan, parameters, slots, [](float &on_chip, float &global) { global = on_chip; });
}

} // namespace

bool fits_on_chip(const void *context, const MlpLayout *layout, Activation activation, int slots) {
    ChipPlan plan;
    return plan_chip(*layout, activation, slots, static_cast<const Gpu *>(context)->shared_limit, &plan);
}

void train_on_chip(void *context, const DevicePack *pack, const MlpLayout *layout,
                   const Parameters *parameters, int64_t first_step, int64_t step_count) {
    Gpu &gpu = gpu_of(context);
    const char *action = "reserving shared memory";
    ChipPlan plan;
    int slots = 0;
    for (const Tensor &slot : parameters->slots)
        slots += slot.data != nullptr;
    if (!plan_chip(*layout, pack->spec.activation, slots, gpu.shared_limit, &plan)) {
        check(gpu, cudaErrorInvalidValue, action);
        return;
    }
    auto kernel = pack->spec.precision == PRECISION_BF16 ? persistent_kernel<true> : persistent_kernel<false>;
    check(gpu, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, gpu.shared_limit),
          action);
    Grid grid = {pack->spec.member_count, 1, plan.total_quads * sizeof(float4)};
    for (int64_t step = first_step, end = first_step + step_count; step < end; step += STEPS_A_LAUNCH)
        launch(gpu, kernel, grid, *pack, plan, *parameters, step, MIN(step + STEPS_A_LAUNCH, end));
}

} // namespace ufm
