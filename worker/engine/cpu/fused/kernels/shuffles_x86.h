// The part of the vector layer that AVX2 and AVX-512 share.
#ifndef UFM_FUSED_SHUFFLES_X86_H
#define UFM_FUSED_SHUFFLES_X86_H

#include <immintrin.h>
#include <stddef.h>

// Four columns of eight rows become four rows. The loads put rows i and i + 4 side by side, which leaves only
// the cheap shuffles, those within each half of a register.
static inline void transpose_half_square(const float *from, size_t from_stride, float *to, size_t to_stride) {
    __m256 rows[4];
    for (int i = 0; i < 4; i++)
        rows[i] = _mm256_loadu2_m128(from + (i + 4) * from_stride, from + i * from_stride);
    __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]), high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    __m256 low23 = _mm256_unpacklo_ps(rows[2], rows[3]), high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    _mm256_store_ps(to, _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_store_ps(to + to_stride, _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(3, 2, 3, 2)));
    _mm256_store_ps(to + 2 * to_stride, _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(1, 0, 1, 0)));
    _mm256_store_ps(to + 3 * to_stride, _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(3, 2, 3, 2)));
}

#endif
