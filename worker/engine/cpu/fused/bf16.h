// Products in bfloat16: of rounded copies with the float32 kernels, or by instructions that take pairs.
#ifndef UFM_FUSED_BF16_H
#define UFM_FUSED_BF16_H

#include "worker/engine/cpu/fused/kernels.h"

// A product takes two calls, so that its panels can share the left operand's copy. Each makes a copy in
// `room`, which is shaped like the operand.
void narrow_left(const Kernels *kernels, const Product *product, const Matrix *room);
void multiply_narrowed(const Kernels *kernels, const Product *product, const Matrix *left_room,
                       const Matrix *right_room);

// For the AVX-512 kernels. NULL if this processor or this build lacks the instructions.
const Pairs *native_pairs(void);

Kernels kernels_with_pairs(const Kernels *kernels, const Pairs *pairs);

#endif
