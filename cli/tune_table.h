// The table that `tune` is given: its options as a dataset's keys, and its rows, split.
#ifndef UFM_CLI_TUNE_TABLE_H
#define UFM_CLI_TUNE_TABLE_H

#include "cli/data_options.h"

// Which columns and rows to take. Without its dashes, each name is a dataset's key.
extern const OptionList TUNE_TABLE_OPTIONS;

// The spec names the dataset after the file, and the dataset is what dataset_load gives for it. Both live in
// the arena and the arguments. The remarks are left for the caller to tell.
Status tune_table_load(const Arguments *arguments, Arena *arena, DatasetSpec *spec, Dataset *dataset,
                       Error *error);

#endif
