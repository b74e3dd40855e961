// A layer of a whole pack as strided-batched cuBLAS products, with one fused pass after the forward product
// (bias, activation) and one before the backward ones (feature penalty, activation, bias gradient).
//
// bf16 is never left to CUBLAS_COMPUTE_32F_FAST_16BF, under which cuBLAS would be free to use tf32.
#include "worker/engine/cuda/columns.cuh"

namespace ufm {

namespace {

template <class Stored> __global__ void bias_kernel(const GRID_CONSTANT Linear layer, Tensor products) {
    if (own_column() >= layer.outputs)
        return;
    Column<float> product(products, layer.outputs);
    ActivatedColumn<Stored> output(layer);
    float bias = own_array<float>(layer.bias)[own_column()];
    for_own_rows(
        0, layer.rows, [&](int row) { return product[row] + bias; },
        [&](int row, float sum) {
            if (layer.role == LAYER_HEAD)
                output.values[row] = sum;
            else
                output.activate_into(row, sum);
        });
}

using BiasSums = ColumnSums<float, 1>;

template <class Stored>
__global__ void bias_gradient_kernel(const GRID_CONSTANT DevicePack pack, const GRID_CONSTANT Linear layer) {
    bool active = own_column() < layer.outputs, hidden = layer.role != LAYER_HEAD;
    Column<Stored> gradient(layer.output_gradient, layer.outputs);
    ActivatedColumn<Stored> output(layer);
    float pull = pull_of(pack, layer), own[1] = {0};
    for_own_rows(
        0, active ? layer.rows : 0,
        [&](int row) {
            return Upstream{gradient[row], hidden ? output.load(row) : Activated{}};
        },
        [&](int row, Upstream loaded) {
            Stored delta = hidden
                               ? activation_gradient(layer.activation, loaded.gradient, loaded.output, pull)
                               : loaded.gradient;
            gradient[row] = delta;
            own[0] += delta;
        });
    shared_memory<BiasSums>().add_up(own, [&](int, float total) {
        if (active)
            own_array<Stored>(layer.bias_gradient)[own_column()] = total;
    });
}

__global__ void round_kernel(Tensor from, size_t count, Tensor to) {
    const float *__restrict__ values = own_array<float>(from);
    float *__restrict__ rounded = own_array<float>(to);
#pragma unroll 4
    for (size_t i = first_element(); i < count; i += element_stride())
        rounded[i] = round_to_bf16(values[i]);
}

__global__ void diagonal_kernel(Tensor square, int side, float value) {
    for (size_t i = first_element(); i < static_cast<size_t>(side); i += element_stride())
        own_array<float>(square)[i * side + i] += value;
}

// One row-major matrix a member, as cuBLAS is given it.
struct Operand {
    Tensor tensor;
    int pitch;
    cublasOperation_t operation;
};

Operand transposed(Operand operand) {
    operand.operation = CUBLAS_OP_T;
    return operand;
}

cudaDataType type_of(Tensor tensor) {
    return tensor.bf16 ? CUDA_R_16BF : CUDA_R_32F;
}

class Products {
  public:
    Products(Gpu &gpu, const DevicePack &pack, void *scratch)
        : gpu_(gpu), pack_(pack), scratch_(static_cast<float *>(scratch)) {}

    // A float32 tensor in the scratch memory.
    Tensor spare(int rows, int columns) {
        Tensor tensor = {scratch_, aligned_count(static_cast<size_t>(rows) * columns), false};
        scratch_ += tensor.stride * pack_.spec.member_count;
        return tensor;
    }

    Operand operand(Tensor tensor, int rows, int columns) {
        if (!rounds_copies(pack_))
            return {tensor, columns, CUBLAS_OP_N};
        size_t count = static_cast<size_t>(rows) * columns;
        Tensor copy = spare(rows, columns);
        launch(gpu_, round_kernel, {pack_.spec.member_count, divide_up(count, 8 * THREADS), 0}, tensor, count,
               copy);
        return {copy, columns, CUBLAS_OP_N};
    }

    // c [m][n] = a [m][k] × b [k][n]. cuBLAS is column-major, so it is asked for cᵀ = bᵀ × aᵀ.
    void multiply(int m, int n, int k, Operand a, Operand b, Tensor c) {
        multiply_in(pack_.spec.precision == PRECISION_TF32 && gpu_.has_tensor_cores, m, n, k, a, b, c);
    }

