// The NEON kernel set, which every 64-bit Arm processor can run. Elsewhere, only a linter reads this file.
#ifdef __aarch64__
#include "worker/engine/cpu/fused/kernels/vector_neon.h"

#include "worker/engine/cpu/fused/kernels/table.h"

const Kernels neon_kernels = KERNEL_TABLE;
#endif
