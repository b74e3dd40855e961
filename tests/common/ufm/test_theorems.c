// The paper's inequalities on seeded random targets, and examples where its wording claims too much.
#include "common/ufm/bounds.h"
#include "common/ufm/comparison.h"
#include "common/ufm/prediction.h"
#include "tests/common/ufm/problem.h"

#include <math.h>

enum { SEEDS = 2000 };

typedef struct {
    const Spectrum *spectrum;
    double c, larger_c;
    double least, largest, total; // of the eigenvalues
} Trial;

// It returns whether the case of interest arose, so that none passes for want of such cases.
typedef bool (*Property)(Trial);

static void check_property(void **state) {
    Property property = *(Property *)*state;
    int applied = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        Problem problem;
        int n = 1 + seed % MOST_TARGETS;
        problem_draw((uint64_t)seed, n, &problem);
        const Spectrum *spectrum = &problem.spectrum;
        double c = draw_between(&problem, 3e-3, 30), larger_c = c * draw_between(&problem, 1.01, 10);
        applied += property((Trial){spectrum, c, larger_c, spectrum->eigenvalues[n - 1],
                                    spectrum->eigenvalues[0], spectrum_total_variance(spectrum)});
        arena_free(&problem.arena);
    }
    assert_true(applied >= 20);
}

static double mse(Trial t, Preprocessing preprocessing) {
    return ufm_mse(t.spectrum, preprocessing, t.c, t.spectrum->n);
}

static UfmOrder order_by_mean_variance(Trial t) {
    return t.total < t.spectrum->n ? UFM_LOWER : UFM_HIGHER;
}

static bool equation_2_and_corollary_c1(Trial t) {
    int fitted = ufm_fitted_directions(t.spectrum, t.c);
    double expected = fitted * t.c;
    for (int i = fitted; i < t.spectrum->n; i++)
        expected += t.spectrum->eigenvalues[i];
    ASSERT_CLOSE(mse(t, PREPROCESSING_NONE), expected, 1e-12);
    ASSERT_AT_MOST(expected, ufm_mse_ceiling(t.spectrum, t.c));
    if (t.c < t.least || t.c > t.largest)
        ASSERT_CLOSE(ufm_mse_ceiling(t.spectrum, t.c), expected, 1e-12);
    return true;
}

// Random targets are correlated, so the advantage is strict all the way between the extreme eigenvalues.
static bool theorem_3_2_at_equal_decays(Trial t) {
    bool between = t.least < t.c && t.c < t.largest;
    assert_int_equal(ufm_multi_task_order(t.spectrum, t.c, t.c), between ? UFM_LOWER : UFM_TIE);
    return between && ufm_fitted_directions(t.spectrum, t.c) < ufm_fitted_targets(t.spectrum, t.c);
}

static bool theorem_3_2_at_a_stronger_single_task_decay(Trial t) {
    assert_int_equal(ufm_multi_task_order(t.spectrum, t.c, t.larger_c),
                     t.c < t.largest ? UFM_LOWER : UFM_TIE);
    return t.c < t.largest;
}

static bool theorem_3_3_at_small_decays(Trial t) {
    if (t.c >= t.least)
        return false;
    assert_int_equal(ufm_preprocessing_order(t.spectrum, PREPROCESSING_WHITEN, t.c),
                     order_by_mean_variance(t));
    return true;
}

static bool theorem_3_3_at_large_decays(Trial t) {
    assert_true(t.c <= 1 || ufm_preprocessing_order(t.spectrum, PREPROCESSING_WHITEN, t.c) != UFM_LOWER);
    return t.c > 1;
}

static bool theorem_3_3_at_every_decay(Trial t) {
    double margin = ufm_whitening_margin(t.spectrum, t.c);
    ASSERT_CLOSE(t.c * margin, mse(t, PREPROCESSING_WHITEN) - mse(t, PREPROCESSING_NONE), 1e-9);
    assert_int_equal(margin < 0, ufm_preprocessing_order(t.spectrum, PREPROCESSING_WHITEN, t.c) == UFM_LOWER);
    return margin > 0 && order_by_mean_variance(t) == UFM_LOWER;
}

static bool theorems_e4_and_e5(Trial t) {
    double up_to, from;
    ufm_preprocessings_agree(t.spectrum, &up_to, &from);
    if (t.c > up_to && t.c < from)
        return false;
    ASSERT_CLOSE(mse(t, PREPROCESSING_NORMALIZE), t.c <= up_to ? t.c * t.total : t.total, 1e-12);
    ASSERT_CLOSE(mse(t, PREPROCESSING_NORMALIZE), mse(t, PREPROCESSING_WHITEN), 1e-12);
    UfmOrder order = ufm_preprocessing_order(t.spectrum, PREPROCESSING_NORMALIZE, t.c);
    assert_true(t.c < from || order != UFM_LOWER);
    assert_true(t.c >= fmin(t.least, up_to) || order == order_by_mean_variance(t));
    return true;
}

