// The settings of many jobs. A key takes memory for each row only once two rows differ in it.
#ifndef UFM_JOB_SETTINGS_TABLE_H
#define UFM_JOB_SETTINGS_TABLE_H

#include "common/job/settings.h"

// A zeroed SettingsTable is empty.
typedef struct {
    Settings first;
    KeySet varying;
    double *columns[KEY_COUNT]; // of the varying keys; NULL for the others
    int count, capacity;
} SettingsTable;

Status settings_table_add(SettingsTable *table, const Settings *settings, Error *error);
Settings settings_table_row(const SettingsTable *table, int row);
void settings_table_free(SettingsTable *table);

static inline double settings_table_value(const SettingsTable *table, int row, Key key) {
    return table->columns[key] ? table->columns[key][row] : table->first.of[key];
}

#endif
