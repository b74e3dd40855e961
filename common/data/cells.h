// From gathered values to the float32 cells that a schema describes. Training and prediction both come this
// way.
#ifndef UFM_DATA_CELLS_H
#define UFM_DATA_CELLS_H

#include "common/data/dataset.h"
#include "common/data/gathering.h"

// The cells of the listed gathered columns, [row_count][column_count], in the gathering's arena. Without
// `rows`, they are those of the first rows.
Status make_cells(Gathering *gathering, const int *rows, int row_count, const int *columns, int column_count,
                  const float **cells, Error *error);

// Gives the dataset its images, and all that was said about it.
Status finish_dataset(Gathering *gathering, Dataset *dataset, Error *error);

#endif
