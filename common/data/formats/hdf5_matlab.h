// MATLAB 7.3 files are HDF5 with each matrix stored column by column, so that it looks transposed.
#ifndef UFM_DATA_FORMATS_HDF5_MATLAB_H
#define UFM_DATA_FORMATS_HDF5_MATLAB_H

#include "common/base/text.h"

#include <hdf5.h>

bool matlab_wrote(hid_t dataset);

// Text, empty matrices and objects are stored as integers too.
bool matlab_holds_no_numbers(hid_t dataset);

// MATLAB's users keep a sample in a row, or, as its toolbox for networks does, in a column. Rows are taken,
// unless the largest matrix is wide and no fewer matrices share its columns than its rows.
// False for a file without MATLAB's matrices.
bool matlab_find_samples(hid_t file, TextList arrays, bool *in_rows);

#endif
