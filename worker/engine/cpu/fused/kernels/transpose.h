// Transposes a block of weights in squares of eight floats on a side. Every kernel set has the AVX shuffles
// used here.
#ifndef UFM_FUSED_KERNELS_TRANSPOSE_H
#define UFM_FUSED_KERNELS_TRANSPOSE_H

#include "worker/engine/cpu/fused/kernels/common.h"

enum { SQUARE = 8 };

// Four columns of eight rows become four rows. The loads put rows i and i + 4 side by side, which leaves only
// the cheap shuffles, those within each half of a register.
static inline void transpose_half_square(const float *from, size_t from_stride, float *to, size_t to_stride) {
    __m256 rows[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        rows[i] = _mm256_loadu2_m128(from + (i + 4) * from_stride, from + i * from_stride);
    __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]), high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 low23 = _mm256_unpacklo_ps(rows[2], rows[3]), high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_store_ps(to, _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_store_ps(to + to_stride, _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(3, 2, 3, 2)));
    _mm256_store_ps(to + 2 * to_stride, _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_store_ps(to + 3 * to_stride, _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(3, 2, 3, 2)));
}

// Writes rows [term, term + depth) of the panel at `column` of the matrix's transpose.
static inline void transpose_block(const Matrix *matrix, int term, int depth, int column, int columns,
                                   float *to, size_t to_stride) {
    size_t from_stride = matrix->stride;
    const float *from = entry_at(matrix, column, term);
    for (int i = 0; i < columns; i += SQUARE)
        for (int j = 0; j < depth; j += SQUARE / 2)
            transpose_half_square(from + i * from_stride + j, from_stride, to + j * to_stride + i, to_stride);
}

// The rows beyond `side` are cleared first, so that the columns beyond it become zeros.
static inline void mirror(const Matrix *matrix, int side) {
    size_t stride = matrix->stride;
    for (int row = TRIANGLE_STEP; row < matrix->columns; row += SQUARE)
        for (int column = 0; column < row / TRIANGLE_STEP * TRIANGLE_STEP; column += TRIANGLE_STEP) {
            float *from = entry_at(matrix, row, column), *to = entry_at(matrix, column, row);
            for (int i = MAX(side - row, 0); i < SQUARE; i++)
                memset(from + i * stride, 0, TRIANGLE_STEP * sizeof *from);
            UNROLLED
            for (int j = 0; j < TRIANGLE_STEP; j += SQUARE / 2)
                transpose_half_square(from + j, stride, to + j * stride, stride);
        }
}

#endif
