// Every closed form against a numerical minimum of equation 1, on seeded random targets. The decays differ
// from each other, and range from fitting every direction to fitting none.
#include "common/ufm/bounds.h"
#include "common/ufm/collapse.h"
#include "common/ufm/prediction.h"
#include "tests/common/ufm/minimise.h"

#include <math.h>

enum { SEEDS = 40 };

static const double TOLERANCE = 1e-5;

typedef struct {
    const Spectrum *spectrum;
    const float *targets; // rows of MOST_TARGETS
    Preprocessing preprocessing;
    TargetTransform transform;
    Fit numerical;
    double c;
} Case;

static UfmDecays draw_decays(Problem *problem) {
    double root = draw_between(problem, 0.1, 2.5), imbalance = draw_between(problem, 0.5, 2);
    return (UfmDecays){root * imbalance, root / imbalance};
}

static Case minimised(Problem *problem, const Spectrum *spectrum, int first_target,
                      Preprocessing preprocessing, UfmDecays decays, int width) {
    int n = spectrum->n;
    Case one = {spectrum, (const float *)problem->targets + first_target, preprocessing,
                .numerical = {.n = n, .width = width, .decays = decays},
                .c = decays.weights * decays.features};
    Error error;
    assert_int_equal(target_transform_fit(spectrum, preprocessing, &problem->arena, &one.transform, &error),
                     0);
    for (int i = 0; i < n; i++)
        for (int row = 0; row < ROWS; row++)
            for (int j = 0; j < n; j++)
                one.numerical.y[i][row] += one.transform.forward[i * n + j] *
                                           (one.targets[row * MOST_TARGETS + j] - one.transform.mean[j]);
    fit_minimise(&one.numerical, problem);
    return one;
}

// With the preprocessing undone.
static double raw_mse(const Case *one, const Fit *fit) {
    double mse = 0;
    for (int i = 0; i < fit->n; i++) {
        for (int row = 0; row < ROWS; row++) {
            double residual = 0;
            for (int j = 0; j < fit->n; j++)
                residual += one->transform.inverse[i * fit->n + j] * fit_residual(fit, j, row);
            mse += residual * residual / ROWS;
        }
    }
    return mse;
}

static Fit closed_form(const Case *one, Arena *arena) {
    Fit fit = one->numerical;
    UfmSolution solution;
    Error error;
    assert_int_equal(
        ufm_solve(one->spectrum, one->preprocessing, fit.decays, fit.width, arena, &solution, &error),
        STATUS_OK);
    for (int k = 0; k < fit.width; k++) {
        for (int i = 0; i < fit.n; i++) {
            fit.w[i][k] = solution.weight[i * fit.width + k];
            fit.b[i] = solution.bias[i];
        }
        for (int row = 0; row < ROWS; row++) {
            fit.h[k][row] = 0;
            for (int j = 0; j < fit.n; j++)
                fit.h[k][row] += solution.feature_map[k * fit.n + j] *
                                 (one->targets[row * MOST_TARGETS + j] - one->spectrum->mean[j]);
        }
    }
    return fit;
}

static double weight_product(const Fit *fit, int i, int j) {
    double sum = 0;
    for (int k = 0; k < fit->width; k++)
        sum += fit->w[i][k] * fit->w[j][k];
    return sum;
}

static double feature_product(const Fit *fit, int row, int other) {
    double sum = 0;
    for (int k = 0; k < fit->width; k++)
        sum += fit->h[k][row] * fit->h[k][other];
    return sum;
}

// WWᵀ, HᵀH and b fix a minimiser but for the rotation R.
static void assert_same_but_for_rotation(const Fit *a, const Fit *b) {
    for (int i = 0; i < a->n; i++) {
        ASSERT_CLOSE(a->b[i], b->b[i], TOLERANCE);
        for (int j = 0; j < a->n; j++)
            ASSERT_CLOSE(weight_product(a, i, j), weight_product(b, i, j), TOLERANCE);
    }
    for (int row = 0; row < ROWS; row++)
        for (int other = 0; other < ROWS; other++)
            ASSERT_CLOSE(feature_product(a, row, other), feature_product(b, row, other), TOLERANCE);
}

