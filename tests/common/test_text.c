#include "common/base/encoding.h"
#include "common/base/macros.h"
#include "common/base/text.h"
#include "tests/unit.h"

TEST(times_are_read_in_each_form) {
    const char *texts[] = {"90s", "15m", "1.5h", ".5m", "01:02:03", "100:00:00", "2-00:00:01"};
    int expected[] = {90, 900, 5400, 30, 3723, 360000, 172801};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        double seconds;
        assert_true(parse_duration(texts[i], &seconds));
        assert_true(seconds == expected[i]);
    }
}

TEST(ambiguous_times_are_refused) {
    const char *texts[] = {"", "90", "10:00", "1:60:00", "-5s", "5 s", "5ms", "1:2:3:4", "h", ".s"};
    double seconds;
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_false(parse_duration(texts[i], &seconds));
}

TEST(only_finite_decimal_numbers_are_numbers) {
    const char *texts[] = {"", "1e-5x", "0x10", "nan", "inf", "1e999", "1,5", "_1", "1 "};
    double value;
    for (int i = 0; i < COUNT_OF(texts); i++)
        assert_false(parse_number(texts[i], &value));
    assert_true(parse_number("200_000", &value) && value == 200000);
}

TEST(figures_are_written_for_people) {
    assert_string_equal(format_count(1, "job").text, "1 job");
    assert_string_equal(format_count(1234567, "job").text, "1,234,567 jobs");
    assert_string_equal(format_duration(119.7).text, "2 min 00 s");
    assert_string_equal(format_bytes(999700).text, "1 MB");
    assert_string_equal(format_exact(0.1).text, "0.1");
    assert_string_equal(format_exact(0.1 + 0.2).text, "0.30000000000000004");
}

TEST(mending_keeps_valid_characters) {
    char text[] = "caf\xc3\xa9 \xe9 \xe2\x82";
    text_mend_utf8(text);
    assert_string_equal(text, "caf\xc3\xa9 ? ??");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_in_each_form),
        cmocka_unit_test(ambiguous_times_are_refused),
        cmocka_unit_test(only_finite_decimal_numbers_are_numbers),
        cmocka_unit_test(figures_are_written_for_people),
        cmocka_unit_test(mending_keeps_valid_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
