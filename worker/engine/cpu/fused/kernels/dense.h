// A block that multiplies every term. A tile of several rows stays in registers, so that each vector of the
// right operand is loaded once for all of them.
#ifndef UFM_FUSED_KERNELS_DENSE_H
#define UFM_FUSED_KERNELS_DENSE_H

#include "worker/engine/cpu/fused/kernels/block.h"

// 6 × 2 sums, two operands and a factor fill AVX2's sixteen registers.
enum { TILE_SUMS = 12, TILE_VECTORS = 2 };

SPECIALISED void dense_tile(const Block *block, bool transposed, int row, int column, int rows, int vectors) {
    size_t row_step = transposed ? 1 : block->left_stride, term_step = transposed ? block->left_stride : 1;
    const float *left = block->left + row * row_step, *right = block->right + column;
    Vector sums[TILE_SUMS];
    start_tile(block, row, column, rows, vectors, sums);
    UNROLLED_BY_FOUR
    for (int terms = block->depth; terms > 0; terms--, left += term_step, right += block->stride) {
        Vector operands[TILE_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++)
            operands[v] = vector_load(right + v * LANES);
        UNROLLED
        for (int r = 0; r < rows; r++) {
            Vector factor = vector_of(left[r * row_step]);
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[r * vectors + v] = ADD_TERM(factor, operands[v], sums[r * vectors + v]);
        }
    }
    finish_tile(block, row * block->stride + column, rows, vectors, sums);
}

// Covers the first `columns` with tiles two vectors wide. Tiles of six rows and of four make up any even
// number, which spares a bias row most of its padding.
SPECIALISED void dense_wide_tiles(const Block *block, bool transposed, int columns) {
    int row = 0, tall_rows = round_up(block->rows, 2);
    while (tall_rows % 6 != 0 && tall_rows > 0)
        tall_rows -= ROW_MULTIPLE;
    for (; row < tall_rows; row += 6)
        for (int column = 0; column < columns; column += 2 * LANES)
            dense_tile(block, transposed, row, column, 6, 2);
    for (; row < block->rows; row += ROW_MULTIPLE)
        for (int column = 0; column < columns; column += 2 * LANES)
            dense_tile(block, transposed, row, column, ROW_MULTIPLE, 2);
}

SPECIALISED void dense_thin_tiles(const Block *block, bool transposed, int column) {
    int row = 0;
    for (; row + ROW_MULTIPLE < block->rows; row += 8)
        dense_tile(block, transposed, row, column, 8, 1);
    if (row < block->rows)
        dense_tile(block, transposed, row, column, ROW_MULTIPLE, 1);
}

SPECIALISED void dense_block(const Block *block, bool transposed) {
    int wide_columns = block->columns / (2 * LANES) * (2 * LANES);
    if (wide_columns > 0)
        dense_wide_tiles(block, transposed, wide_columns);
    if (wide_columns < block->columns)
        dense_thin_tiles(block, transposed, wide_columns);
}

#endif
