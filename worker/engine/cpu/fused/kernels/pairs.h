// Products in bfloat16, two terms an instruction. Both operands are packed into pairs along the depth, which
// leaves a product half as deep for the dense kernel. A vector layer with pairs must be included first.
#ifndef UFM_FUSED_KERNELS_PAIRS_H
#define UFM_FUSED_KERNELS_PAIRS_H

#define ADD_TERM vector_multiply_add_pairs
#include "worker/engine/cpu/fused/kernels/multiply.h"

static void pair_rows(const Matrix *matrix, int depth, const Matrix *paired) {
    for (int column = 0; column < matrix->columns; column += PANEL)
        for (int row = 0; row < depth; row += 2) {
            const float *first = entry_at(matrix, row, column), *second = first + matrix->stride;
            float *to = entry_at(paired, row / 2, column);
            for (int i = 0; i < MIN(matrix->columns - column, PANEL); i += LANES) {
                Vector partner = row + 1 < depth ? vector_load(second + i) : vector_of(0);
                vector_store(to + i, vector_pair_lanes(vector_load(first + i), partner));
            }
        }
}

// At an odd depth, the last column's partner is a zero of the padding.
static void pair_columns(const Matrix *matrix, int rows, int depth, const Matrix *paired) {
    for (int column = 0; column < depth; column += PANEL)
        for (int row = 0; row < rows; row++) {
            const float *from = entry_at(matrix, row, column);
            float *to = entry_at(paired, row, column / 2);
            for (int i = 0; i < MIN(depth - column, PANEL); i += 2 * LANES) {
                Vector more = column + i + LANES < depth ? vector_load(from + i + LANES) : vector_of(0);
                vector_store(to + i / 2, vector_pair_neighbours(vector_load(from + i), more));
            }
        }
}

#define PAIRS_TABLE                                                                                          \
    { pair_rows, pair_columns, multiply }

#endif
