// The kernels that pass over their data once: the bias gradient, the feature penalty, smooth activations,
// rounding and the gradient's norm.
#ifndef UFM_FUSED_KERNELS_ELEMENTWISE_H
#define UFM_FUSED_KERNELS_ELEMENTWISE_H

#include "worker/engine/arithmetic.h"
#include "worker/engine/cpu/fused/kernels/common.h"

// Four interleaved sums, because a single one would wait for each addition.
static inline Vector sum_of_rows(const float *values, size_t stride, int rows) {
    Vector sums[4] = {vector_of(0), vector_of(0), vector_of(0), vector_of(0)};
    int row = 0;
    for (; row + 4 <= rows; row += 4)
        UNROLLED
    for (int i = 0; i < 4; i++)
        sums[i] = vector_add(sums[i], vector_load(values + (row + i) * stride));
    for (; row < rows; row++)
        sums[0] = vector_add(sums[0], vector_load(values + row * stride));
    return vector_add(vector_add(sums[0], sums[1]), vector_add(sums[2], sums[3]));
}

static void sum_rows(const Matrix *matrix, int rows, Start start, float *sums) {
    for (int row = 0; row < rows; row += BLOCK_DEPTH)
        for (int column = 0; column < matrix->columns; column += LANES) {
            Vector sum =
                sum_of_rows(entry_at(matrix, row, column), matrix->stride, MIN(rows - row, BLOCK_DEPTH));
            if (row > 0 || start == START_RESULT)
                sum = vector_add(sum, vector_load(sums + column));
            vector_store(sums + column, sum);
        }
}

static void scale(const Matrix *matrix, int rows, float factor, const Matrix *scaled) {
    size_t count = (size_t)rows * matrix->stride;
    for (int column = 0; column < matrix->columns; column += PANEL) {
        const float *from = entry_at(matrix, 0, column);
        float *to = entry_at(scaled, 0, column);
        for (size_t i = 0; i < count; i += LANES)
            vector_store(to + i, vector_multiply(vector_load(from + i), vector_of(factor)));
    }
}

static void activate_rows(Activation activation, const Matrix *values, int rows, const Matrix *slopes) {
    for (int column = 0; column < values->columns; column += PANEL) {
        int columns = MIN(values->columns - column, PANEL);
        int run_rows = columns == values->stride ? rows : 1; // the last panel may have gaps between its rows
        for (int row = 0; row < rows; row += run_rows)
            activate_array(activation, (size_t)run_rows * (columns / LANES) * LANES,
                           entry_at(values, row, column), entry_at(slopes, row, column));
    }
}

static void round_rows(const Matrix *matrix, int rows, const Matrix *rounded) {
    size_t count = (size_t)rows * matrix->stride;
    for (int column = 0; column < matrix->columns; column += PANEL) {
        const float *from = entry_at(matrix, 0, column);
        float *to = entry_at(rounded, 0, column);
        for (size_t i = 0; i < count; i++)
            to[i] = round_to_bf16(from[i]);
    }
}

// Zero times a value is zero if the value is finite, and NaN otherwise.
static inline unsigned not_finite_bits(Vector value) {
    return vector_nonzero_bits(vector_multiply(value, vector_of(0)));
}

static bool all_finite(size_t count, const float *values) {
    unsigned not_finite = 0;
    for (size_t i = 0; i < count; i += LANES)
        not_finite |= not_finite_bits(vector_load(values + i));
    return not_finite == 0;
}

// Each column is summed on its own, and then the columns in order, whatever the width of a vector.
static double sum_squares(const Matrix *weight, int rows, const float *bias) {
    double total = 0;
    for (int column = 0; column < weight->columns; column += PANEL) {
        int columns = MIN(weight->columns - column, PANEL) / LANES * LANES;
        float sums[PANEL];
        for (int i = 0; i < columns; i++)
            sums[i] = bias ? bias[column + i] * bias[column + i] : 0;
        const float *values = entry_at(weight, 0, column);
        for (int row = 0; row < rows; row++, values += weight->stride)
            for (int i = 0; i < columns; i++)
                sums[i] = multiply_add(values[i], values[i], sums[i]);
        for (int i = 0; i < columns; i++)
            total += sums[i];
    }
    return total;
}

#endif
