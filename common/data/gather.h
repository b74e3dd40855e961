// Reads a dataset's files, one after another, into a Gathering.
#ifndef UFM_DATA_GATHER_H
#define UFM_DATA_GATHER_H

#include "common/data/gathering.h"

// Appends the file or folder that `key` (DATASET_PATH or DATASET_TEST_PATH) names.
Status gather_path(Gathering *gathering, DatasetKey key, Error *error);

// After this, no message can quote a cell.
void gathering_close_files(Gathering *gathering);
void gathering_free(Gathering *gathering);

#endif
