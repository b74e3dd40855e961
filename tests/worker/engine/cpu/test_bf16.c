// The race that decides on bfloat16 instructions. Its timing is not tested, only its check of the bits.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/cpu/suite.h"
#include "worker/engine/cpu/fused/race.h"

#include <math.h>

static void multiply_one_bit_off(const Product *product) {
    emulated_pairs.multiply(product);
    float *last = matrix_at(product->result, product->rows - 1, product->result->columns - 1);
    *last = nextafterf(*last, INFINITY);
}

Status test_race_refuses_other_bits(Error *error) {
    PairsVerdict verdict;
    TRY(race_pairs(&emulated_avx512_kernels, &emulated_pairs, &verdict, error));
    CHECK(verdict != PAIRS_DIFFER, error);
    Pairs wrong = emulated_pairs;
    wrong.multiply = multiply_one_bit_off;
    TRY(race_pairs(&emulated_avx512_kernels, &wrong, &verdict, error));
    CHECK(verdict == PAIRS_DIFFER, error);
    return STATUS_OK;
}
