// A first layer with few inputs and a head with few outputs have next to no arithmetic, so their time is the
// time to move their wide side through memory. Each direction of each is one kernel that moves it once.
//
// The thin side waits in shared memory, and a thread keeps its column's weights or gradients in registers.
// Products are float32 under tf32 too.
#include "worker/engine/cuda/columns.cuh"

namespace ufm {

namespace {

constexpr int THIN_INPUTS = 16, THIN_OUTPUTS = 8;
constexpr int STAGED_ROWS = 256;

// Rows of the thin matrix, padded with zeros to THIN columns.
template <int THIN> struct alignas(16) Stage {
    float rows[STAGED_ROWS][THIN];

    // Every thread calls this. It calls work(begin, end) with each run of rows in place.
    template <class Stored, class Work>
    __device__ void for_runs(Tensor tensor, int row_count, int width, Work work) {
        const Stored *matrix = own_array<Stored>(tensor);
        for (int begin = 0; begin < row_count; begin += STAGED_ROWS) {
            int end = MIN(begin + STAGED_ROWS, row_count), column = threadIdx.x % THIN;
            for (int row = begin + threadIdx.x / THIN; row < end; row += THREADS / THIN)
                rows[row - begin][column] =
                    column < width ? float{matrix[static_cast<size_t>(row) * width + column]} : 0;
            __syncthreads();
            work(begin, end);
            __syncthreads();
        }
    }

    __device__ float dot(int row, const float (&weights)[THIN]) const {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < THIN; i++)
            sum += rows[row][i] * weights[i];
        return sum;
    }

    __device__ void add_scaled(int row, float scale, float *sums) const {
#pragma unroll
        for (int i = 0; i < THIN; i++)
            sums[i] += rows[row][i] * scale;
    }
};

// The sums are a column's THIN weight gradients, and then BIASES bias gradients.
template <int THIN, int BIASES> union BackwardMemory {
    Stage<THIN> stage;
    ColumnSums<float, THIN + BIASES> sums;
};

template <class Stored> __global__ void first_forward_kernel(const GRID_CONSTANT Linear layer) {
    bool active = own_column() < layer.outputs;
    float weights[THIN_INPUTS];
#pragma unroll
    for (int i = 0; i < THIN_INPUTS; i++)
        weights[i] = active && i < layer.inputs
                         ? float{own_array<Stored>(layer.weight)[own_column() * layer.inputs + i]}
                         : 0;
    float bias = active ? tensor_of(layer.bias, blockIdx.x)[own_column()] : 0;
    ActivatedColumn<Stored> output(layer);
    auto &stage = shared_memory<Stage<THIN_INPUTS>>();
    stage.for_runs<Stored>(layer.input, layer.rows, layer.inputs, [&](int begin, int end) {
        for (int row = begin + own_group(); active && row < end; row += GROUPS)
            output.activate_into(row, stage.dot(row - begin, weights) + bias);
    });
}

template <class Stored>
__global__ void first_backward_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Linear layer) {
    bool active = own_column() < layer.outputs;
    Column<Stored> gradient(layer.output_gradient, layer.outputs);
    ActivatedColumn<Stored> output(layer);
    float pull = pull_of(pack, layer), own[THIN_INPUTS + 1] = {};
    auto &memory = shared_memory<BackwardMemory<THIN_INPUTS, 1>>();
    memory.stage.for_runs<Stored>(layer.input, layer.rows, layer.inputs, [&](int begin, int end) {
        for_own_rows(
            begin, active ? end : 0,
            [&](int row) {
                return Upstream{gradient[row], output.load(row)};
            },
            [&](int row, Upstream loaded) {
                float delta =
                    Stored(activation_gradient(layer.activation, loaded.gradient, loaded.output, pull));
                memory.stage.add_scaled(row - begin, delta, own);
                own[THIN_INPUTS] += delta;
            });
    });
    memory.sums.add_up(own, [&](int i, float total) {
        if (active && i < layer.inputs)
            own_array<Stored>(layer.weight_gradient)[own_column() * layer.inputs + i] = total;
        if (active && i == THIN_INPUTS)
            own_array<Stored>(layer.bias_gradient)[own_column()] = total;
    });
}

// In the head's forward pass, THIN_OUTPUTS threads share a row. Each sums a part of it for every output, and
// then adds up the parts of one output.
constexpr int HEAD_ROWS = THREADS / THIN_OUTPUTS;

struct HeadParts {
    float sums[HEAD_ROWS][THIN_OUTPUTS][THIN_OUTPUTS + 1]; // row, part, output; padded against bank conflicts
};

