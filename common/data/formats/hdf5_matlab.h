// MATLAB 7.3 files are HDF5 with each matrix stored column by column, so that it looks transposed.
#ifndef UFM_DATA_FORMATS_HDF5_MATLAB_H
#define UFM_DATA_FORMATS_HDF5_MATLAB_H

#include "common/data/source.h"

#include <hdf5.h>

bool matlab_wrote(hid_t dataset);

// Text, empty matrices and objects are stored as integers too.
bool matlab_holds_no_numbers(hid_t dataset);

// See matlab_samples_in_rows.
bool hdf5_matlab_samples_in_rows(Source *source, hid_t file);

#endif
