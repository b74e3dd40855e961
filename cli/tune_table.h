// The table that `tune` is given: its options as a dataset's keys, and its rows, split.
#ifndef UFM_CLI_TUNE_TABLE_H
#define UFM_CLI_TUNE_TABLE_H

#include "cli/data_options.h"

// The spec names the dataset after the file, and gives its test rows as a count. Both live in the arena.
Status tune_table_load(const Arguments *arguments, Arena *arena, DatasetSpec *spec, Dataset *dataset,
                       Error *error);

#endif
