#include "tests/unit.h"
#include "worker/trainer/lent_cores.h"

enum { MOST = 8, SLICES = 3000 };

// Trains for five minutes in slices of a tenth of a second. Returns the mean speed, as a share of the best.
static double share_of_best_speed(LentCores *cores, const double speeds[MOST + 1]) {
    double sum = 0, best = 0;
    for (int threads = 1; threads <= cores->offered; threads++)
        best = speeds[threads] > best ? speeds[threads] : best;
    for (int slice = 0; slice < SLICES; slice++) {
        assert_in_range(cores->wanted, 1, cores->offered);
        sum += speeds[cores->wanted];
        lent_cores_observe(cores, (int64_t)(1000 * speeds[cores->wanted]), 0.1);
    }
    return sum / SLICES / best;
}

static void expect_best(LentCores *cores, const double speeds[MOST + 1], int threads) {
    assert_true(share_of_best_speed(cores, speeds) > 0.97);
    assert_int_equal(cores->best, threads);
}

TEST(cores_that_help_are_kept_and_the_others_given_back) {
    LentCores cores = {0};
    lent_cores_offer(&cores, 2);
    expect_best(&cores, (double[MOST + 1]){[1] = 1, [2] = 1.7}, 2);
    lent_cores_offer(&cores, 8);
    expect_best(&cores, (double[MOST + 1]){[1] = 1, [2] = 1.6, [4] = 1.2, [8] = 0.5}, 2);
    lent_cores_offer(&cores, 4);
    expect_best(&cores, (double[MOST + 1]){[1] = 1, [2] = 1.02, [4] = 0.8}, 1);
}

TEST(a_core_that_was_given_back_is_taken_again_once_it_helps) {
    LentCores cores = {0};
    lent_cores_offer(&cores, 2);
    expect_best(&cores, (double[MOST + 1]){[1] = 1, [2] = 0.8}, 1);
    lent_cores_offer(&cores, 2);
    assert_int_equal(cores.best, 1);
    expect_best(&cores, (double[MOST + 1]){[1] = 1, [2] = 1.5}, 2);
}

TEST(without_a_loan_the_threads_stay_as_they_are) {
    LentCores cores = {0};
    lent_cores_offer(&cores, 0);
    lent_cores_observe(&cores, 1000, 60);
    assert_int_equal(cores.wanted, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cores_that_help_are_kept_and_the_others_given_back),
        cmocka_unit_test(a_core_that_was_given_back_is_taken_again_once_it_helps),
        cmocka_unit_test(without_a_loan_the_threads_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
