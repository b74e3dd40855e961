// Arrays that hold one row for all.
#include "common/results/results.h"
#include "tests/unit.h"

#include <math.h>

enum { ROWS = 5, WIDTH = 2 };

static Array *add_uniform(Results *results, ArrayType type, size_t item_size) {
    Array array = {"/jobs", "a", ROLE_DATA, type, item_size, 2, {ROWS, WIDTH}, .is_uniform = true};
    assert_non_null(results_add(results, array));
    return results->arrays;
}

TEST(equal_rows_are_held_once_even_with_nan) {
    Results results = {0};
    Array *array = add_uniform(&results, ARRAY_REAL, 0);
    const double items[WIDTH] = {NAN, 3};
    for (size_t row = 0; row < ROWS; row++)
        assert_true(results_put_row(&results, array, row, items));
    assert_true(array->is_uniform);
    assert_true(isnan(array_number(array, ROWS * WIDTH - 2)));
    assert_true(array_number(array, ROWS * WIDTH - 1) == 3);
    Array whole = *array;
    assert_true(array_expand(&whole, &results.arena));
    assert_false(whole.is_uniform);
    for (size_t row = 0; row < ROWS; row++) {
        assert_memory_equal(array_row(array, row), items, sizeof items);
        assert_memory_equal((double *)whole.data + row * WIDTH, items, sizeof items);
    }
    results_free(&results);
}

TEST(one_other_row_leaves_the_rest_as_they_were) {
    static const char usual[WIDTH][4] = {"a", "bc"}, other[WIDTH][4] = {"a", "bcd"};
    for (size_t odd = 0; odd < ROWS; odd++) {
        Results results = {0};
        Array *array = add_uniform(&results, ARRAY_TEXT, sizeof usual[0]);
        for (size_t row = 0; row < ROWS; row++)
            assert_true(results_put_row(&results, array, row, row == odd ? other : usual));
        for (size_t row = 0; row < ROWS; row++) {
            assert_string_equal(array_text(array, row * WIDTH), "a");
            assert_string_equal(array_text(array, row * WIDTH + 1), row == odd ? "bcd" : "bc");
        }
        results_free(&results);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_rows_are_held_once_even_with_nan),
        cmocka_unit_test(one_other_row_leaves_the_rest_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