    void multiply_in(bool tf32, int m, int n, int k, Operand a, Operand b, Tensor c) {
        if (gpu_.status != STATUS_OK)
            return;
        const float one = 1, zero = 0;
        cublasStatus_t result = cublasGemmStridedBatchedEx(
            gpu_.cublas, b.operation, a.operation, n, m, k, &one, b.tensor.data, type_of(b.tensor), b.pitch,
            b.tensor.stride, a.tensor.data, type_of(a.tensor), a.pitch, a.tensor.stride, &zero, c.data,
            type_of(c), n, c.stride, pack_.spec.member_count,
            tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
        check(gpu_, result, "multiplying matrices");
    }

  private:
    Gpu &gpu_;
    const DevicePack &pack_;
    float *scratch_;
};

void backward_products(Gpu &gpu, const DevicePack &pack, const Linear &layer) {
    Products products(gpu, pack, layer.scratch);
    Operand gradient = products.operand(layer.output_gradient, layer.rows, layer.outputs);
    Operand input = products.operand(layer.input, layer.rows, layer.inputs);
    products.multiply(layer.outputs, layer.inputs, layer.rows, transposed(gradient), input,
                      layer.weight_gradient);
    if (!layer.input_gradient.data)
        return;
    Operand weight = products.operand(layer.weight, layer.outputs, layer.inputs);
    products.multiply(layer.rows, layer.inputs, layer.outputs, gradient, weight, layer.input_gradient);
}

} // namespace

// Only square results have anything added to their diagonal.
void multiply(void *context, const DevicePack *pack, const TensorProduct *product) {
    Gpu &gpu = gpu_of(context);
    int rows = product->rows, columns = product->columns, depth = product->depth;
    Operand left = product->left_transposed ? Operand{product->left, rows, CUBLAS_OP_T}
                                            : Operand{product->left, depth, CUBLAS_OP_N};
    Operand right = product->right_transposed ? Operand{product->right, depth, CUBLAS_OP_T}
                                              : Operand{product->right, columns, CUBLAS_OP_N};
    Products(gpu, *pack, nullptr).multiply_in(false, rows, columns, depth, left, right, product->result);
    if (product->diagonal != 0)
        launch(gpu, diagonal_kernel, element_grid(pack, rows), product->result, rows, product->diagonal);
}

size_t scratch_bytes(const DevicePack *pack, const Linear *layer) {
    if (pack->spec.precision != PRECISION_BF16)
        return 0;
    size_t rows = layer->rows, inputs = layer->inputs, outputs = layer->outputs;
    size_t count = aligned_count(rows * outputs);
    if (rounds_copies(*pack))
        count += aligned_count(rows * inputs) + aligned_count(outputs * inputs);
    return count * pack->spec.member_count * sizeof(float);
}

// The bias is added before anything is rounded, so that a network predicts as it does on a CPU.
void linear_forward(void *context, const DevicePack *pack, const Linear *layer) {
    Gpu &gpu = gpu_of(context);
    if (is_thin(*pack, *layer))
        return thin_forward(gpu, *pack, *layer);
    Products products(gpu, *pack, layer->scratch);
    Operand input = products.operand(layer->input, layer->rows, layer->inputs);
    Operand weight = products.operand(layer->weight, layer->outputs, layer->inputs);
    Tensor sums = layer->output.bf16 ? products.spare(layer->rows, layer->outputs) : layer->output;
    products.multiply(layer->rows, layer->outputs, layer->inputs, input, transposed(weight), sums);
    launch(gpu, FOR_STORED(layer->output, bias_kernel), column_grid(*pack, layer->outputs, 0), *layer, sums);
}

void linear_backward(void *context, const DevicePack *pack, const Linear *layers, int count) {
    Gpu &gpu = gpu_of(context);
    const Linear *prepared = nullptr; // by the thin head above it, which saves a pass
    for (int i = count - 1; i >= 0; i--) {
        const Linear &layer = layers[i];
        if (is_thin(*pack, layer)) {
            prepared = i > 0 && !is_thin(*pack, layers[i - 1]) && !keeps_slopes(layer.activation)
                           ? &layers[i - 1]
                           : nullptr;
            thin_backward(gpu, *pack, layer, prepared);
            continue;
        }
        if (&layer != prepared)
            launch(gpu, FOR_STORED(layer.output_gradient, bias_gradient_kernel),
                   column_grid(*pack, layer.outputs, sizeof(BiasSums)), *pack, layer);
        backward_products(gpu, *pack, layer);
    }
}

} // namespace ufm
