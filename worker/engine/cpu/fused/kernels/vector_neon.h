// The vector layer for 64-bit Arm. vector_avx2.h says what each name means. A vector is two of the 32
// registers, which gives the kernels the same lanes and the same room as AVX2 does.
#ifndef UFM_FUSED_VECTOR_NEON_H
#define UFM_FUSED_VECTOR_NEON_H

#include <arm_neon.h>
#include <stddef.h>

enum { LANES = 8 };

typedef struct {
    float32x4_t low, high;
} Vector;

typedef int LaneSet; // so many of the first

static inline Vector vector_load(const float *from) {
    return (Vector){vld1q_f32(from), vld1q_f32(from + 4)};
}

static inline void vector_store(float *to, Vector value) {
    vst1q_f32(to, value.low);
    vst1q_f32(to + 4, value.high);
}

static inline LaneSet first_lanes(int count) {
    return count;
}

// NEON has no masked loads or stores.
static inline float32x4_t load_up_to_four(const float *from, int count) {
    if (count >= 4)
        return vld1q_f32(from);
    return (float32x4_t){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

static inline void store_up_to_four(float *to, int count, float32x4_t values) {
    if (count >= 4) {
        vst1q_f32(to, values);
        return;
    }
    if (count > 0)
        to[0] = values[0];
    if (count > 1)
        to[1] = values[1];
    if (count > 2)
        to[2] = values[2];
}

static inline Vector vector_load_lanes(const float *from, LaneSet lanes) {
    return (Vector){load_up_to_four(from, lanes),
                    lanes > 4 ? load_up_to_four(from + 4, lanes - 4) : vdupq_n_f32(0)};
}

static inline void vector_store_lanes(float *to, LaneSet lanes, Vector value) {
    store_up_to_four(to, lanes, value.low);
    if (lanes > 4)
        store_up_to_four(to + 4, lanes - 4, value.high);
}

static inline Vector vector_of(float value) {
    return (Vector){vdupq_n_f32(value), vdupq_n_f32(value)};
}

static inline Vector vector_of_quad(const float *from) {
    return (Vector){vld1q_f32(from), vld1q_f32(from)};
}

static inline Vector vector_load_quads(const float *from, size_t stride) {
    return (Vector){vld1q_f32(from), vld1q_f32(from + stride)};
}

static inline void vector_store_quads(float *to, size_t stride, Vector value) {
    vst1q_f32(to, value.low);
    vst1q_f32(to + stride, value.high);
}

#define VECTOR_SPREAD(value, index)                                                                          \
    ((Vector){vdupq_laneq_f32((value).low, index), vdupq_laneq_f32((value).high, index)})

static inline Vector vector_add(Vector a, Vector b) {
    return (Vector){vaddq_f32(a.low, b.low), vaddq_f32(a.high, b.high)};
}

static inline Vector vector_subtract(Vector a, Vector b) {
    return (Vector){vsubq_f32(a.low, b.low), vsubq_f32(a.high, b.high)};
}

static inline Vector vector_multiply(Vector a, Vector b) {
    return (Vector){vmulq_f32(a.low, b.low), vmulq_f32(a.high, b.high)};
}

static inline Vector vector_multiply_add(Vector a, Vector b, Vector c) {
    return (Vector){vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}

static inline Vector vector_round(Vector value) {
    return (Vector){vrndnq_f32(value.low), vrndnq_f32(value.high)};
}

// The instruction keeps a NaN.
static inline Vector vector_relu(Vector value) {
    return (Vector){vmaxq_f32(value.low, vdupq_n_f32(0)), vmaxq_f32(value.high, vdupq_n_f32(0))};
}

static inline float32x4_t gate_four(float32x4_t value, float32x4_t gate) {
    return vreinterpretq_f32_u32(vbicq_u32(vreinterpretq_u32_f32(value), vceqzq_f32(gate)));
}

static inline Vector vector_gate(Vector value, Vector gate) {
    return (Vector){gate_four(value.low, gate.low), gate_four(value.high, gate.high)};
}

static inline unsigned vector_nonzero_bits(Vector value) {
    const uint32x4_t low_bits = {1, 2, 4, 8}, high_bits = {16, 32, 64, 128};
    return vaddvq_u32(
        vorrq_u32(vbicq_u32(low_bits, vceqzq_f32(value.low)), vbicq_u32(high_bits, vceqzq_f32(value.high))));
}

static inline void transpose_four_rows(const float *from, size_t from_stride, float *to, size_t to_stride) {
    float32x4x2_t even = vzipq_f32(vld1q_f32(from), vld1q_f32(from + 2 * from_stride));
    float32x4x2_t odd = vzipq_f32(vld1q_f32(from + from_stride), vld1q_f32(from + 3 * from_stride));
    vst1q_f32(to, vzip1q_f32(even.val[0], odd.val[0]));
    vst1q_f32(to + to_stride, vzip2q_f32(even.val[0], odd.val[0]));
    vst1q_f32(to + 2 * to_stride, vzip1q_f32(even.val[1], odd.val[1]));
    vst1q_f32(to + 3 * to_stride, vzip2q_f32(even.val[1], odd.val[1]));
}

// As in shuffles_x86.h.
static inline void transpose_half_square(const float *from, size_t from_stride, float *to, size_t to_stride) {
    transpose_four_rows(from, from_stride, to, to_stride);
    transpose_four_rows(from + 4 * from_stride, from_stride, to + 4, to_stride);
}

#endif