static void check_case(const Case *one, Arena *arena) {
    const Fit *numerical = &one->numerical;
    Fit closed = closed_form(one, arena);
    double mse = ufm_mse(one->spectrum, one->preprocessing, one->c, closed.width);
    double loss = ufm_least_loss(one->spectrum, one->preprocessing, one->c, closed.width);
    ASSERT_CLOSE(fit_loss(numerical), loss, 1e-10);
    ASSERT_CLOSE(fit_loss(&closed), loss, 1e-10);
    ASSERT_CLOSE(raw_mse(one, &closed), mse, 1e-10);
    if (one->preprocessing == PREPROCESSING_WHITEN && closed.width < closed.n) {
        ASSERT_AT_MOST(mse, raw_mse(one, numerical)); // the directions tie, and the best choice is predicted
        return;
    }
    ASSERT_CLOSE(raw_mse(one, numerical), mse, TOLERANCE);
    assert_same_but_for_rotation(numerical, &closed);
}

static void check_multi_task(Preprocessing preprocessing, bool narrow) {
    int partly_fitted = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        Problem problem;
        int n = 2 + seed % 3, width = narrow ? 1 + seed % (n - 1) : n + seed % 2;
        problem_draw((uint64_t)seed, n, &problem);
        const Spectrum *spectrum = &problem.spectrum;
        Case one = minimised(&problem, spectrum, 0, preprocessing, draw_decays(&problem), width);
        check_case(&one, &problem.arena);
        partly_fitted += spectrum_trained_eigenvalue(spectrum, preprocessing, n - 1) < one.c &&
                         one.c < spectrum_trained_eigenvalue(spectrum, preprocessing, 0);
        arena_free(&problem.arena);
    }
    assert_true(partly_fitted >= 5 || preprocessing == PREPROCESSING_WHITEN);
}

static void raw_targets_follow_theorem_3_1(void **state) {
    (void)state;
    check_multi_task(PREPROCESSING_NONE, false);
}

static void whitened_targets_follow_theorems_e2_and_e3(void **state) {
    (void)state;
    check_multi_task(PREPROCESSING_WHITEN, false);
}

static void normalized_targets_follow_theorem_e4_and_its_extension(void **state) {
    (void)state;
    check_multi_task(PREPROCESSING_NORMALIZE, false);
}

static void a_narrow_layer_fits_the_largest_directions(void **state) {
    (void)state;
    for (Preprocessing preprocessing = 0; preprocessing <= PREPROCESSING_NORMALIZE; preprocessing++)
        check_multi_task(preprocessing, true);
}

static void single_tasks_follow_corollary_d2(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        Problem problem;
        problem_draw((uint64_t)seed, MOST_TARGETS, &problem);
        UfmDecays decays = draw_decays(&problem);
        double mse = 0, complexity = 0, c = decays.weights * decays.features;
        int fitted = 0;
        for (int i = 0; i < MOST_TARGETS; i++) {
            Spectrum alone;
            Error error;
            Columns column = {(const float *)problem.targets + i, ROWS, 1, MOST_TARGETS};
            assert_int_equal(spectrum_of_columns(column, 1, &problem.arena, &alone, &error), STATUS_OK);
            Case one = minimised(&problem, &alone, i, PREPROCESSING_NONE, decays, 2);
            check_case(&one, &problem.arena);
            mse += raw_mse(&one, &one.numerical);
            complexity +=
                sqrt(fit_squared_weight_norm(&one.numerical) * fit_squared_feature_norm(&one.numerical));
            fitted += fit_squared_weight_norm(&one.numerical) > 1e-9;
        }
        ASSERT_CLOSE(mse, ufm_single_task_mse(&problem.spectrum, c), TOLERANCE);
        ASSERT_CLOSE(complexity, ufm_single_task_complexity(&problem.spectrum, c), TOLERANCE);
        assert_int_equal(fitted, ufm_fitted_targets(&problem.spectrum, c));
        arena_free(&problem.arena);
    }
}

