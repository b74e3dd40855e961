// Known values: the paper's Tables 1 and 4 from the covariances that its authors logged, the closed forms on
// its Hopper, and targets in very different units.
#include "common/base/macros.h"
#include "common/ufm/bounds.h"
#include "common/ufm/prediction.h"
#include "tests/common/ufm/problem.h"

#include <math.h>

static const double REACHER[] = {0.009749006, -0.000102483, -0.000102483, 0.01237925};
static const double SWIMMER[] = {0.401363879, -0.090058327, -0.090058327, 0.340155751};
static const double HOPPER[] = {0.242648661, -0.065362431, -0.028486017, -0.065362431, 0.379901379,
                                0.023302691, -0.028486017, 0.023302691,  0.411542624};

static void assert_rounds_to(double value, double printed) {
    assert_true(fabs(value - printed) <= 0.0005);
}

static void covariances_give_tables_1_and_4(void **state) {
    (void)state;
    static const struct {
        const double *covariance;
        int n;
        double least, least_correlation, largest, largest_correlation, mean, correlations[3];
    } rows[] = {
        {REACHER, 2, 0.010, 0.991, 0.012, 1.009, 0.011, {-0.00933}},
        {SWIMMER, 2, 0.276, 0.756, 0.466, 1.244, 0.371, {-0.244}},
        {HOPPER, 3, 0.215, 0.782, 0.442, 1.258, 0.345, {-0.215, -0.090, 0.059}},
    };
    Arena arena = {0};
    for (int row = 0; row < COUNT_OF(rows); row++) {
        int n = rows[row].n, pair = 0;
        Spectrum spectrum = spectrum_from(rows[row].covariance, n, &arena);
        assert_rounds_to(spectrum.eigenvalues[n - 1], rows[row].least);
        assert_rounds_to(spectrum.eigenvalues[0], rows[row].largest);
        assert_rounds_to(spectrum.correlation_eigenvalues[n - 1], rows[row].least_correlation);
        assert_rounds_to(spectrum.correlation_eigenvalues[0], rows[row].largest_correlation);
        assert_rounds_to(spectrum_total_variance(&spectrum) / n, rows[row].mean);
        for (int i = 0; i < n; i++)
            for (int j = i + 1; j < n; j++)
                assert_rounds_to(spectrum_correlation(&spectrum, i, j), rows[row].correlations[pair++]);
    }
    arena_free(&arena);
}

static void hopper_has_its_known_errors(void **state) {
    (void)state;
    static const struct {
        double c, multi, single, whitened, normalized;
    } rows[] = {
        {0, 0, 0, 0, 0},
        {1e-4, 0.0003, 0.0003, 0.000103409, 0.000103409},
        {0.3, 0.814847, 0.842649, 0.310228, 0.310228},
        {0.9, 1.03409, 1.03409, 0.930683, 0.894303},
        {2, 1.03409, 1.03409, 1.03409, 1.03409},
    };
    Arena arena = {0};
    Spectrum hopper = spectrum_from(HOPPER, 3, &arena);
    for (int i = 0; i < COUNT_OF(rows); i++) {
        ASSERT_CLOSE(ufm_mse(&hopper, PREPROCESSING_NONE, rows[i].c, 256), rows[i].multi, 5e-6);
        ASSERT_CLOSE(ufm_single_task_mse(&hopper, rows[i].c), rows[i].single, 5e-6);
        ASSERT_CLOSE(ufm_mse(&hopper, PREPROCESSING_WHITEN, rows[i].c, 256), rows[i].whitened, 5e-6);
        ASSERT_CLOSE(ufm_mse(&hopper, PREPROCESSING_NORMALIZE, rows[i].c, 256), rows[i].normalized, 5e-6);
    }
    arena_free(&arena);
}

// Deviations 3 and 2 and c = 1 give a training error of 2 and a complexity of 3.
static void bounds_have_the_constants_of_equation_19(void **state) {
    (void)state;
    Arena arena = {0};
    Spectrum spectrum = spectrum_from((const double[]){9, 0, 0, 4}, 2, &arena);
    BoundAssumptions assumptions = {.rows = 100, .largest_error = 5, .risk = 0.1};
    ASSERT_CLOSE(ufm_test_bound(&spectrum, 1, assumptions), 2 + 6 + 75 * sqrt(log(20) / 200), 1e-12);
    ASSERT_CLOSE(ufm_single_task_test_bound(&spectrum, 1, assumptions), 2 + 6 + 150 * sqrt(log(40) / 200),
                 1e-12);
    arena_free(&arena);
}

// With deviations this far apart, each eigenvalue is a target's variance given all the larger targets.
static void mixed_units_keep_their_small_eigenvalues(void **state) {
    (void)state;
    static const double deviations[] = {1e-6, 1e6, 1};
    double covariance[3 * 3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            covariance[i * 3 + j] = deviations[i] * deviations[j] * (i == j ? 1 : 0.5);
    Arena arena = {0};
    Spectrum spectrum = spectrum_from(covariance, 3, &arena);
    ASSERT_CLOSE(spectrum.eigenvalues[0] / 1e12, 1, 1e-9);
    ASSERT_CLOSE(spectrum.eigenvalues[1], 0.75, 1e-9);
    ASSERT_CLOSE(spectrum.eigenvalues[2] / 1e-12, 2.0 / 3, 1e-9);
    arena_free(&arena);
}

static void assert_trained_covariance(const Problem *problem, const TargetTransform *transform,
                                      Arena *arena) {
    int n = transform->n;
    float trained[ROWS * MOST_TARGETS];
    target_transform_apply(transform, (Columns){(const float *)problem->targets, ROWS, n, MOST_TARGETS}, 1,
                           trained);
    Spectrum measured;
    Error error;
    assert_int_equal(spectrum_of_columns((Columns){trained, ROWS, n, n}, 1, arena, &measured, &error), 0);
    for (int i = 0; i < n; i++) {
        assert_true(fabs(measured.mean[i]) < 1e-6);
        ASSERT_CLOSE(spectrum_variance(&measured, i), 1, 1e-6);
    }
    for (int i = 0; i < n * n; i++)
        assert_true(fabs(measured.covariance[i] - transform->trained_covariance[i]) < 1e-6);
}

static void preprocessing_standardizes_targets_in_any_units(void **state) {
    (void)state;
    for (int seed = 0; seed < 100; seed++) {
        Problem problem;
        problem_draw((uint64_t)seed, MOST_TARGETS, &problem);
        for (int i = 0; i < MOST_TARGETS; i++) {
            float unit = (float)draw_between(&problem, 1e-4, 1e4);
            for (int row = 0; row < ROWS; row++)
                problem.targets[row][i] *= unit;
        }
        problem_measure(&problem, MOST_TARGETS);
        TargetTransform transform;
        Error error;
        Preprocessing preprocessing = seed % 2 ? PREPROCESSING_WHITEN : PREPROCESSING_NORMALIZE;
        assert_int_equal(
            target_transform_fit(&problem.spectrum, preprocessing, &problem.arena, &transform, &error),
            STATUS_OK);
        assert_trained_covariance(&problem, &transform, &problem.arena);
        arena_free(&problem.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covariances_give_tables_1_and_4),
        cmocka_unit_test(hopper_has_its_known_errors),
        cmocka_unit_test(bounds_have_the_constants_of_equation_19),
        cmocka_unit_test(mixed_units_keep_their_small_eigenvalues),
        cmocka_unit_test(preprocessing_standardizes_targets_in_any_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
