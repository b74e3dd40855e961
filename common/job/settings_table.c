#include "common/job/settings_table.h"

#include <stdlib.h>

static Status resize_column(SettingsTable *table, Key key, int capacity, Error *error) {
    double *column = realloc(table->columns[key], sizeof(double) * (size_t)capacity);
    if (!column)
        return NO_MEMORY(error);
    table->columns[key] = column;
    return STATUS_OK;
}

static Status grow(SettingsTable *table, Error *error) {
    int capacity = 2 * table->capacity + 64;
    for (Key key = 0; key < KEY_COUNT; key++)
        if (table->columns[key])
            TRY(resize_column(table, key, capacity, error));
    table->capacity = capacity;
    return STATUS_OK;
}

static Status start_column(SettingsTable *table, Key key, Error *error) {
    TRY(resize_column(table, key, table->capacity, error));
    for (int row = 0; row < table->count; row++)
        table->columns[key][row] = table->first.of[key];
    table->varying |= KEY_BIT(key);
    return STATUS_OK;
}

Status settings_table_add(SettingsTable *table, const Settings *settings, Error *error) {
    if (table->count == 0)
        table->first = *settings;
    if (table->count == table->capacity)
        TRY(grow(table, error));
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (!table->columns[key] && settings->of[key] != table->first.of[key])
            TRY(start_column(table, key, error));
        if (table->columns[key])
            table->columns[key][table->count] = settings->of[key];
    }
    table->count++;
    return STATUS_OK;
}

Settings settings_table_row(const SettingsTable *table, int row) {
    Settings settings = table->first;
    for (KeySet keys = table->varying; keys; keys &= keys - 1) {
        int key = __builtin_ctzll(keys);
        settings.of[key] = table->columns[key][row];
    }
    return settings;
}

void settings_table_free(SettingsTable *table) {
    for (Key key = 0; key < KEY_COUNT; key++)
        free(table->columns[key]);
    *table = (SettingsTable){0};
}
