// What all kernels share. A vector layer must be included first.
#ifndef UFM_FUSED_KERNELS_COMMON_H
#define UFM_FUSED_KERNELS_COMMON_H

#include "worker/engine/cpu/fused/kernels.h"

enum { PANEL = PANEL_VECTORS * LANES };

// A function whose constant arguments must reach its loops, and a loop that must vanish for an array of
// vectors to live in registers. Builds with sanitizers are compact: they do without both.
#if defined(UFM_FUSED_COMPACT)
#define SPECIALISED static inline
#define UNROLLED
#define UNROLLED_BY_FOUR
#else
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED_BY_FOUR _Pragma("GCC unroll 4")
#ifdef __clang__ // given a count, it would unroll before the bounds are known
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#endif

#define NOT_UNROLLED _Pragma("GCC unroll 1")

// Keeps a pointer in a register and hides how it was computed. Otherwise the compiler derives a separate
// address for every row of a tile, and spills most of them.
#define PIN(pointer) __asm__("" : "+r"(pointer))

// matrix_at without its divisions: a matrix has either one panel or panels of the full width.
static inline float *entry_at(const Matrix *matrix, int row, int column) {
    return matrix->data + (unsigned)column / PANEL * matrix->panel_size + (size_t)row * matrix->stride +
           (unsigned)column % PANEL;
}

static inline float sum_of_lanes(Vector vector) {
    _Alignas(Vector) float lanes[LANES];
    vector_store(lanes, vector);
    float sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += lanes[i];
    return sum;
}

#endif
