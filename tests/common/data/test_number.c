// The spellings of numbers in cells.
#include "common/base/macros.h"
#include "common/data/table/number.h"
#include "common/network/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static Spelling read_cell(const char *text, double *value) {
    return cell_number((Cell){text, strlen(text), false}, value);
}

static void spellings_give_their_values(void **state) {
    (void)state;
    static const struct {
        const char *text;
        Spelling spelling;
        double value;
    } cases[] = {
        {"-12", SPELLING_WHOLE, -12},
        {"+1E3", SPELLING_WHOLE, 1000},
        {"TRUE", SPELLING_WHOLE, 1},
        {"False", SPELLING_WHOLE, 0},
        {"1 234", SPELLING_WHOLE, 1234},
        {".5", SPELLING_POINT, 0.5},
        {"5.", SPELLING_POINT, 5},
        {"0.125", SPELLING_POINT, 0.125},
        {"1.250D+02", SPELLING_POINT, 125},
        {"\u22122.5e\u22121", SPELLING_POINT, -0.25},
        {"1,234.5", SPELLING_POINT, 1234.5},
        {"1,234,567", SPELLING_POINT, 1234567},
        {"1\u2019234.500", SPELLING_POINT, 1234.5},
        {"-0,125", SPELLING_COMMA, -0.125},
        {"1,5E-01", SPELLING_COMMA, 0.15},
        {"1234,125", SPELLING_COMMA, 1234.125},
        {"1.234.567,5", SPELLING_COMMA, 1234567.5},
        {"1\u202f234,125", SPELLING_COMMA, 1234.125},
        {"1.125", SPELLING_MAYBE_POINT, 1.125},
        {"+12,125", SPELLING_MAYBE_COMMA, 12.125},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        double value = -1;
        if (read_cell(cases[i].text, &value) != cases[i].spelling || value != cases[i].value)
            fail_msg("'%s' was read as %g, or with the wrong spelling", cases[i].text, value);
    }
}

static void other_texts_are_no_numbers(void **state) {
    (void)state;
    static const char *const texts[] = {"",     "-",     ".",     "1,",          "e5",        "1e",
                                        "0x10", "nan",   "inf",   "5%",          "1.2.3",     "1 2",
                                        "--1",  "1,2,3", "12:30", "1,234,567,8", "2024-01-02"};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        double value;
        if (read_cell(texts[i], &value) != SPELLING_NONE)
            fail_msg("'%s' was read as %g", texts[i], value);
    }
}

static void every_length_rounds_as_strtod_does(void **state) {
    (void)state;
    for (uint64_t i = 0; i < 40000; i++) {
        char text[64];
        double drawn = (double)(int64_t)random_bits(1, i) / (double)((uint64_t)1 << (30 + i % 34)), value;
        snprintf(text, sizeof text, "%.*f", (int)(i % 19), drawn);
        if (read_cell(text, &value) == SPELLING_NONE || value != strtod(text, NULL))
            fail_msg("'%s' was read as %.17g", text, value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_their_values),
        cmocka_unit_test(other_texts_are_no_numbers),
        cmocka_unit_test(every_length_rounds_as_strtod_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
