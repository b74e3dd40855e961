// What the commands that take a data file have in common.
#ifndef UFM_CLI_DATA_OPTIONS_H
#define UFM_CLI_DATA_OPTIONS_H

#include "cli/options.h"
#include "common/data/dataset.h"

// First those of TableOption, in its order. Without its dashes, each name is a dataset's key.
extern const OptionList TABLE_OPTIONS;

Status table_options_read(const Arguments *arguments, TableOptions *options, Error *error);

// All rows of `path`, in their order, read as the options say. No columns are chosen yet. The spec
// lasts as long as the arguments.
Status data_spec_read(const Arguments *arguments, const char *path, DatasetSpec *spec, Error *error);

// Tells the user the dataset's remarks.
void tell_of_data(const Dataset *dataset);

#endif
