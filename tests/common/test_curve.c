#include "common/job/curve.h"
#include "common/network/limits.h"
#include "tests/unit.h"

static int count_by_walking(int64_t epochs) {
    int count = 1;
    for (int64_t epoch = 0; epoch < epochs; epoch = curve_epoch_from(epoch + 1))
        count++;
    return count;
}

TEST(the_count_of_points_is_that_of_the_walk) {
    for (int64_t epochs = 0; epochs < 3000; epochs++)
        assert_int_equal(curve_point_count(epochs), count_by_walking(epochs));
}

TEST(the_longest_job_fits) {
    assert_int_equal(curve_point_count(MAX_EPOCHS), count_by_walking(MAX_EPOCHS));
    assert_true(curve_point_count(MAX_EPOCHS) <= MAX_CURVE_POINTS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_of_points_is_that_of_the_walk),
        cmocka_unit_test(the_longest_job_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
