#include "common/job/settings_table.h"
#include "tests/unit.h"

enum { ROWS = 1000, LATE_ROW = 700 };

static Settings settings_of_row(int row) {
    Settings settings = {{0}};
    settings.of[KEY_EPOCHS] = 5;
    settings.of[KEY_SEED] = row;
    settings.of[KEY_COUNT - 1] = row == LATE_ROW ? 0.25 : 0.5;
    return settings;
}

TEST(rows_come_back_and_only_varying_keys_have_columns) {
    SettingsTable table = {0};
    Error error;
    for (int row = 0; row < ROWS; row++) {
        Settings settings = settings_of_row(row);
        assert_int_equal(settings_table_add(&table, &settings, &error), STATUS_OK);
    }
    assert_int_equal(table.varying, KEY_BIT(KEY_SEED) | KEY_BIT(KEY_COUNT - 1));
    for (Key key = 0; key < KEY_COUNT; key++) {
        assert_int_equal(table.columns[key] != NULL, table.varying >> key & 1);
        for (int row = 0; row < ROWS; row++) {
            assert_true(settings_table_row(&table, row).of[key] == settings_of_row(row).of[key]);
            assert_true(settings_table_value(&table, row, key) == settings_of_row(row).of[key]);
        }
    }
    settings_table_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_come_back_and_only_varying_keys_have_columns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
