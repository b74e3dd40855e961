// The AVX-512 intrinsics that vector_avx512.h uses, each done on two AVX2 halves, so that a processor without
// AVX-512 can run that kernel set. An intrinsic that is missing here stops the build.
#ifndef UFM_TESTS_WORKER_ENGINE_CPU_EMULATED_INTRINSICS_H
#define UFM_TESTS_WORKER_ENGINE_CPU_EMULATED_INTRINSICS_H

#include <immintrin.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    _Alignas(64) __m256 low;
    __m256 high;
} Emulated;

// The real aligned load and store would fault.
static inline void require_alignment(const float *address) {
    if ((uintptr_t)address % sizeof(Emulated) != 0)
        abort();
}

static inline Emulated emulated_load(const float *from) {
    require_alignment(from);
    return (Emulated){_mm256_load_ps(from), _mm256_load_ps(from + 8)};
}

static inline void emulated_store(float *to, Emulated value) {
    require_alignment(to);
    _mm256_store_ps(to, value.low);
    _mm256_store_ps(to + 8, value.high);
}

// Lane by lane, so that AddressSanitizer sees exactly which floats are read.
static inline Emulated emulated_masked_load(unsigned mask, const float *from) {
    _Alignas(Emulated) float lanes[16];
    for (int i = 0; i < 16; i++)
        lanes[i] = mask >> i & 1 ? from[i] : 0;
    return emulated_load(lanes);
}

static inline void emulated_masked_store(float *to, unsigned mask, Emulated value) {
    _Alignas(Emulated) float lanes[16];
    emulated_store(lanes, value);
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            to[i] = lanes[i];
}

static inline Emulated emulated_masked_move(unsigned mask, Emulated value) {
    _Alignas(Emulated) float lanes[16];
    emulated_store(lanes, value);
    return emulated_masked_load(mask, lanes);
}

static inline Emulated emulated_broadcast(float value) {
    return (Emulated){_mm256_set1_ps(value), _mm256_set1_ps(value)};
}

static inline Emulated emulated_multiply_add(Emulated a, Emulated b, Emulated c) {
    return (Emulated){_mm256_fmadd_ps(a.low, b.low, c.low), _mm256_fmadd_ps(a.high, b.high, c.high)};
}

static inline Emulated emulated_broadcast_quad(__m128 quad) {
    return (Emulated){_mm256_set_m128(quad, quad), _mm256_set_m128(quad, quad)};
}

static inline Emulated emulated_insert_quad(Emulated value, __m128 quad, int index) {
    _Alignas(Emulated) float lanes[16];
    emulated_store(lanes, value);
    _mm_store_ps(lanes + 4 * index, quad);
    return emulated_load(lanes);
}

static inline __m128 emulated_extract_quad(Emulated value, int index) {
    _Alignas(Emulated) float lanes[16];
    emulated_store(lanes, value);
    return _mm_load_ps(lanes + 4 * index);
}

#define ON_HALVES(intrinsic, a, b) ((Emulated){intrinsic((a).low, (b).low), intrinsic((a).high, (b).high)})
#define COMPARE_HALF(a, b, predicate) ((unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, predicate)))

// NOLINTBEGIN(bugprone-reserved-identifier): these replace the compiler's own names
#undef _mm512_cmp_ps_mask
#undef _mm512_extractf32x4_ps
#undef _mm512_insertf32x4
#undef _mm512_permute_ps
#undef _mm512_roundscale_ps
#define __m512 Emulated
#define _mm512_load_ps emulated_load
#define _mm512_store_ps emulated_store
#define _mm512_maskz_loadu_ps emulated_masked_load
#define _mm512_mask_storeu_ps emulated_masked_store
#define _mm512_roundscale_ps(a, mode)                                                                        \
    ((Emulated){_mm256_round_ps((a).low, mode), _mm256_round_ps((a).high, mode)})
#define _mm512_maskz_mov_ps emulated_masked_move
#define _mm512_set1_ps emulated_broadcast
#define _mm512_broadcast_f32x4 emulated_broadcast_quad
#define _mm512_insertf32x4 emulated_insert_quad
#define _mm512_extractf32x4_ps emulated_extract_quad
#define _mm512_permute_ps(a, picks)                                                                          \
    ((Emulated){_mm256_permute_ps((a).low, picks), _mm256_permute_ps((a).high, picks)})
#define _mm512_fmadd_ps emulated_multiply_add
#define _mm512_add_ps(a, b) ON_HALVES(_mm256_add_ps, a, b)
#define _mm512_sub_ps(a, b) ON_HALVES(_mm256_sub_ps, a, b)
#define _mm512_mul_ps(a, b) ON_HALVES(_mm256_mul_ps, a, b)
#define _mm512_max_ps(a, b) ON_HALVES(_mm256_max_ps, a, b)
#define _mm512_cmp_ps_mask(a, b, predicate)                                                                  \
    (COMPARE_HALF((a).low, (b).low, predicate) | COMPARE_HALF((a).high, (b).high, predicate) << 8)
// NOLINTEND(bugprone-reserved-identifier)

#endif
