// Stands in for cuBLAS: checks a product's arguments by the documented rules, and takes it in plain loops.
#include "tests/worker/engine/cuda/harness.h"

#include <cstdint>
#include <cstring>
#include <cublas_v2.h>
#include <vector>

extern "C" {
#include "worker/engine/arithmetic.h"
}

struct cublasContext {
    cudaStream_t stream;
    bool has_workspace, sums_in_float32;
};

namespace {

// A batch of column-major matrices, each rows × columns after the operation.
struct Matrices {
    const void *data;
    cudaDataType type;
    bool transposed;
    long long rows, columns, leading, stride;

    size_t element_size() const {
        return type == CUDA_R_32F ? 4 : 2;
    }

    long long extent() const {
        return transposed ? (rows - 1) * leading + columns : (columns - 1) * leading + rows;
    }

    bool is_valid(int batch_count) const {
        size_t bytes = ((batch_count - 1) * stride + extent()) * element_size();
        return rows > 0 && columns > 0 && leading >= (transposed ? columns : rows) && stride >= 0 &&
               reinterpret_cast<uintptr_t>(data) % element_size() == 0 && fake::is_device_memory(data, bytes);
    }

    // One of them as dense floats. tf32 keeps ten bits of the fraction.
    std::vector<float> unpack(int index, bool tf32) const {
        std::vector<float> dense(rows * columns);
        for (long long column = 0; column < columns; column++)
            for (long long row = 0; row < rows; row++) {
                long long at =
                    index * stride + (transposed ? row * leading + column : column * leading + row);
                uint32_t bits = type == CUDA_R_32F ? static_cast<const uint32_t *>(data)[at]
                                                   : uint32_t{static_cast<const uint16_t *>(data)[at]} << 16;
                bits &= tf32 ? 0xffffe000u : ~0u;
                memcpy(&dense[column * rows + row], &bits, sizeof bits);
            }
        count_traffic(index, false);
        return dense;
    }

    void store(int index, const std::vector<float> &dense) const {
        for (long long i = 0; i < rows * columns; i++) {
            long long at = index * stride + i / rows * leading + i % rows;
            if (type == CUDA_R_32F)
                static_cast<float *>(const_cast<void *>(data))[at] = dense[i];
            else
                static_cast<uint16_t *>(const_cast<void *>(data))[at] = narrow_to_bf16(dense[i]);
        }
        count_traffic(index, true);
    }

    void count_traffic(int index, bool writes) const {
        fake::count_access(static_cast<const char *>(data) + index * stride * element_size(),
                           extent() * element_size(), writes);
    }
};

// The bounds were checked when the product was queued.
[[gnu::no_sanitize("address", "undefined")]] void multiply(const float *a, const float *b, float *c,
                                                           const Matrices &shape, long long depth) {
    for (long long column = 0; column < shape.columns; column++) {
        float *sums = c + column * shape.rows;
        for (long long i = 0; i < depth; i++)
#pragma omp simd
            for (long long row = 0; row < shape.rows; row++)
                sums[row] += a[i * shape.rows + row] * b[column * depth + i];
    }
}

// Mistakes that keep within the rules, so that only wrong numbers can give them away.
void plant_fault(Matrices &a, bool &tf32, bool recorded) {
    const char *fault =
        a.rows >= fake::setting("FAKE_CUDA_FAULT_FROM", 0.0) ? fake::setting("FAKE_CUDA_FAULT", "") : "";
    if (strcmp(fault, "transpose") == 0 && a.rows == a.columns)
        a.transposed = !a.transposed;
    if (strcmp(fault, "stride") == 0 || (strcmp(fault, "replay") == 0 && recorded))
        a.stride = 0;
    if (strcmp(fault, "tf32") == 0)
        tf32 = true;
}

} // namespace

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_EXECUTION_FAILED ? "the function failed to launch on the GPU"
                                                    : "the call broke one of cuBLAS's rules";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = new cublasContext();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t) {
    handle->sums_in_float32 = true;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    *handle = {stream, false, handle->sums_in_float32};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    handle->has_workspace =
        reinterpret_cast<uintptr_t>(workspace) % 256 == 0 && fake::is_device_memory(workspace, bytes);
    return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k, const void *alpha,
                                          const void *a, cudaDataType a_type, int lda, long long a_stride,
                                          const void *b, cudaDataType b_type, int ldb, long long b_stride,
                                          const void *beta, void *c, cudaDataType c_type, int ldc,
                                          long long c_stride, int batch_count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t) {
    Matrices left = {a, a_type, transa == CUBLAS_OP_T, m, k, lda, a_stride};
    Matrices right = {b, b_type, transb == CUBLAS_OP_T, k, n, ldb, b_stride};
    Matrices result = {c, c_type, false, m, n, ldc, c_stride};
    bool tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
    tf32 |= a_type == CUDA_R_32F && fake::setting("NVIDIA_TF32_OVERRIDE", 0.0) == 1;
    plant_fault(left, tf32, fake::is_capturing(handle->stream));
    if (a_type != b_type || (c_type != CUDA_R_32F && c_type != a_type) || (tf32 && a_type != CUDA_R_32F))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    if (!fake::has_tensor_cores() && (a_type != CUDA_R_32F || compute != CUBLAS_COMPUTE_32F))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    if (c_type != CUDA_R_32F && !handle->sums_in_float32)
        fake::misuse("cuBLAS would be free to add partial sums in bfloat16");
    if (batch_count < 1 || !left.is_valid(batch_count) || !right.is_valid(batch_count) ||
        !result.is_valid(batch_count) || (batch_count > 1 && c_stride < result.extent()))
        return CUBLAS_STATUS_INVALID_VALUE;
    if (*static_cast<const float *>(alpha) != 1 || *static_cast<const float *>(beta) != 0)
        fake::misuse("only alpha = 1 and beta = 0 are modelled");
    if (fake::is_capturing(handle->stream) && !handle->has_workspace)
        fake::misuse("cuBLAS would allocate a workspace inside the graph");
    cudaError_t queued = fake::enqueue(handle->stream, [=] {
        for (int i = 0; i < batch_count; i++) {
            std::vector<float> sums(result.rows * result.columns);
            multiply(left.unpack(i, tf32).data(), right.unpack(i, tf32).data(), sums.data(), result, k);
            result.store(i, sums);
        }
        fake::count_launch();
    });
    return queued == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
