// The advice's interval on simulated sweeps in which the truth is known.
#include "answer/interval.h"

#include "common/base/macros.h"
#include "common/job/settings.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 2000, MOST_UNITS = 10, MOST_SETTINGS = 36 };

static const double RISK = 0.05, NOISE = 0.2;

// All settings of a side are equally good, which is the worst case for choosing among them.
typedef struct {
    int units, settings[2];
    int targets;        // above 1, the second side has a network for each, and joins their best
    double shared_rows; // 0 for folds
    double lasting;     // the deviation of a setting's luck with the rows, which all its units share
    bool has_outliers;
} Scenario;

typedef struct {
    unsigned short seed[3];
    double difficulty[MOST_UNITS];
    double errors[2][MOST_SETTINGS][MOST_UNITS];
    PairedSetting paired_list[2][MOST_SETTINGS];
} Simulation;

static double normal(Simulation *simulation) {
    double radius = sqrt(-2 * log(1 - erand48(simulation->seed)));
    return radius * cos(2 * M_PI * erand48(simulation->seed));
}

// Its mean is 1.
static double factor(Simulation *simulation, double deviation) {
    return exp(deviation * normal(simulation) - deviation * deviation / 2);
}

static void add_target(Simulation *simulation, const Scenario *scenario, double truth, PairedSetting *paired,
                       double *errors) {
    double level = truth * factor(simulation, scenario->lasting);
    for (int unit = 0; unit < scenario->units; unit++) {
        bool is_outlier = scenario->has_outliers && erand48(simulation->seed) < 0.05;
        double error =
            level * simulation->difficulty[unit] * factor(simulation, NOISE) * (is_outlier ? 4 : 1);
        errors[unit] += error;
        paired->sum += error;
    }
}

static Side draw_side(Simulation *simulation, const Scenario *scenario, int side, double truth) {
    int networks = side ? scenario->targets : 1, count = scenario->settings[side] * networks;
    memset(simulation->errors[side], 0, sizeof simulation->errors[side]);
    for (int i = 0; i < count; i++) {
        PairedSetting *paired = &simulation->paired_list[side][i];
        *paired = (PairedSetting){networks > 1 ? i % networks : ALL_TARGETS, simulation->errors[side][i], 0};
        for (int target = 0; target < scenario->targets / networks; target++)
            add_target(simulation, scenario, truth, paired, simulation->errors[side][i]);
    }
    return (Side){simulation->paired_list[side], count, scenario->targets};
}

// The share of trials whose interval leaves out 1.
static double claims(const Scenario *scenario, double true_ratio) {
    Simulation simulation = {.seed = {1, 2, 3}};
    int count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int unit = 0; unit < scenario->units; unit++)
            simulation.difficulty[unit] = scenario->shared_rows > 0 ? 1 : factor(&simulation, 0.5);
        Side a = draw_side(&simulation, scenario, 0, true_ratio), b = draw_side(&simulation, scenario, 1, 1);
        Interval interval = ratio_interval(a, b, (Pairing){scenario->units, scenario->shared_rows, RISK});
        count += interval.most < 1 || interval.least > 1;
    }
    return (double)count / TRIALS;
}

// Luck that lasts over k folds is NOISE / √(k − 1); over seeds on m rows, it is √(2/m).
static const Scenario TIES[] = {
    {5, {1, 1}, .targets = 1},
    {5, {9, 9}, .targets = 1},
    {5, {1, 36}, .targets = 1},
    {3, {1, 36}, .targets = 1},
    {5, {3, 3}, .targets = 12},
    {5, {9, 9}, .targets = 1, .has_outliers = true},
    {5, {1, 36}, .targets = 1, .has_outliers = true},
    {5, {1, 1}, .targets = 1, .lasting = 0.1},
    {5, {9, 9}, .targets = 1, .lasting = 0.1},
    {5, {1, 36}, .targets = 1, .lasting = 0.1},
    {5, {3, 3}, .targets = 12, .lasting = 0.1},
    {3, {1, 1}, .targets = 1, .shared_rows = 1e6},
    {3, {1, 36}, .targets = 1, .shared_rows = 1e6},
    {10, {1, 36}, .targets = 1, .shared_rows = 1e6},
    {5, {3, 3}, .targets = 12, .shared_rows = 1e6},
    {10, {1, 1}, .targets = 1, .shared_rows = 50, .lasting = 0.2},
    {10, {1, 36}, .targets = 1, .shared_rows = 50, .lasting = 0.2},
    {10, {9, 9}, .targets = 1, .shared_rows = 50, .lasting = 0.2},
    {5, {9, 9}, .targets = 4, .shared_rows = 50, .lasting = 0.2},
    {5, {9, 9}, .targets = 4, .lasting = 0.1},
    {5, {9, 9}, .targets = 1, .shared_rows = 1e6},
};

TEST(a_tie_is_called_a_difference_no_more_often_than_the_risk) {
    double chance = 2 * sqrt(RISK * (1 - RISK) / TRIALS);
    for (int i = 0; i < COUNT_OF(TIES); i++) {
        double share = claims(&TIES[i], 1);
        print_message("tie %d: a difference claimed in %.1f%%\n", i, 100 * share);
        assert_true(share <= RISK + chance);
    }
}

static void assert_found(Scenario scenario, double true_ratio, double least_share) {
    double share = claims(&scenario, true_ratio);
    print_message("a ratio of %.2f found in %.1f%%\n", true_ratio, 100 * share);
    assert_true(share >= least_share);
}

TEST(a_real_difference_is_found) {
    assert_found((Scenario){5, {9, 9}, .targets = 1}, 0.5, 0.75);
    assert_found((Scenario){5, {9, 9}, .targets = 1, .has_outliers = true}, 0.5, 0.65);
    assert_found((Scenario){5, {9, 9}, .targets = 4}, 2, 0.9);
    assert_found((Scenario){5, {9, 9}, .targets = 1, .shared_rows = 1000}, 0.5, 0.9);
}

// From tables of Student's t and the normal distribution.
TEST(quantiles_are_the_tabulated_ones) {
    assert_float_equal(two_sided_quantile(1, 0.05), 12.706, 1e-3);
    assert_float_equal(two_sided_quantile(4, 0.05), 2.776, 1e-3);
    assert_float_equal(two_sided_quantile(9, 0.01), 3.250, 1e-3);
    assert_float_equal(two_sided_quantile(0, 0.05), 1.960, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tie_is_called_a_difference_no_more_often_than_the_risk),
        cmocka_unit_test(a_real_difference_is_found), cmocka_unit_test(quantiles_are_the_tabulated_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
