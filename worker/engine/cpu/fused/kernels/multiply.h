// Cuts a product into blocks. Between the blocks of one panel the partial sums wait in the result, which
// keeps each sum a single chain.
#ifndef UFM_FUSED_KERNELS_MULTIPLY_H
#define UFM_FUSED_KERNELS_MULTIPLY_H

#include "worker/engine/cpu/fused/kernels/dense.h"
#include "worker/engine/cpu/fused/kernels/sparse.h"
#include "worker/engine/cpu/fused/kernels/transpose.h"

static inline void choose_start(const Product *product, int term, int column, Block *block) {
    static const _Alignas(Vector) float zeros[PANEL];
    if (term > 0 || product->start == START_RESULT) {
        block->start = block->result;
        block->start_stride = block->stride;
    } else {
        block->start = product->start == START_BIAS ? product->bias + column : zeros;
        block->start_stride = 0;
    }
}

// The terms of a block. A narrow layer has room in L1 for all of a chunk's.
static inline int block_depth(const Product *product) {
    if (product->pattern)
        return product->half_blocks ? BLOCK_DEPTH / 2 : BLOCK_DEPTH;
    int floats_a_term =
        product->left->stride + (product->left == product->right ? 0 : product->right->stride);
    return product->left_transposed && floats_a_term <= PANEL / 2 ? CHUNK_ROWS : BLOCK_DEPTH;
}

// The processor does not foresee the jumps between the blocks of a wide layer's weights, or of its inputs
// when they are transposed. A transposed operand is read in squares of a panel's width.
static inline const float *next_operand(const Product *product, int row, int term, int column) {
    enum { WIDE = 3 * BLOCK_DEPTH };
    if (product->left_transposed)
        return product->rows >= WIDE && row + PANEL < product->rows
                   ? entry_at(product->left, term, row + PANEL)
                   : NULL;
    int next = term + (product->right_transposed ? PANEL : block_depth(product));
    if (product->depth < WIDE || next >= product->depth)
        return NULL;
    return product->right_transposed ? entry_at(product->right, column + next % PANEL, next / PANEL * PANEL)
                                     : entry_at(product->right, next, column);
}

static inline Block block_at(const Product *product, const float *right, int row, int rows, int term,
                             int column) {
    const Matrix *left = product->left;
    Block block = {
        .left = product->left_transposed ? entry_at(left, term, row) : entry_at(left, row, term),
        .right = right,
        .gate = product->gate ? entry_at(product->gate, row, column) : NULL,
        .result = entry_at(product->result, row, column),
        .left_stride = left->stride,
        .stride = product->result->stride,
        .rows = rows,
        .depth = MIN(product->depth - term, block_depth(product)),
        .columns = MIN(product->result->columns - column, PANEL),
        .finish = term + block_depth(product) >= product->depth ? product->finish : FINISH_STORE,
    };
    choose_start(product, term, column, &block);
    return block;
}

// Each loop nest is compiled apart, with a block of its own that its stores cannot alias, so that the
// registers go to its inner loop.
#define LOOP_NEST static __attribute__((noinline))

LOOP_NEST void run_dense(const Block *shared) {
    Block block = *shared;
    dense_block(&block, false);
}

LOOP_NEST void run_dense_transposed(const Block *shared) {
    Block block = *shared;
    dense_block(&block, true);
}

LOOP_NEST void run_sparse(const Block *shared, const uint64_t *words) {
    Block block = *shared;
    if (block.next)
        sparse_block(&block, false, true, words);
    else
        sparse_block(&block, false, false, words);
}

LOOP_NEST void run_sparse_transposed(const Block *shared, const uint64_t *words) {
    Block block = *shared;
    if (block.next)
        sparse_block(&block, true, true, words);
    else
        sparse_block(&block, true, false, words);
}

static inline void multiply_block(const Product *product, const float *right, int row, int rows, int term,
                                  int column) {
    Block block = block_at(product, right, row, rows, term, column);
    const Pattern *pattern = product->pattern;
    if (pattern && block.columns == PANEL && (!product->left_transposed || block.left_stride == PANEL)) {
        block.next = next_operand(product, row, term, column);
        const uint64_t *words = pattern->words + (size_t)(term / BLOCK_DEPTH) * pattern->step + row;
        uint64_t halves[CHUNK_ROWS];
        for (int i = 0; product->half_blocks && i < rows; i++)
            halves[i] = (uint32_t)(words[i] >> term % BLOCK_DEPTH);
        (product->left_transposed ? run_sparse_transposed : run_sparse)(&block, product->half_blocks ? halves
                                                                                                     : words);
    } else {
        (product->left_transposed ? run_dense_transposed : run_dense)(&block);
    }
}

// A transposed block is copied just before its use, which also brings it into L1.
static inline const float *right_block(const Product *product, int term, int column, float *copy) {
    if (!product->right_transposed)
        return entry_at(product->right, term, column);
    transpose_block(product->right, term, MIN(product->depth - term, block_depth(product)), column,
                    MIN(product->result->columns - column, PANEL), copy, product->result->stride);
    return copy;
}

// A strip of rows at a time, each as far as the diagonal.
static inline void multiply_triangle(const Product *product, const float *right, int term, int column) {
    int diagonal = product->first_column + column;
    for (int first = diagonal; first < product->rows; first += PANEL) {
        Block strip = block_at(product, right, first, 0, term, column);
        size_t left_step = product->left_transposed ? 1 : strip.left_stride;
        int columns = strip.columns;
        for (int row = first; row < MIN(first + PANEL, product->rows); row += TRIANGLE_STEP) {
            strip.rows = MIN(product->rows - row, TRIANGLE_STEP);
            strip.columns = MIN(columns, row + TRIANGLE_STEP - diagonal);
            (product->left_transposed ? run_dense_transposed : run_dense)(&strip);
            strip.left += TRIANGLE_STEP * left_step;
            strip.start += TRIANGLE_STEP * strip.start_stride;
            strip.result += TRIANGLE_STEP * strip.stride;
        }
    }
}

static void multiply(const Product *product) {
    _Alignas(CACHE_LINE) float copy[BLOCK_DEPTH * PANEL];
    int rows = product->rows;
    // The rows of a transposed operand are evenly spaced only within one of its panels.
    int block_rows = product->left_transposed ? PANEL : rows;
    for (int column = 0; column < product->result->columns; column += PANEL)
        for (int term = 0; term < product->depth; term += block_depth(product)) {
            const float *right = right_block(product, term, column, copy);
            if (product->lower_triangle)
                multiply_triangle(product, right, term, column);
            else
                for (int row = 0; row < rows; row += block_rows)
                    multiply_block(product, right, row, MIN(rows - row, block_rows), term, column);
        }
}

#endif
