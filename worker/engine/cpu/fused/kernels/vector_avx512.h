// The vector layer for AVX-512F. vector_avx2.h says what each name means.
#ifndef UFM_FUSED_VECTOR_AVX512_H
#define UFM_FUSED_VECTOR_AVX512_H

#include "worker/engine/cpu/fused/kernels/shuffles_x86.h"

enum { LANES = 16 };

typedef __m512 Vector;
typedef __mmask16 LaneSet;

static inline Vector vector_load(const float *from) {
    return _mm512_load_ps(from);
}

static inline void vector_store(float *to, Vector value) {
    _mm512_store_ps(to, value);
}

static inline LaneSet first_lanes(int count) {
    return (LaneSet)((1u << count) - 1);
}

static inline Vector vector_load_lanes(const float *from, LaneSet lanes) {
    return _mm512_maskz_loadu_ps(lanes, from);
}

static inline void vector_store_lanes(float *to, LaneSet lanes, Vector value) {
    _mm512_mask_storeu_ps(to, lanes, value);
}

static inline Vector vector_of(float value) {
    return _mm512_set1_ps(value);
}

static inline Vector vector_of_quad(const float *from) {
    return _mm512_broadcast_f32x4(_mm_load_ps(from));
}

static inline Vector vector_load_quads(const float *from, size_t stride) {
    Vector quads = _mm512_insertf32x4(vector_of_quad(from), _mm_load_ps(from + stride), 1);
    quads = _mm512_insertf32x4(quads, _mm_load_ps(from + 2 * stride), 2);
    return _mm512_insertf32x4(quads, _mm_load_ps(from + 3 * stride), 3);
}

static inline void vector_store_quads(float *to, size_t stride, Vector value) {
    _mm_store_ps(to, _mm512_extractf32x4_ps(value, 0));
    _mm_store_ps(to + stride, _mm512_extractf32x4_ps(value, 1));
    _mm_store_ps(to + 2 * stride, _mm512_extractf32x4_ps(value, 2));
    _mm_store_ps(to + 3 * stride, _mm512_extractf32x4_ps(value, 3));
}

#define VECTOR_SPREAD(value, index) _mm512_permute_ps(value, (index)*0x55)

static inline Vector vector_add(Vector a, Vector b) {
    return _mm512_add_ps(a, b);
}

static inline Vector vector_subtract(Vector a, Vector b) {
    return _mm512_sub_ps(a, b);
}

static inline Vector vector_multiply(Vector a, Vector b) {
    return _mm512_mul_ps(a, b);
}

static inline Vector vector_multiply_add(Vector a, Vector b, Vector c) {
    return _mm512_fmadd_ps(a, b, c);
}

static inline Vector vector_round(Vector value) {
    return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

static inline Vector vector_relu(Vector value) {
    return _mm512_max_ps(vector_of(0), value);
}

static inline unsigned vector_nonzero_bits(Vector value) {
    return _mm512_cmp_ps_mask(value, vector_of(0), _CMP_NEQ_UQ);
}

static inline Vector vector_gate(Vector value, Vector gate) {
    return _mm512_maskz_mov_ps((LaneSet)vector_nonzero_bits(gate), value);
}

#endif
