// Writes the dataset of a sweep file, so that reading it gives the same spec.
#ifndef UFM_SWEEP_WRITE_H
#define UFM_SWEEP_WRITE_H

#include "common/base/buffer.h"
#include "common/data/spec.h"

// Appends the section `datasets`, with absolute paths. Keys that only images have are left out.
Status sweep_write_dataset(const DatasetSpec *spec, Buffer *out, Error *error);

#endif
