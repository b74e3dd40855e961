// A block that skips the zeros of its left operand. Each row has its own zeros, so a tile is one row of a
// whole panel, and walks the set bits of that row's word. Every multiply-add then loads an operand, which
// L1 can just sustain. Where two hardware threads share a core the count of instructions is the limit, so the
// loop has none to spare.
#ifndef UFM_FUSED_KERNELS_SPARSE_H
#define UFM_FUSED_KERNELS_SPARSE_H

#include "worker/engine/cpu/fused/kernels/block.h"

// The compiler's own tzcnt comes with an instruction that clears its result first, for old processors' sake.
static inline size_t lowest_bit(uint64_t word) {
#ifdef __x86_64__
    size_t position;
    __asm__("tzcnt %1, %0" : "=r"(position) : "r"(word) : "cc");
    return position;
#else
    return __builtin_ctzll(word);
#endif
}

// Each row brings its share of the next block into L2.
SPECIALISED void fetch_ahead(const float *next, int row, int share) {
    UNROLLED
    for (int i = 0; i < share; i += CACHE_LINE / sizeof(float))
        __builtin_prefetch(next + row * share + i, 0, 2);
}

// The block is a whole panel wide, and so is a transposed left operand. `words` has a word for each row.
SPECIALISED void sparse_block(const Block *block, bool transposed, bool fetches, const uint64_t *words) {
    size_t row_step = transposed ? 1 : block->left_stride, term_step = transposed ? PANEL : 1;
    const float *middles = block->right + PANEL / 2; // AVX2's offsets then fit a byte
    PIN(middles);
    for (int row = 0; row < block->rows; row++) {
        const float *left = block->left + row * row_step;
        PIN(left);
        Vector sums[PANEL_VECTORS];
        start_tile(block, row, 0, 1, PANEL_VECTORS, sums);
        if (fetches)
            fetch_ahead(block->next, row, transposed ? BLOCK_DEPTH : BLOCK_DEPTH * PANEL / CHUNK_ROWS);
        UNROLLED_BY_FOUR
        for (uint64_t terms = words[row]; terms != 0; terms &= terms - 1) {
            size_t term = lowest_bit(terms);
            Vector factor = vector_of(left[term * term_step]);
            const float *middle = middles + term * PANEL;
            PIN(middle);
            UNROLLED
            for (int v = 0; v < PANEL_VECTORS; v++)
                sums[v] = ADD_TERM(factor, vector_load(middle + (v * LANES - PANEL / 2)), sums[v]);
        }
        finish_tile(block, (size_t)row * PANEL, 1, PANEL_VECTORS, sums);
    }
}

#endif
