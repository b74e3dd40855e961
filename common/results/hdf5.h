// What the reader and the writer of results.h5 share.
#ifndef UFM_RESULTS_HDF5_H
#define UFM_RESULTS_HDF5_H

#include "common/base/files.h"
#include "common/results/results.h"

#include <hdf5.h>

// An array's attribute that holds its array_digest. HDF5 checks its own structures, but not the values.
#define DIGEST_ATTRIBUTE "xxh3"

// A file access list with locking off, since many cluster file systems have no locks.
hid_t hdf5_access_list(void);

// The type of an array's items, in memory and in the file alike.
hid_t hdf5_item_type(const Array *array);

// Closes an object of any kind, or does nothing with a failed call's result. False if closing failed.
bool hdf5_close(hid_t object);

FilePath array_path(const Array *array);

#endif
