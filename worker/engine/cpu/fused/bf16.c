#include "worker/engine/cpu/fused/bf16.h"

static const Pairs *pairs_for(const Kernels *kernels, const Product *product) {
    return product->pattern ? NULL : kernels->pairs;
}

// `across` counts the operand's entries in the direction that is not the depth.
static void narrow(const Kernels *kernels, const Product *product, const Matrix *operand, bool rows_are_terms,
                   int across, const Matrix *room) {
    const Pairs *pairs = pairs_for(kernels, product);
    if (!pairs)
        kernels->round_rows(operand, rows_are_terms ? product->depth : across, room);
    else if (rows_are_terms)
        pairs->pair_rows(operand, product->depth, room);
    else
        pairs->pair_columns(operand, across, product->depth, room);
}

void narrow_left(const Kernels *kernels, const Product *product, const Matrix *room) {
    narrow(kernels, product, product->left, product->left_transposed, product->rows, room);
}

void multiply_narrowed(const Kernels *kernels, const Product *product, const Matrix *left_room,
                       const Matrix *right_room) {
    narrow(kernels, product, product->right, !product->right_transposed, product->result->columns,
           right_room);
    Product narrowed = *product; // a zero stays one, so the pattern still holds
    narrowed.left = left_room;
    narrowed.right = right_room;
    const Pairs *pairs = pairs_for(kernels, product);
    narrowed.depth = pairs ? divide_up(product->depth, 2) : product->depth;
    (pairs ? pairs->multiply : kernels->multiply)(&narrowed);
}

const Pairs *native_pairs(void) {
#ifdef UFM_FUSED_BF16
    if (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512bw"))
        return &avx512_pairs;
#endif
    return NULL;
}

Kernels kernels_with_pairs(const Kernels *kernels, const Pairs *pairs) {
    Kernels paired = *kernels;
    paired.pairs = pairs;
    paired.skip_below_percent /= 2; // skipping now competes with half as many instructions
    return paired;
}
