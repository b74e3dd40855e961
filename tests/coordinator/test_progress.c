#include "coordinator/progress.h"
#include "tests/unit.h"

#include <math.h>

static void expect_end(const Endings *endings, double share_done, double end) {
    double foreseen = share_done + (1 - share_done) * endings_share_of_rest(endings, share_done);
    assert_true(fabs(foreseen - end) < 1e-12);
}

TEST(jobs_are_expected_to_end_where_the_finished_ones_did) {
    Endings endings = {0};
    expect_end(&endings, 0.3, 1);
    endings_note(&endings, 50, 1000);
    endings_note(&endings, 30, 200);
    expect_end(&endings, 0, 0.1);
    expect_end(&endings, 0.05, 0.1);
}

TEST(a_job_that_has_outlasted_them_has_time_left_but_no_more_than_its_epochs) {
    Endings endings = {0};
    endings_note(&endings, 100, 1000);
    expect_end(&endings, 0.4, 0.5);
    expect_end(&endings, 0.9, 1);
    expect_end(&endings, 1, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_are_expected_to_end_where_the_finished_ones_did),
        cmocka_unit_test(a_job_that_has_outlasted_them_has_time_left_but_no_more_than_its_epochs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
