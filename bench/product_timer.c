// Times the dense and the sparse kernel on a 256 × 256 × 256 product whose left operand is half zeros, in
// cycles for each term of a panel: eight multiply-adds. The turns are short, so their spread shows what other
// work on the same core does to each kernel.
#include "common/base/arena.h"
#include "common/base/clock.h"
#include "worker/engine/cpu/fused/fused.h"
#include "worker/engine/cpu/fused/kernels.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 256, TURNS = 20000, MULTIPLICATIONS = 20000, MULTIPLICATION_CYCLES = 3 };

// Virtual machines often have no cycle counter. A chain of integer multiplications has a known latency.
static double seconds_a_cycle(void) {
    uint64_t value = 1;
    double started = clock_now();
    for (int i = 0; i < MULTIPLICATIONS; i++)
        __asm__ volatile("imul %0, %0" : "+r"(value) : : "cc");
    return (clock_now() - started) / (MULTIPLICATIONS * MULTIPLICATION_CYCLES);
}

static void *allocate(Arena *arena, size_t count, size_t size) {
    void *memory = arena_allocate(arena, count, size);
    if (!memory)
        abort();
    return memory;
}

static Matrix random_matrix(Arena *arena, const Kernels *kernels, uint64_t key, float least) {
    Matrix matrix = matrix_shaped(SIZE, SIZE, kernels->lanes);
    matrix.data = allocate(arena, matrix_size(&matrix), sizeof(float));
    for (int i = 0; i < SIZE * SIZE; i++)
        matrix.data[i] = fmaxf(random_signed_unit(key, i), least);
    return matrix;
}

static double cycles_a_term(const Kernels *kernels, const Product *product, size_t left_entries) {
    double cycle = seconds_a_cycle(), started = clock_now();
    kernels->multiply(product);
    int panels = SIZE / (PANEL_VECTORS * kernels->lanes);
    return (clock_now() - started) / cycle / (double)(left_entries * panels);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *name, double *cycles) {
    qsort(cycles, TURNS, sizeof *cycles, ascending);
    printf("%-8s %15.1f %15.1f %15.1f\n", name, cycles[TURNS / 10], cycles[TURNS / 2],
           cycles[TURNS * 9 / 10]);
}

int main(int argc, char **argv) {
    if (argc != 2 || !fused_cpu_path(argv[1])) {
        (void)fprintf(stderr, "usage: product_timer avx2|avx512, a kernel set that this processor has\n");
        return 2;
    }
    const Kernels *kernels = strcmp(argv[1], "avx2") == 0 ? &avx2_kernels : &avx512_kernels;
    Arena arena = {0};
    Matrix left = random_matrix(&arena, kernels, 1, 0), right = random_matrix(&arena, kernels, 2, -1),
           result = random_matrix(&arena, kernels, 3, -1);
    Pattern pattern = pattern_shaped(SIZE);
    pattern.words = allocate(&arena, pattern_size(&pattern, SIZE), sizeof(uint64_t));
    size_t nonzeros = kernels->find_pattern(&left, SIZE, &pattern);
    Product dense = {.left = &left, .right = &right, .result = &result, .rows = SIZE, .depth = SIZE};
    Product sparse = dense;
    sparse.pattern = &pattern;

    double *dense_cycles = allocate(&arena, TURNS, sizeof(double));
    double *sparse_cycles = allocate(&arena, TURNS, sizeof(double));
    for (int turn = 0; turn < TURNS; turn++) {
        dense_cycles[turn] = cycles_a_term(kernels, &dense, (size_t)SIZE * SIZE);
        sparse_cycles[turn] = cycles_a_term(kernels, &sparse, nonzeros);
    }
    printf("%-8s %15s %15s %15s\n", "cycles", "10th percentile", "median", "90th");
    print_spread("dense", dense_cycles);
    print_spread("sparse", sparse_cycles);
    arena_free(&arena);
    return EXIT_SUCCESS;
}
