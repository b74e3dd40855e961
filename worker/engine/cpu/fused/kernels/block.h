// A block is the part of a product that runs with its right operand in L1: at most BLOCK_DEPTH terms of the
// sums in one panel of the result.
#ifndef UFM_FUSED_KERNELS_BLOCK_H
#define UFM_FUSED_KERNELS_BLOCK_H

#include "worker/engine/cpu/fused/kernels/common.h"

#ifndef ADD_TERM // pairs.h has its own
#define ADD_TERM vector_multiply_add
#endif

typedef struct {
    const float *left, *right, *start, *gate;
    const float *next; // what the next block will want from beyond L2, or NULL
    float *result;
    size_t left_stride;
    size_t stride;       // of right, gate and result
    size_t start_stride; // 0 if all rows start alike
    int rows, depth, columns;
    Finish finish;
} Block;

// A tile is [rows][vectors] sums in registers.
SPECIALISED void start_tile(const Block *block, int row, int column, int rows, int vectors, Vector *sums) {
    const float *start = block->start + row * block->start_stride + column;
    UNROLLED
    for (int r = 0; r < rows; r++, start += block->start_stride) {
        PIN(start);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[r * vectors + v] = vector_load(start + v * LANES);
    }
}

SPECIALISED void store_tile(const Block *block, Finish finish, size_t at, int rows, int vectors,
                            const Vector *sums) {
    float *result = block->result + at;
    const float *gate = finish == FINISH_GATE || finish == FINISH_SCALE ? block->gate + at : result;
    UNROLLED
    for (int r = 0; r < rows; r++, result += block->stride, gate += block->stride) {
        PIN(result);
        PIN(gate);
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            Vector sum = sums[r * vectors + v];
            if (finish == FINISH_RELU)
                sum = vector_relu(sum);
            if (finish == FINISH_GATE)
                sum = vector_gate(sum, vector_load(gate + v * LANES));
            if (finish == FINISH_SCALE)
                sum = vector_multiply(sum, vector_load(gate + v * LANES));
            vector_store(result + v * LANES, sum);
        }
    }
}

// `at` is the tile's offset into the block's result. The choice is made once a tile, not once a vector.
SPECIALISED void finish_tile(const Block *block, size_t at, int rows, int vectors, const Vector *sums) {
    if (block->finish == FINISH_RELU)
        store_tile(block, FINISH_RELU, at, rows, vectors, sums);
    else if (block->finish == FINISH_GATE)
        store_tile(block, FINISH_GATE, at, rows, vectors, sums);
    else if (block->finish == FINISH_SCALE)
        store_tile(block, FINISH_SCALE, at, rows, vectors, sums);
    else
        store_tile(block, FINISH_STORE, at, rows, vectors, sums);
}

#endif
