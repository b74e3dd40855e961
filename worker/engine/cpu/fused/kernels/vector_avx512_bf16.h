// What AVX512-BF16 adds to the AVX-512 layer. A pair is two bfloat16 numbers in the place of one float.
#ifndef UFM_FUSED_VECTOR_AVX512_BF16_H
#define UFM_FUSED_VECTOR_AVX512_BF16_H

#include "worker/engine/cpu/fused/kernels/vector_avx512.h"

#include <stdint.h>

// Rounds the 32 floats of a and b, and puts those at `picks` in the lower and upper half of each lane.
static inline Vector vector_round_and_pick(Vector a, Vector b, const uint16_t *picks) {
    __m512i rounded = (__m512i)_mm512_cvtne2ps_pbh(b, a);
    return _mm512_castsi512_ps(_mm512_permutexvar_epi16(_mm512_loadu_si512(picks), rounded));
}

// The instruction adds the product of the upper halves first, so a pair's first number goes there.
static inline Vector vector_pair_lanes(Vector first, Vector second) {
    static const uint16_t picks[] = {16, 0, 17, 1, 18, 2,  19, 3,  20, 4,  21, 5,  22, 6,  23, 7,
                                     24, 8, 25, 9, 26, 10, 27, 11, 28, 12, 29, 13, 30, 14, 31, 15};
    return vector_round_and_pick(first, second, picks);
}

// Pairs lanes 0 and 1, 2 and 3, and so on, of a and then of b.
static inline Vector vector_pair_neighbours(Vector a, Vector b) {
    static const uint16_t picks[] = {1,  0,  3,  2,  5,  4,  7,  6,  9,  8,  11, 10, 13, 12, 15, 14,
                                     17, 16, 19, 18, 21, 20, 23, 22, 25, 24, 27, 26, 29, 28, 31, 30};
    return vector_round_and_pick(a, b, picks);
}

// Two multiply-adds in a row: with the pairs' first numbers, and then with their second ones.
static inline Vector vector_multiply_add_pairs(Vector a, Vector b, Vector c) {
    return _mm512_dpbf16_ps(c, (__m512bh)a, (__m512bh)b);
}

#endif
