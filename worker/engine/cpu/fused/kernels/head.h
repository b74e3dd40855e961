// The forward product of a last layer with up to four outputs. The dense kernel would fill most of each
// vector with padding. Here a vector holds a quad of outputs for each of several rows.
#ifndef UFM_FUSED_KERNELS_HEAD_H
#define UFM_FUSED_KERNELS_HEAD_H

#include "worker/engine/cpu/fused/kernels/common.h"

enum { QUADS = LANES / QUAD, HEAD_ROWS = 16, HEAD_SUMS = HEAD_ROWS / QUADS };

// Four terms for HEAD_ROWS rows. Terms beyond the depth are zeros of the padding.
SPECIALISED void add_four_terms(const float *left, size_t stride, const float *right, Vector *sums) {
    Vector weights[QUAD];
    UNROLLED
    for (int term = 0; term < QUAD; term++)
        weights[term] = vector_of_quad(right + term * LANES);
    UNROLLED
    for (int i = 0; i < HEAD_SUMS; i++, left += QUADS * stride) {
        PIN(left);
        Vector terms = vector_load_quads(left, stride);
        sums[i] = vector_multiply_add(VECTOR_SPREAD(terms, 0), weights[0], sums[i]);
        sums[i] = vector_multiply_add(VECTOR_SPREAD(terms, 1), weights[1], sums[i]);
        sums[i] = vector_multiply_add(VECTOR_SPREAD(terms, 2), weights[2], sums[i]);
        sums[i] = vector_multiply_add(VECTOR_SPREAD(terms, 3), weights[3], sums[i]);
    }
}

static void multiply_head(const Product *product) {
    const Matrix left = *product->left;
    const float *right = product->right->data;
    for (int row = 0; row < product->rows; row += HEAD_ROWS) {
        Vector sums[HEAD_SUMS];
        UNROLLED
        for (int i = 0; i < HEAD_SUMS; i++)
            sums[i] = vector_of_quad(product->bias);
        for (int term = 0; term < product->depth; term += QUAD)
            add_four_terms(entry_at(&left, row, term), left.stride, right + term * LANES, sums);
        float *result = product->result->data + row * LANES;
        UNROLLED
        for (int i = 0; i < HEAD_SUMS; i++)
            vector_store_quads(result + i * QUADS * LANES, LANES, sums[i]);
    }
}

#endif
