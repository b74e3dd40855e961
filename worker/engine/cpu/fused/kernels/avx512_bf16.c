// Call this only once native_pairs has found that the processor has AVX512-BF16.
#include "worker/engine/cpu/fused/kernels/vector_avx512_bf16.h"

#include "worker/engine/cpu/fused/kernels/pairs.h"

MultiplyPairs *const avx512_multiply_pairs = multiply_pairs;