template <class Stored> __global__ void head_forward_kernel(const GRID_CONSTANT Linear layer) {
    int slot = threadIdx.x / THIN_OUTPUTS, part = threadIdx.x % THIN_OUTPUTS;
    size_t row = blockIdx.y * HEAD_ROWS + slot;
    bool active = row < static_cast<size_t>(layer.rows);
    const Stored *weights = own_array<Stored>(layer.weight), *input = own_array<Stored>(layer.input);
    float own[THIN_OUTPUTS] = {};
#pragma unroll 4
    for (int i = active ? part : layer.inputs; i < layer.inputs; i += THIN_OUTPUTS) {
        float value = input[row * layer.inputs + i];
#pragma unroll
        for (int o = 0; o < THIN_OUTPUTS; o++)
            if (o < layer.outputs)
                own[o] += value * weights[o * layer.inputs + i];
    }
    auto &parts = shared_memory<HeadParts>().sums[slot];
#pragma unroll
    for (int o = 0; o < THIN_OUTPUTS; o++)
        parts[part][o] = own[o];
    __syncthreads();
    int output = part;
    if (!active || output >= layer.outputs)
        return;
    float sum = 0;
    for (int i = 0; i < THIN_OUTPUTS; i++)
        sum += parts[i][output];
    tensor_of(layer.output, blockIdx.x)[row * layer.outputs + output] =
        sum + tensor_of(layer.bias, blockIdx.x)[output];
}

// A thread's column is an input; the first few threads also take an output's bias gradient.
template <class Stored>
__global__ void head_backward_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Linear layer,
                                     Tensor bias_gradient_below) {
    bool active = own_column() < layer.inputs, has_bias = own_column() < layer.outputs;
    Column<Stored> weight(layer.weight, layer.inputs), weight_gradient(layer.weight_gradient, layer.inputs);
    Column<Stored> input(layer.input, layer.inputs), input_gradient(layer.input_gradient, layer.inputs);
    float weights[THIN_OUTPUTS], own[THIN_OUTPUTS + 2] = {};
    float pull = feature_pull(&pack.spec.members[blockIdx.x], layer.rows);
#pragma unroll
    for (int o = 0; o < THIN_OUTPUTS; o++)
        weights[o] = active && o < layer.outputs ? float{weight[o]} : 0;
    Column<Stored> gradient(layer.output_gradient, layer.outputs);
    for_own_rows(
        0, has_bias ? layer.rows : 0, [&](int row) { return gradient[row]; },
        [&](int, float value) { own[THIN_OUTPUTS] += value; });
    auto &memory = shared_memory<BackwardMemory<THIN_OUTPUTS, 2>>();
    memory.stage.for_runs<Stored>(layer.output_gradient, layer.rows, layer.outputs, [&](int begin, int end) {
        for_own_rows(
            begin, active ? end : 0, [&](int row) { return input[row]; },
            [&](int row, float value) {
                memory.stage.add_scaled(row - begin, value, own);
                Stored delta = memory.stage.dot(row - begin, weights);
                if (bias_gradient_below.data)
                    delta = relu_gradient(delta, value, pull);
                input_gradient[row] = delta;
                own[THIN_OUTPUTS + 1] += delta;
            });
    });
    memory.sums.add_up(own, [&](int o, float total) {
        if (active && o < layer.outputs)
            weight_gradient[o] = total;
        if (active && o == THIN_OUTPUTS + 1 && bias_gradient_below.data)
            own_array<Stored>(bias_gradient_below)[own_column()] = total;
        if (has_bias && o == THIN_OUTPUTS)
            own_array<Stored>(layer.bias_gradient)[own_column()] = total;
    });
}

} // namespace

bool is_thin(const DevicePack &pack, const Linear &layer) {
    if (rounds_copies(pack))
        return false;
    if (layer.role != LAYER_HEAD)
        return !layer.input_gradient.data && layer.inputs <= THIN_INPUTS;
    return layer.outputs <= THIN_OUTPUTS && divide_up<size_t>(layer.rows, HEAD_ROWS) <= MOST_PARTS;
}

void thin_forward(Gpu &gpu, const DevicePack &pack, const Linear &layer) {
    if (layer.role != LAYER_HEAD) {
        Grid grid = column_grid(pack, layer.outputs, sizeof(Stage<THIN_INPUTS>));
        launch(gpu, FOR_STORED(layer.input, first_forward_kernel), grid, layer);
    } else {
        Grid grid = {pack.spec.member_count, divide_up<size_t>(layer.rows, HEAD_ROWS), sizeof(HeadParts)};
        launch(gpu, FOR_STORED(layer.input, head_forward_kernel), grid, layer);
    }
}

void thin_backward(Gpu &gpu, const DevicePack &pack, const Linear &layer, const Linear *below) {
    if (layer.role != LAYER_HEAD) {
        Grid grid = column_grid(pack, layer.outputs, sizeof(BackwardMemory<THIN_INPUTS, 1>));
        launch(gpu, FOR_STORED(layer.input, first_backward_kernel), grid, pack, layer);
    } else {
        Grid grid =
            column_grid(pack, MAX(layer.inputs, layer.outputs), sizeof(BackwardMemory<THIN_OUTPUTS, 2>));
        launch(gpu, FOR_STORED(layer.input, head_backward_kernel), grid, pack, layer,
               below ? below->bias_gradient : Tensor{});
    }
}

} // namespace ufm
