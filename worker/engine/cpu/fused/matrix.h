// Every matrix of the fused path is stored as panels: strips of columns, each row-major and contiguous.
// A run of a panel's rows is then one piece of memory that sits in L1 without conflicts, so no product has to
// pack its operands. Columns are padded with zeros to whole vectors.
#ifndef UFM_FUSED_MATRIX_H
#define UFM_FUSED_MATRIX_H

#include "common/base/macros.h"

#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64,   // bytes
    PANEL_VECTORS = 8, // enough independent sums in one row to hide the latency of a multiply-add
    BLOCK_DEPTH = 64,  // rows of a panel that are used together, and bits in a word of a Pattern
    ROW_MULTIPLE = 4,  // products may compute whole groups of rows; the surplus ones are never used
    QUAD = 4,          // floats in 128 bits
};

typedef struct {
    float *data;
    int columns;       // with the padding
    int stride;        // floats in a row of a panel
    size_t panel_size; // floats in a panel
} Matrix;

// Where a matrix may be non-zero: bit j of words[block * step + i] stands for entry (i, 64 * block + j).
typedef struct {
    uint64_t *words;
    int step;
} Pattern;

static inline int divide_up(int value, int divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int round_up(int value, int multiple) {
    return divide_up(value, multiple) * multiple;
}

// Without data. The rows are padded like the columns, so that whole vectors can be read across them too.
static inline Matrix matrix_shaped(int rows, int columns, int lanes) {
    Matrix matrix = {.columns = round_up(columns, lanes)};
    matrix.stride = MIN(matrix.columns, PANEL_VECTORS * lanes);
    matrix.panel_size = (size_t)round_up(rows, lanes) * matrix.stride;
    return matrix;
}

// In floats.
static inline size_t matrix_size(const Matrix *matrix) {
    return matrix->panel_size * divide_up(matrix->columns, matrix->stride);
}

static inline float *matrix_at(const Matrix *matrix, int row, int column) {
    return matrix->data + column / matrix->stride * matrix->panel_size + (size_t)row * matrix->stride +
           column % matrix->stride;
}

// The columns of one panel, as a matrix of their own.
static inline Matrix matrix_panel(const Matrix *matrix, int index) {
    Matrix panel = *matrix;
    panel.data += index * matrix->panel_size;
    panel.columns = MIN(matrix->columns - index * matrix->stride, matrix->stride);
    return panel;
}

// Without words.
static inline Pattern pattern_shaped(int rows) {
    return (Pattern){.step = round_up(rows, BLOCK_DEPTH)};
}

// In words.
static inline size_t pattern_size(const Pattern *pattern, int columns) {
    return (size_t)pattern->step * divide_up(columns, BLOCK_DEPTH);
}

#endif
