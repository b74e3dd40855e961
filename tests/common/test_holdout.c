// Folds of a dataset with groups.
#include "common/base/macros.h"
#include "common/job/holdout.h"
#include "tests/unit.h"

static RowRange fold_of(const DatasetInfo *dataset, int folds, int fold) {
    Job job = {.settings = settings_defaults()};
    job.settings.of[KEY_FOLDS] = folds;
    job.settings.of[KEY_FOLD] = fold;
    return job_held_out(&job, dataset);
}

TEST(folds_start_at_the_nearest_cuts) {
    DatasetInfo dataset = {.rows = {100}, .cuts = (int[]){10, 30, 45, 70, 90}, .cut_count = 5};
    RowRange middle = fold_of(&dataset, 3, 1);
    assert_int_equal(middle.first, 30);
    assert_int_equal(middle.count, 40);
    Job job = {.settings = settings_defaults()};
    assert_int_equal(job_held_out(&job, &dataset).count, 0);
    job.settings.of[KEY_VALIDATION] = 0.15;
    assert_int_equal(job_held_out(&job, &dataset).first, 90);
}

TEST(every_fold_has_a_group_however_uneven_they_are) {
    static const int cuts[][4] = {{1, 2, 3, 4}, {96, 97, 98, 99}, {1, 2, 98, 99}};
    for (int i = 0; i < COUNT_OF(cuts); i++) {
        DatasetInfo dataset = {.rows = {100}, .cuts = cuts[i], .cut_count = 4};
        for (int folds = 2; folds <= dataset_most_folds(&dataset); folds++) {
            int end = 0;
            for (int fold = 0; fold < folds; fold++) {
                RowRange range = fold_of(&dataset, folds, fold);
                assert_int_equal(range.first, end);
                assert_true(range.count > 0);
                end += range.count;
                assert_true(end <= 4 || end >= 96);
            }
            assert_int_equal(end, 100);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_start_at_the_nearest_cuts),
        cmocka_unit_test(every_fold_has_a_group_however_uneven_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
