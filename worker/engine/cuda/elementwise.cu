// The operations that take no matrix product: batches, the loss and evaluation.
#include "worker/engine/cuda/columns.cuh"

#include <math.h>

namespace ufm {

namespace {

constexpr int GATHERED_ROWS = 64; // by one block

struct SourceRows {
    int rows[GATHERED_ROWS];
};

// Copies `count` rows of `width` floats into rows of `padded` floats.
template <class T>
__device__ void copy_rows(const float *from, int width, const int *rows, int count, T *to, int padded) {
    for (int i = threadIdx.x; i < count * padded; i += THREADS) {
        int column = i % padded;
        to[i] = column < width ? from[static_cast<size_t>(rows[i / padded]) * width + column] : 0.0f;
    }
}

__device__ int source_row(const DevicePack &pack, const Batch &batch, int index) {
    if (batch.first_row != ROWS_OF_STEP)
        return batch.first_row + index;
    StepRows rows = step_rows(&pack.spec, &pack.spec.members[blockIdx.x], *pack.step);
    return step_row(&rows, index);
}

// One block takes rows [first + GATHERED_ROWS × blockIdx.y, …).
template <class Stored>
__global__ void gather_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Batch batch,
                              int first) {
    const MemberSpec &member = pack.spec.members[blockIdx.x];
    int *rows = shared_memory<SourceRows>().rows;
    first += blockIdx.y * GATHERED_ROWS;
    int count = MIN(GATHERED_ROWS, batch.rows - first), inputs = pack.spec.input_count, own = threadIdx.x;
    if (own < count)
        rows[own] = source_row(pack, batch, first + own);
    __syncthreads();
    copy_rows(member.inputs[batch.split], inputs, rows, count,
              own_array<Stored>(batch.inputs) + static_cast<size_t>(first) * inputs, inputs);
    copy_rows(member.targets[batch.split], member.outputs, rows, count,
              tensor_of(batch.targets, blockIdx.x) + static_cast<size_t>(first) * pack.outputs, pack.outputs);
}

// Padded outputs and their targets are both zero, and so is their gradient.
template <class Stored>
__global__ void loss_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Batch batch) {
    const float *predictions = tensor_of(batch.predictions, blockIdx.x);
    const float *targets = tensor_of(batch.targets, blockIdx.x);
    Stored *gradient = own_array<Stored>(batch.predictions_gradient);
    const MemberSpec &member = pack.spec.members[blockIdx.x];
    float scale = loss_scale(&member, batch.rows), squares = 0;
    size_t count = static_cast<size_t>(batch.rows) * pack.outputs;
    for (size_t i = first_element(); i < count; i += element_stride()) {
        float weight = 1;
        if (member.row_weights[SPLIT_TRAIN]) // only then is the row worth finding
            weight =
                row_weight(&member, SPLIT_TRAIN, source_row(pack, batch, static_cast<int>(i / pack.outputs)));
        CellLoss cell = cell_loss(predictions[i], targets[i], scale * weight);
        squares += cell.square;
        gradient[i] = cell.gradient;
    }
    if (!isfinite(squares))
        note_divergence(&pack.diverged_at[blockIdx.x], *pack.step);
}

__global__ void next_step_kernel(int64_t *step) {
    if (threadIdx.x == 0)
        ++*step;
}

using ErrorSums = ColumnSums<double, 1>;

__global__ void add_errors_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Batch batch,
                                  double *sums) {
    const MemberSpec &member = pack.spec.members[blockIdx.x];
    int output = own_column();
    bool active = output < member.outputs;
    double own[1] = {0};
    for (int row = own_group(); active && row < batch.rows; row += GROUPS) {
        size_t at = static_cast<size_t>(row) * pack.outputs;
        double residual = reported_error(&member, tensor_of(batch.predictions, blockIdx.x) + at,
                                         tensor_of(batch.targets, blockIdx.x) + at, output);
        own[0] += row_weight(&member, batch.split, batch.first_row + row) * (residual * residual);
    }
    shared_memory<ErrorSums>().add_up(own, [&](int, double total) {
        if (active)
            sums[static_cast<size_t>(blockIdx.x) * pack.outputs + output] += total;
    });
}

__global__ void flag_non_finite_kernel(Tensor values, int outputs, double *sums) {
    bool finite = true;
    for (size_t i = first_element(); i < values.stride; i += element_stride())
        finite &= isfinite(tensor_of(values, blockIdx.x)[i]);
    for (int i = 0; !finite && i < outputs; i++)
        sums[static_cast<size_t>(blockIdx.x) * outputs + i] = NAN;
}

} // namespace

void gather(void *context, const DevicePack *pack, const Batch *batch) {
    for (int first = 0; first < batch->rows; first += GATHERED_ROWS * static_cast<int>(MOST_PARTS)) {
        Grid grid = {pack->spec.member_count, divide_up<size_t>(batch->rows - first, GATHERED_ROWS),
                     sizeof(SourceRows)};
        launch(gpu_of(context), FOR_STORED(batch->inputs, gather_kernel), grid, *pack, *batch, first);
    }
}

void loss(void *context, const DevicePack *pack, const Batch *batch) {
    size_t elements = static_cast<size_t>(batch->rows) * pack->outputs;
    launch(gpu_of(context), FOR_STORED(batch->predictions_gradient, loss_kernel),
           element_grid(pack, elements), *pack, *batch);
}

void next_step(void *context, const DevicePack *pack) {
    launch(gpu_of(context), next_step_kernel, {1, 1, 0}, pack->step);
}

void add_errors(void *context, const DevicePack *pack, const Batch *batch, double *sums) {
    Grid grid = column_grid(*pack, pack->outputs, sizeof(ErrorSums));
    launch(gpu_of(context), add_errors_kernel, grid, *pack, *batch, sums);
}

void flag_non_finite(void *context, const DevicePack *pack, const Parameters *parameters, double *sums) {
    launch(gpu_of(context), flag_non_finite_kernel, element_grid(pack, parameters->values.stride),
           parameters->values, pack->outputs, sums);
}

} // namespace ufm
