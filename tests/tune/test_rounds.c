#include "tests/unit.h"
#include "tune/rounds.h"

#include <math.h>

static const DatasetInfo DATASET = {.schema = {.input_names = {.count = 8},
                                               .target_names = {.count = 1},
                                               .feature_count = 8,
                                               .value_count = 8},
                                    .rows = {5000, 500}};
static const TunedTable TABLE = {&DATASET, .folds = 5, .raw_scale = 1};

// Goes on until the search ends by itself, or has passed that effort. Returns whether it ended.
static bool search(Rounds *rounds, double (*score_of)(const TunedSetting *), double effort) {
    while (rounds->effort < effort) {
        int count = rounds->count;
        Error error;
        assert_int_equal(rounds_add_next(rounds, &error), STATUS_OK);
        if (rounds->count == count)
            return true;
        for (TunedSetting *setting = rounds->settings + count; setting < rounds->settings + rounds->count;
             setting++)
            setting->score = setting->relative_error = score_of(setting);
    }
    return false;
}

static double nothing_helps(const TunedSetting *setting) {
    return 1 + 1e-5 * setting->round;
}

static double wide_and_long_runs_help(const TunedSetting *setting) {
    return (1 + fabs(log(setting->width / 128.0))) * (0.01 + 0.001 / pow(setting->epochs, 0.1));
}

TEST(a_search_ends_once_more_has_stopped_helping) {
    Rounds rounds = {.table = &TABLE};
    assert_false(search(&rounds, nothing_helps, 50));
    assert_true(search(&rounds, nothing_helps, 500));
    rounds_free(&rounds);
}

TEST(a_search_follows_the_moves_that_help) {
    Rounds rounds = {.table = &TABLE};
    assert_false(search(&rounds, wide_and_long_runs_help, 200));
    assert_int_equal(rounds.centre.width, 128);
    rounds_free(&rounds);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_search_ends_once_more_has_stopped_helping),
                                       cmocka_unit_test(a_search_follows_the_moves_that_help)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