static void dependent_targets_need_no_special_case(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS / 4; seed++) {
        Problem problem;
        problem_draw((uint64_t)seed, 2, &problem);
        for (int row = 0; row < ROWS; row++)
            problem.targets[row][2] = problem.targets[row][0] - problem.targets[row][1];
        problem_measure(&problem, 3);
        assert_int_equal(spectrum_rank(&problem.spectrum), 2);
        Preprocessing preprocessing = seed % 2 ? PREPROCESSING_NORMALIZE : PREPROCESSING_NONE;
        Case one = minimised(&problem, &problem.spectrum, 0, preprocessing, draw_decays(&problem), 3);
        check_case(&one, &problem.arena);
        arena_free(&problem.arena);
    }
}

static void norms_follow_remark_g7(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        Problem problem;
        problem_draw((uint64_t)seed, 3, &problem);
        Case one = minimised(&problem, &problem.spectrum, 0, PREPROCESSING_NONE, draw_decays(&problem), 3);
        UfmNorms norms = ufm_norms(&problem.spectrum, one.numerical.decays);
        ASSERT_CLOSE(fit_squared_weight_norm(&one.numerical), pow(norms.weights, 2), TOLERANCE);
        ASSERT_CLOSE(fit_squared_feature_norm(&one.numerical), pow(norms.features, 2), TOLERANCE);
        ASSERT_CLOSE(norms.weights * norms.features, ufm_complexity(&problem.spectrum, one.c), 1e-12);
        arena_free(&problem.arena);
    }
}

static void measure_collapse(const Case *one, Arena *arena, double nrc[COLLAPSE_MEASURES]) {
    const Fit *fit = &one->numerical;
    float features[ROWS * MOST_FEATURES], weight[MOST_TARGETS * MOST_FEATURES];
    for (int k = 0; k < fit->width; k++) {
        for (int row = 0; row < ROWS; row++)
            features[row * fit->width + k] = (float)fit->h[k][row];
        for (int i = 0; i < fit->n; i++)
            weight[i * fit->width + k] = (float)fit->w[i][k];
    }
    FeatureMoments moments;
    Error error;
    assert_int_equal(feature_moments_start(fit->width, arena, &moments, &error), STATUS_OK);
    feature_moments_add(&moments, features, ROWS);
    assert_int_equal(
        collapse_measure(&moments, weight, one->transform.trained_covariance, fit->n, arena, nrc, &error), 0);
}

static void a_minimiser_has_collapsed(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS / 2; seed++) {
        Problem problem;
        problem_draw((uint64_t)seed, 3, &problem);
        Preprocessing preprocessing = (Preprocessing)(seed % 3);
        double least = spectrum_trained_eigenvalue(&problem.spectrum, preprocessing, 2);
        double decay = sqrt(least) * draw_between(&problem, 0.3, 0.9), nrc[COLLAPSE_MEASURES];
        Case one = minimised(&problem, &problem.spectrum, 0, preprocessing, (UfmDecays){decay, decay},
                             MOST_FEATURES);
        measure_collapse(&one, &problem.arena, nrc);
        for (int i = 0; i < COLLAPSE_MEASURES; i++)
            assert_true(nrc[i] >= 0 && nrc[i] < 1e-9);
        arena_free(&problem.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_targets_follow_theorem_3_1),
        cmocka_unit_test(whitened_targets_follow_theorems_e2_and_e3),
        cmocka_unit_test(normalized_targets_follow_theorem_e4_and_its_extension),
        cmocka_unit_test(a_narrow_layer_fits_the_largest_directions),
        cmocka_unit_test(single_tasks_follow_corollary_d2),
        cmocka_unit_test(dependent_targets_need_no_special_case),
        cmocka_unit_test(norms_follow_remark_g7),
        cmocka_unit_test(a_minimiser_has_collapsed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
