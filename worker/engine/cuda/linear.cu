// A layer of a whole pack as strided-batched cuBLAS products, with one fused pass after the forward product
// (bias, ReLU) and one before the backward ones (feature penalty, ReLU, bias gradient).
//
// For bf16 the operands are converted here: CUBLAS_COMPUTE_32F_FAST_16BF would leave cuBLAS free to use tf32.
#include "worker/engine/cuda/columns.cuh"

namespace ufm {

namespace {

__global__ void bias_kernel(const __grid_constant__ Linear layer) {
    if (own_column() >= layer.outputs)
        return;
    Column output(layer.output, layer.outputs);
    float bias = tensor_of(layer.bias, blockIdx.x)[own_column()];
    for_own_rows(
        0, layer.rows, [&](int row) { return output[row] + bias; },
        [&](int row, float sum) { output[row] = layer.role == LAYER_HEAD ? sum : relu(sum); });
}

using BiasSums = ColumnSums<float, 1>;

__global__ void bias_gradient_kernel(const __grid_constant__ DevicePack pack,
                                     const __grid_constant__ Linear layer) {
    bool active = own_column() < layer.outputs, rectified = layer.role != LAYER_HEAD;
    Column gradient(layer.output_gradient, layer.outputs), output(layer.output, layer.outputs);
    float pull = pull_of(pack, layer), own[1] = {0};
    for_own_rows(
        0, active ? layer.rows : 0,
        [&](int row) {
            return float2{gradient[row], output[row]};
        },
        [&](int row, float2 loaded) {
            gradient[row] = loaded.x = rectified ? relu_gradient(loaded.x, loaded.y, pull) : loaded.x;
            own[0] += loaded.x;
        });
    shared_memory<BiasSums>().add_up(own, [&](int, float total) {
        if (active)
            tensor_of(layer.bias_gradient, blockIdx.x)[own_column()] = total;
    });
}

__global__ void to_bf16_kernel(Tensor from, size_t count, uint16_t *to, size_t to_stride) {
    const float *__restrict__ values = tensor_of(from, blockIdx.x);
    uint16_t *__restrict__ rounded = to + blockIdx.x * to_stride;
#pragma unroll 4
    for (size_t i = first_element(); i < count; i += element_stride())
        rounded[i] = narrowed(values[i]);
}

// One row-major matrix a member, as cuBLAS is given it.
struct Operand {
    const void *data;
    cudaDataType type;
    int pitch;
    long long stride;
    cublasOperation_t operation;
};

Operand transposed(Operand operand) {
    operand.operation = CUBLAS_OP_T;
    return operand;
}

class Products {
  public:
    Products(Gpu &gpu, const DevicePack &pack, void *scratch)
        : gpu_(gpu), spec_(pack.spec), scratch_(static_cast<uint16_t *>(scratch)) {}

    // The tensor itself, or under bf16 a copy in the scratch memory.
    Operand operand(Tensor tensor, int rows, int columns) {
        if (spec_.precision != PRECISION_BF16)
            return {tensor.data, CUDA_R_32F, columns, static_cast<long long>(tensor.stride), CUBLAS_OP_N};
        size_t count = static_cast<size_t>(rows) * columns, stride = aligned_count(count);
        uint16_t *copy = scratch_;
        scratch_ += stride * spec_.member_count;
        launch(gpu_, to_bf16_kernel, {spec_.member_count, divide_up(count, 8 * THREADS), 0}, tensor, count,
               copy, stride);
        return {copy, CUDA_R_16BF, columns, static_cast<long long>(stride), CUBLAS_OP_N};
    }

    // c [m][n] = a [m][k] × b [k][n]. cuBLAS is column-major, so it is asked for cᵀ = bᵀ × aᵀ.
    void multiply(int m, int n, int k, Operand a, Operand b, Tensor c) {
        if (gpu_.status != STATUS_OK)
            return;
        const float one = 1, zero = 0;
        cublasComputeType_t compute =
            spec_.precision == PRECISION_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
        cublasStatus_t result = cublasGemmStridedBatchedEx(
            gpu_.cublas, b.operation, a.operation, n, m, k, &one, b.data, b.type, b.pitch, b.stride, a.data,
            a.type, a.pitch, a.stride, &zero, c.data, CUDA_R_32F, n, static_cast<long long>(c.stride),
            spec_.member_count, compute, CUBLAS_GEMM_DEFAULT);
        check(gpu_, result, "multiplying matrices");
    }

  private:
    Gpu &gpu_;
    const PackSpec &spec_;
    uint16_t *scratch_;
};

} // namespace

size_t scratch_bytes(const DevicePack *pack, const Linear *layer) {
    if (pack->spec.precision != PRECISION_BF16)
        return 0;
    size_t rows = layer->rows, inputs = layer->inputs, outputs = layer->outputs;
    size_t count =
        aligned_count(rows * inputs) + aligned_count(outputs * inputs) + aligned_count(rows * outputs);
    return count * pack->spec.member_count * sizeof(uint16_t);
}

void linear_forward(void *context, const DevicePack *pack, const Linear *layer) {
    Gpu &gpu = gpu_of(context);
    if (thin_forward(gpu, *pack, *layer))
        return;
    Products products(gpu, *pack, layer->scratch);
    Operand input = products.operand(layer->input, layer->rows, layer->inputs);
    Operand weight = products.operand(layer->weight, layer->outputs, layer->inputs);
    products.multiply(layer->rows, layer->outputs, layer->inputs, input, transposed(weight), layer->output);
    launch(gpu, bias_kernel, column_grid(*pack, layer->outputs, 0), *layer);
}

void linear_backward(void *context, const DevicePack *pack, const Linear *layer) {
    Gpu &gpu = gpu_of(context);
    if (thin_backward(gpu, *pack, *layer))
        return;
    launch(gpu, bias_gradient_kernel, column_grid(*pack, layer->outputs, sizeof(BiasSums)), *pack, *layer);
    Products products(gpu, *pack, layer->scratch);
    Operand gradient = products.operand(layer->output_gradient, layer->rows, layer->outputs);
    Operand input = products.operand(layer->input, layer->rows, layer->inputs);
    products.multiply(layer->outputs, layer->inputs, layer->rows, transposed(gradient), input,
                      layer->weight_gradient);
    if (!layer->input_gradient.data)
        return;
    Operand weight = products.operand(layer->weight, layer->outputs, layer->inputs);
    products.multiply(layer->rows, layer->inputs, layer->outputs, gradient, weight, layer->input_gradient);
}

} // namespace ufm
