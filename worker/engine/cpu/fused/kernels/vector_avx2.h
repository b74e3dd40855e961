// The vector layer for AVX2 with FMA. The other layers define the same names.
#ifndef UFM_FUSED_VECTOR_AVX2_H
#define UFM_FUSED_VECTOR_AVX2_H

#include "worker/engine/cpu/fused/kernels/shuffles_x86.h"

enum { LANES = 8 };

typedef __m256 Vector;
typedef __m256i LaneSet;

// `from` and `to` are aligned to a whole vector.
static inline Vector vector_load(const float *from) {
    return _mm256_load_ps(from);
}

static inline void vector_store(float *to, Vector value) {
    _mm256_store_ps(to, value);
}

// `count` is from 0 to LANES.
static inline LaneSet first_lanes(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

// Needs no alignment. The other lanes become zero, and their memory is not touched.
static inline Vector vector_load_lanes(const float *from, LaneSet lanes) {
    return _mm256_maskload_ps(from, lanes);
}

static inline void vector_store_lanes(float *to, LaneSet lanes, Vector value) {
    _mm256_maskstore_ps(to, lanes, value);
}

static inline Vector vector_of(float value) {
    return _mm256_set1_ps(value);
}

// The four floats at `from`, over and over.
static inline Vector vector_of_quad(const float *from) {
    return _mm256_broadcast_ps((const __m128 *)from);
}

// Four floats from each of as many rows as fill a vector.
static inline Vector vector_load_quads(const float *from, size_t stride) {
    return _mm256_loadu2_m128(from + stride, from);
}

static inline void vector_store_quads(float *to, size_t stride, Vector value) {
    _mm256_storeu2_m128(to + stride, to, value);
}

// Fills each quad with its float at `index`, a literal.
#define VECTOR_SPREAD(value, index) _mm256_permute_ps(value, (index)*0x55)

static inline Vector vector_add(Vector a, Vector b) {
    return _mm256_add_ps(a, b);
}

static inline Vector vector_subtract(Vector a, Vector b) {
    return _mm256_sub_ps(a, b);
}

static inline Vector vector_multiply(Vector a, Vector b) {
    return _mm256_mul_ps(a, b);
}

// a × b + c, rounded once.
static inline Vector vector_multiply_add(Vector a, Vector b, Vector c) {
    return _mm256_fmadd_ps(a, b, c);
}

// To the nearest whole number, ties to even.
static inline Vector vector_round(Vector value) {
    return _mm256_round_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

// The instruction returns its second operand if either is NaN, so this order keeps a NaN.
static inline Vector vector_relu(Vector value) {
    return _mm256_max_ps(_mm256_setzero_ps(), value);
}

// `value`, with zeros where `gate` is zero.
static inline Vector vector_gate(Vector value, Vector gate) {
    return _mm256_and_ps(value, _mm256_cmp_ps(gate, _mm256_setzero_ps(), _CMP_NEQ_UQ));
}

// A bit a lane, set unless the lane is zero.
static inline unsigned vector_nonzero_bits(Vector value) {
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(value, _mm256_setzero_ps(), _CMP_NEQ_UQ));
}

#endif
