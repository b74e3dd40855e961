// The products of bfloat16 pairs, from their unchanged source, for any processor with AVX2.
#include "tests/worker/engine/cpu/emulated_intrinsics.h"
#include "worker/engine/arithmetic.h"

static inline Emulated emulated_load_bytes(const void *from) {
    Emulated value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline Emulated emulated_round_two(Emulated high, Emulated low) {
    _Alignas(Emulated) float values[32];
    emulated_store(values, low);
    emulated_store(values + 16, high);
    uint16_t rounded[32];
    for (int i = 0; i < 32; i++)
        rounded[i] = (uint16_t)(bf16_bits(values[i]) >> 16);
    return emulated_load_bytes(rounded);
}

static inline Emulated emulated_pick(Emulated picks, Emulated values) {
    uint16_t from[32], to[32];
    memcpy(from, &values, sizeof from);
    memcpy(to, &picks, sizeof to);
    for (int i = 0; i < 32; i++)
        to[i] = from[to[i] % 32];
    return emulated_load_bytes(to);
}

static inline __m256 upper_halves(__m256 pairs) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_srli_epi32(_mm256_castps_si256(pairs), 16), 16));
}

static inline __m256 lower_halves(__m256 pairs) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(pairs), 16));
}

static inline __m256 dot_half(__m256 sum, __m256 a, __m256 b) {
    sum = _mm256_fmadd_ps(upper_halves(a), upper_halves(b), sum);
    return _mm256_fmadd_ps(lower_halves(a), lower_halves(b), sum);
}

static inline Emulated emulated_dot(Emulated sum, Emulated a, Emulated b) {
    return (Emulated){dot_half(sum.low, a.low, b.low), dot_half(sum.high, a.high, b.high)};
}

// NOLINTBEGIN(bugprone-reserved-identifier): these replace the compiler's own names
#define __m512i Emulated
#define __m512bh Emulated
#define _mm512_castsi512_ps(value) (value)
#define _mm512_loadu_si512 emulated_load_bytes
#define _mm512_cvtne2ps_pbh emulated_round_two
#define _mm512_permutexvar_epi16 emulated_pick
#define _mm512_dpbf16_ps emulated_dot
// NOLINTEND(bugprone-reserved-identifier)

#include "worker/engine/cpu/fused/kernels/vector_avx512_bf16.h"

#include "tests/worker/engine/cpu/suite.h"
#include "worker/engine/cpu/fused/kernels/pairs.h"

const Pairs emulated_pairs = PAIRS_TABLE;