static bool a_regime_holds_up_to_its_limit_and_no_further(Trial t) {
    for (Preprocessing p = PREPROCESSING_WHITEN; p <= PREPROCESSING_NORMALIZE; p++) {
        UfmRegime regime = ufm_preprocessing_regime(t.spectrum, p);
        assert_int_equal(regime.order, order_by_mean_variance(t));
        assert_int_equal(ufm_preprocessing_order(t.spectrum, p, fmin(t.c, 0.9999 * regime.limit)),
                         regime.order);
        assert_int_not_equal(ufm_preprocessing_order(t.spectrum, p, 1.000001 * regime.limit), regime.order);
    }
    return true;
}

static bool appendix_g_favours_one_network_at_small_decays(Trial t) {
    if (t.c >= t.least)
        return false;
    BoundAssumptions assumptions = {ROWS, t.larger_c, 0.05};
    ASSERT_AT_MOST(ufm_complexity(t.spectrum, t.c), ufm_single_task_complexity(t.spectrum, t.c));
    ASSERT_AT_MOST(ufm_test_bound(t.spectrum, t.c, assumptions),
                   ufm_single_task_test_bound(t.spectrum, t.c, assumptions));
    return true;
}

// A cmocka test that has the property's name.
#define PROPERTY(name)                                                                                       \
    {                                                                                                        \
#name, check_property, NULL, NULL, &(Property) {                                                     \
            name                                                                                             \
        }                                                                                                    \
    }

static void uncorrelated_targets_tie_between_their_eigenvalues(void **state) {
    (void)state;
    Arena arena = {0};
    Spectrum spectrum = spectrum_from((const double[]){2, 0, 0, 0.5}, 2, &arena);
    assert_int_equal(ufm_multi_task_order(&spectrum, 1, 1), UFM_TIE);
    arena_free(&arena);
}

// Variances 0.9 and eigenvalues 1.7 and 0.1: whitening costs 1.8c, and raw targets c + 0.1 from c = 0.1 on.
static void whitening_can_hurt_below_mean_variance_one(void **state) {
    (void)state;
    Arena arena = {0};
    Spectrum spectrum = spectrum_from((const double[]){0.9, 0.8, 0.8, 0.9}, 2, &arena);
    ASSERT_CLOSE(ufm_preprocessing_regime(&spectrum, PREPROCESSING_WHITEN).limit, 0.125, 1e-12);
    assert_int_equal(ufm_preprocessing_order(&spectrum, PREPROCESSING_WHITEN, 0.5), UFM_HIGHER);
    arena_free(&arena);
}

static void one_network_can_be_the_more_complex_at_large_decays(void **state) {
    (void)state;
    Arena arena = {0};
    Spectrum spectrum = spectrum_from((const double[]){0.9, 0.8, 0.8, 0.9}, 2, &arena);
    assert_true(ufm_complexity(&spectrum, 1) > ufm_single_task_complexity(&spectrum, 1));
    arena_free(&arena);
}

static void mean_variance_one_is_a_tie(void **state) {
    (void)state;
    Arena arena = {0};
    Spectrum correlated = spectrum_from((const double[]){1, 0.5, 0.5, 1}, 2, &arena);
    UfmRegime whitened = ufm_preprocessing_regime(&correlated, PREPROCESSING_WHITEN);
    UfmRegime normalized = ufm_preprocessing_regime(&correlated, PREPROCESSING_NORMALIZE);
    assert_true(whitened.order == UFM_TIE && normalized.order == UFM_TIE && isinf(normalized.limit));
    ASSERT_CLOSE(whitened.limit, 0.5, 1e-12);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PROPERTY(equation_2_and_corollary_c1),
        PROPERTY(theorem_3_2_at_equal_decays),
        PROPERTY(theorem_3_2_at_a_stronger_single_task_decay),
        PROPERTY(theorem_3_3_at_small_decays),
        PROPERTY(theorem_3_3_at_large_decays),
        PROPERTY(theorem_3_3_at_every_decay),
        PROPERTY(theorems_e4_and_e5),
        PROPERTY(a_regime_holds_up_to_its_limit_and_no_further),
        PROPERTY(appendix_g_favours_one_network_at_small_decays),
        cmocka_unit_test(uncorrelated_targets_tie_between_their_eigenvalues),
        cmocka_unit_test(whitening_can_hurt_below_mean_variance_one),
        cmocka_unit_test(one_network_can_be_the_more_complex_at_large_decays),
        cmocka_unit_test(mean_variance_one_is_a_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
