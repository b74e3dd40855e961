// The ways in which HDF5, and netCDF on top of it, say that a value is missing or was never stored.
#ifndef UFM_DATA_FORMATS_HDF5_ABSENCE_H
#define UFM_DATA_FORMATS_HDF5_ABSENCE_H

#include "common/data/source.h"

#include <hdf5.h>

enum { MOST_ABSENCE_MARKS = 32 };

typedef struct {
    hid_t dataset;
    double marks[MOST_ABSENCE_MARKS + 2]; // the attributes' and two fill values
    int mark_count;
    double least, most; // of valid values
    double wrap;        // added to negative values, where netCDF keeps unsigned ones in a signed type
    bool has_storage;
    hsize_t chunk[H5S_MAX_RANK]; // zero unless it is stored in chunks, of which some may be missing
    bool is_unfiltered;
} Absence;

// Refuses an array whose stored numbers are not its values, or whose gaps cannot be told from zeros.
Status absence_learn(const Source *source, hid_t dataset, Absence *absence, Error *error);

// Puts NaN for what is absent from a block as it was read. A vector's block has one column.
void absence_blank(const Absence *absence, const hsize_t start[2], const hsize_t size[2], double *block);

// The first of `rows` rows whose start was never stored, or -1.
int64_t absence_first_unstored_row(const Absence *absence, int64_t rows);

#endif
