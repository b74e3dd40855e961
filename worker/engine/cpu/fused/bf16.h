// Products in bfloat16: of rounded copies with the float32 kernels, or by instructions that take pairs.
#ifndef UFM_FUSED_BF16_H
#define UFM_FUSED_BF16_H

#include "common/base/error.h"
#include "worker/engine/cpu/fused/kernels.h"

// `room` holds a copy of the left operand and of the right one.
void multiply_in_bf16(const Kernels *kernels, const Product *product, float *const room[2]);

// For the AVX-512 kernels. NULL if this processor or this build lacks the instructions.
MultiplyPairs *native_pairs(void);

Kernels kernels_with_pairs(const Kernels *kernels, MultiplyPairs *multiply_pairs);

typedef enum { PAIRS_DIFFER, PAIRS_SLOWER, PAIRS_FASTER } PairsVerdict;

// Races the two ways on a small product. Some processors have the instructions
// and run them slowly. Pairs win only with the same bits, so the outcome never shows in a result.
Status race_pairs(const Kernels *kernels, MultiplyPairs *multiply_pairs, PairsVerdict *verdict, Error *error);

#endif
