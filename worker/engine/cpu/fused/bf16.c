#include "worker/engine/cpu/fused/bf16.h"

#include "common/base/arena.h"
#include "common/base/clock.h"

#include <math.h>

enum { RACE_SIZE = 128, RACE_TURNS = 3 };

void multiply_in_bf16(const Kernels *kernels, const Product *product, float *const room[2]) {
    Matrix left = *product->left, right = *product->right;
    left.data = room[0];
    right.data = room[1];
    if (kernels->multiply_pairs && !product->pattern) {
        kernels->multiply_pairs(product, &left, &right);
        return;
    }
    kernels->round_rows(product->left, product->left_transposed ? product->depth : product->rows, &left);
    kernels->round_rows(product->right, product->right_transposed ? product->result->columns : product->depth,
                        &right);
    Product rounded = *product; // a zero stays one, so the pattern still holds
    rounded.left = &left;
    rounded.right = &right;
    kernels->multiply(&rounded);
}

MultiplyPairs *native_pairs(void) {
#ifdef UFM_FUSED_BF16
    if (__builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512bw"))
        return avx512_multiply_pairs;
#endif
    return NULL;
}

Kernels kernels_with_pairs(const Kernels *kernels, MultiplyPairs *multiply_pairs) {
    Kernels paired = *kernels;
    paired.multiply_pairs = multiply_pairs;
    paired.skip_below_percent /= 2; // skipping now competes with half as many instructions
    return paired;
}

enum { LEFT, RIGHT, LEFT_ROOM, RIGHT_ROOM, ROUNDED_RESULT, PAIRED_RESULT, RACE_MATRICES };

typedef struct {
    Matrix matrices[RACE_MATRICES];
    Pattern pattern;
} Race;

// Like ReLU's outputs, half of the left operand is zero.
static bool set_up(Race *race, const Kernels *kernels, Arena *arena) {
    Matrix shape = matrix_shaped(RACE_SIZE, RACE_SIZE, kernels->lanes);
    for (int i = 0; i < RACE_MATRICES; i++) {
        race->matrices[i] = shape;
        race->matrices[i].data = ARENA_NEW(arena, float, matrix_size(&shape));
        if (!race->matrices[i].data)
            return false;
    }
    race->pattern = pattern_shaped(RACE_SIZE);
    race->pattern.words = ARENA_NEW(arena, uint64_t, pattern_size(&race->pattern, RACE_SIZE));
    if (!race->pattern.words)
        return false;
    uint64_t key = random_key(0, RANDOM_SELF_TEST, 0);
    for (int i = 0; i < RACE_SIZE * RACE_SIZE; i++) {
        race->matrices[LEFT].data[i] = fmaxf(random_signed_unit(key, 2 * i), 0);
        race->matrices[RIGHT].data[i] = random_signed_unit(key, 2 * i + 1);
    }
    kernels->find_pattern(&race->matrices[LEFT], RACE_SIZE, &race->pattern);
    return true;
}

static double least_seconds(const Race *race, const Kernels *kernels, const Pattern *pattern, int result) {
    const Matrix *matrices = race->matrices;
    float *const room[] = {matrices[LEFT_ROOM].data, matrices[RIGHT_ROOM].data};
    Product product = {.left = &matrices[LEFT],
                       .right = &matrices[RIGHT],
                       .result = &matrices[result],
                       .pattern = pattern,
                       .rows = RACE_SIZE,
                       .depth = RACE_SIZE};
    double least = INFINITY;
    for (int turn = 0; turn < RACE_TURNS; turn++) {
        double started = clock_now();
        multiply_in_bf16(kernels, &product, room);
        least = fmin(least, clock_now() - started);
    }
    return least;
}

static PairsVerdict judge(const Race *race, const Kernels *paired) {
    double rounded_seconds = least_seconds(race, paired, &race->pattern, ROUNDED_RESULT);
    double paired_seconds = least_seconds(race, paired, NULL, PAIRED_RESULT);
    for (int i = 0; i < RACE_SIZE * RACE_SIZE; i++)
        if (race->matrices[ROUNDED_RESULT].data[i] != race->matrices[PAIRED_RESULT].data[i])
            return PAIRS_DIFFER;
    return paired_seconds < rounded_seconds ? PAIRS_FASTER : PAIRS_SLOWER;
}

Status race_pairs(const Kernels *kernels, MultiplyPairs *multiply_pairs, PairsVerdict *verdict,
                  Error *error) {
    Arena arena = {0};
    Race race;
    Kernels paired = kernels_with_pairs(kernels, multiply_pairs);
    bool ready = set_up(&race, kernels, &arena);
    if (ready)
        *verdict = judge(&race, &paired);
    arena_free(&arena);
    return ready ? STATUS_OK : NO_MEMORY(error);
}
