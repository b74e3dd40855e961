// The small attributes of an HDF5 array.
#ifndef UFM_DATA_FORMATS_HDF5_ATTRIBUTE_H
#define UFM_DATA_FORMATS_HDF5_ATTRIBUTE_H

#include "common/base/text.h"

#include <hdf5.h>

// "" unless the attribute is one text.
ShortText hdf5_attribute_text(hid_t dataset, const char *name);

// Returns the count: 0 without the attribute, and -1 if it holds anything but up to `most` numbers.
int hdf5_attribute_numbers(hid_t dataset, const char *name, double *values, int most);

#endif
