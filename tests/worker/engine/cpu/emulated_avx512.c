// The AVX-512 kernel set, from its unchanged source, for any processor with AVX2.
#include "tests/worker/engine/cpu/emulated_intrinsics.h"

#include "worker/engine/cpu/fused/kernels/vector_avx512.h"

#include "tests/worker/engine/cpu/suite.h"
#include "worker/engine/cpu/fused/kernels/table.h"

const Kernels emulated_avx512_kernels = KERNEL_TABLE;
