// Transposes a block of weights, or the triangle of a symmetric matrix, in squares of eight floats on a side.
#ifndef UFM_FUSED_KERNELS_TRANSPOSE_H
#define UFM_FUSED_KERNELS_TRANSPOSE_H

#include "worker/engine/cpu/fused/kernels/common.h"

#include <string.h>

enum { SQUARE = 8 };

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
