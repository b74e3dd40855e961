// Call this only once native_pairs has found that the processor has AVX512-BF16.
#include "worker/engine/cpu/fused/kernels/vector_avx512_bf16.h"

#include "worker/engine/cpu/fused/kernels/pairs.h"

const Pairs avx512_pairs = PAIRS_TABLE;
