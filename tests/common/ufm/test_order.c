// Whitened targets feed training, so the blocked products must keep the bits of the plain loops.
#include "common/ufm/linear.h"
#include "tests/common/ufm/problem.h"

#include <math.h>

// No multiple of any block, and more than one of each.
enum { MANY_ROWS = 71, N = 37, STRIDE = N + 2 };

static const double SCALE = 1.7;

static double plain_covariance(const float *y, int i, int j) {
    double mean_i = 0, mean_j = 0, sum = 0;
    for (int row = 0; row < MANY_ROWS; row++) {
        mean_i += y[row * STRIDE + i];
        mean_j += y[row * STRIDE + j];
    }
    for (int row = 0; row < MANY_ROWS; row++)
        sum += (y[row * STRIDE + i] - mean_i / MANY_ROWS) * (y[row * STRIDE + j] - mean_j / MANY_ROWS);
    return sum * (SCALE * SCALE / MANY_ROWS);
}

static double plain_product(const double *matrix, const double *vector, int i) {
    double sum = 0;
    for (int j = 0; j < N; j++)
        sum += matrix[i * N + j] * vector[j];
    return sum;
}

static void check_transform(const Spectrum *spectrum, Preprocessing preprocessing, Columns targets,
                            Arena *arena) {
    TargetTransform transform;
    Error error;
    float trained[MANY_ROWS * N];
    assert_int_equal(target_transform_fit(spectrum, preprocessing, arena, &transform, &error), STATUS_OK);
    target_transform_apply(&transform, targets, SCALE, trained);
    for (int row = 0; row < MANY_ROWS; row++) {
        double centred[N], form = 0;
        for (int j = 0; j < N; j++)
            centred[j] = SCALE * targets.first[row * STRIDE + j] - transform.mean[j];
        for (int i = 0; i < N; i++) {
            double product = plain_product(transform.forward, centred, i);
            assert_true(trained[row * N + i] == (float)product);
            form += centred[i] * product;
        }
        assert_true(quadratic_form(transform.forward, N, centred) == form);
    }
}

static void blocked_products_have_the_bits_of_plain_loops(void **state) {
    (void)state;
    float y[MANY_ROWS * STRIDE];
    for (int i = 0; i < MANY_ROWS * STRIDE; i++)
        y[i] = (float)sin((double)i * i);
    Columns targets = {y, MANY_ROWS, N, STRIDE};
    Arena arena = {0};
    Spectrum spectrum;
    Error error;
    assert_int_equal(spectrum_of_columns(targets, SCALE, &arena, &spectrum, &error), STATUS_OK);
    for (int i = 0; i < N * N; i++)
        assert_true(spectrum.covariance[i] == plain_covariance(y, i / N, i % N));
    check_transform(&spectrum, PREPROCESSING_NONE, targets, &arena);
    check_transform(&spectrum, PREPROCESSING_NORMALIZE, targets, &arena);
    check_transform(&spectrum, PREPROCESSING_WHITEN, targets, &arena);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocked_products_have_the_bits_of_plain_loops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
