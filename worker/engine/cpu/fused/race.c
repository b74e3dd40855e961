#include "worker/engine/cpu/fused/race.h"

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "worker/engine/cpu/fused/bf16.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

// The left operand and the result are too large for L1, as in a real step.
enum { RACE_WIDTH = 128, RACE_ENTRIES = CHUNK_ROWS * RACE_WIDTH, RACE_TURNS = 9 };
enum { LEFT, RIGHT, LEFT_ROOM, RIGHT_ROOM, RESULT, OTHER_RESULT, RACE_MATRICES };

typedef struct {
    Arena arena;
    Matrix matrices[RACE_MATRICES];
    Pattern pattern;
} Race;

typedef struct {
    const Kernels *kernels;
    bool skips, half_blocks, bf16;
    int result;
    double seconds[RACE_TURNS];
} Runner;

// Like ReLU's outputs, the left operand has zeros.
static bool set_up(Race *race, const Kernels *kernels, int percent_nonzero) {
    Matrix shape = matrix_shaped(CHUNK_ROWS, RACE_WIDTH, kernels->lanes);
    for (int i = 0; i < RACE_MATRICES; i++) {
        race->matrices[i] = shape;
        race->matrices[i].data = ARENA_NEW(&race->arena, float, matrix_size(&shape));
        if (!race->matrices[i].data)
            return false;
    }
    race->pattern = pattern_shaped(CHUNK_ROWS);
    race->pattern.words = ARENA_NEW(&race->arena, uint64_t, pattern_size(&race->pattern, RACE_WIDTH));
    if (!race->pattern.words)
        return false;
    uint64_t key = random_key(0, RANDOM_SELF_TEST, 0);
    for (int i = 0; i < RACE_ENTRIES; i++) {
        race->matrices[LEFT].data[i] = relu(random_signed_unit(key, 2 * i) + (float)percent_nonzero / 50 - 1);
        race->matrices[RIGHT].data[i] = random_signed_unit(key, 2 * i + 1);
    }
    kernels->find_pattern(&race->matrices[LEFT], CHUNK_ROWS, &race->pattern);
    return true;
}

static double time_turn(const Race *race, const Runner *runner) {
    const Matrix *matrices = race->matrices;
    Product product = {.left = &matrices[LEFT],
                       .right = &matrices[RIGHT],
                       .result = &matrices[runner->result],
                       .pattern = runner->skips ? &race->pattern : NULL,
                       .half_blocks = runner->half_blocks,
                       .rows = CHUNK_ROWS,
                       .depth = RACE_WIDTH};
    double started = clock_now();
    if (runner->bf16) {
        narrow_left(runner->kernels, &product, &matrices[LEFT_ROOM]);
        multiply_narrowed(runner->kernels, &product, &matrices[LEFT_ROOM], &matrices[RIGHT_ROOM]);
    } else {
        runner->kernels->multiply(&product);
    }
    return clock_now() - started;
}

// The runners take turns, so that other work on the machine reaches them all.
static bool run_race(Race *race, int percent_nonzero, Runner *runners, int count) {
    if (!set_up(race, runners->kernels, percent_nonzero))
        return false;
    for (int turn = 0; turn < RACE_TURNS; turn++)
        for (Runner *runner = runners; runner < runners + count; runner++)
            runner->seconds[turn] = time_turn(race, runner);
    return true;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// How many times as fast as its rival a runner is, in the median turn.
static double lead(const Runner *runner, const Runner *rival) {
    double leads[RACE_TURNS];
    for (int turn = 0; turn < RACE_TURNS; turn++)
        leads[turn] = rival->seconds[turn] / fmax(runner->seconds[turn], DBL_MIN);
    qsort(leads, RACE_TURNS, sizeof *leads, ascending);
    return leads[RACE_TURNS / 2];
}

// Where a block leaves half of L1 to the other operands, only noise could make a smaller one win.
static bool crowds_first_cache(const Kernels *kernels) {
    long block_bytes = (long)sizeof(float) * BLOCK_DEPTH * PANEL_VECTORS * kernels->lanes;
    return 2 * block_bytes > sysconf(_SC_LEVEL1_DCACHE_SIZE);
}

Status race_blocks(Kernels *kernels, Error *error) {
    enum { DENSE, WHOLE, HALVES };
    enum { PERCENT_NONZERO = 70 }; // near where skipping stops paying, and within what training sees
    Runner runners[] = {[DENSE] = {kernels, .result = RESULT},
                        [WHOLE] = {kernels, .skips = true, .result = RESULT},
                        [HALVES] = {kernels, .skips = true, .half_blocks = true, .result = RESULT}};
    Race race = {0};
    bool ran = run_race(&race, PERCENT_NONZERO, runners, COUNT_OF(runners));
    arena_free(&race.arena);
    if (!ran)
        return NO_MEMORY(error);
    kernels->half_blocks = crowds_first_cache(kernels) && lead(&runners[HALVES], &runners[WHOLE]) > 1;
    double gain = lead(&runners[kernels->half_blocks ? HALVES : WHOLE], &runners[DENSE]);
    kernels->skip_below_percent = (int)fmin(PERCENT_NONZERO * gain, 100);
    return STATUS_OK;
}

static bool results_agree(const Race *race) {
    for (int i = 0; i < RACE_ENTRIES; i++)
        if (race->matrices[RESULT].data[i] != race->matrices[OTHER_RESULT].data[i])
            return false;
    return true;
}

Status race_pairs(const Kernels *kernels, const Pairs *pairs, PairsVerdict *verdict, Error *error) {
    enum { ROUNDED, PAIRED };
    Kernels paired = kernels_with_pairs(kernels, pairs);
    Runner runners[] = {[ROUNDED] = {kernels, .skips = true, kernels->half_blocks, .bf16 = true, RESULT},
                        [PAIRED] = {&paired, .bf16 = true, OTHER_RESULT}};
    Race race = {0};
    bool ran = run_race(&race, 50, runners, COUNT_OF(runners));
    *verdict = lead(&runners[PAIRED], &runners[ROUNDED]) > 1 ? PAIRS_FASTER : PAIRS_SLOWER;
    if (ran && !results_agree(&race))
        *verdict = PAIRS_DIFFER;
    arena_free(&race.arena);
    return ran ? STATUS_OK : NO_MEMORY(error);
}
