#include "common/data/formats/hdf5_matlab.h"

#include "common/data/formats/hdf5_attribute.h"

#include <string.h>

typedef struct {
    double rows, columns; // as MATLAB shows them
} Sides;

bool matlab_wrote(hid_t dataset) {
    return H5Aexists(dataset, "MATLAB_class") > 0;
}

bool matlab_holds_no_numbers(hid_t dataset) {
    return strcmp(hdf5_attribute_text(dataset, "MATLAB_class").text, "char") == 0 ||
           H5Aexists(dataset, "MATLAB_empty") > 0 || H5Aexists(dataset, "MATLAB_object_decode") > 0;
}

// Zero for anything but a matrix of numbers. Names that start with '#' are MATLAB's own.
static Sides sides_of(hid_t file, const char *name) {
    hsize_t sizes[2] = {0};
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    if (name[0] != '#' && matlab_wrote(dataset) && !matlab_holds_no_numbers(dataset) &&
        H5Sget_simple_extent_ndims(space) == 2)
        H5Sget_simple_extent_dims(space, sizes, NULL);
    H5Sclose(space);
    H5Dclose(dataset);
    return (Sides){(double)sizes[1], (double)sizes[0]};
}

bool matlab_find_samples(hid_t file, TextList arrays, bool *in_rows) {
    Sides largest = {0};
    for (int i = 0; i < arrays.count; i++) {
        Sides sides = sides_of(file, arrays.items[i]);
        if (sides.rows * sides.columns > largest.rows * largest.columns)
            largest = sides;
    }
    int votes = 0; // for rows
    for (int i = 0; i < arrays.count && largest.rows > 0; i++) {
        Sides sides = sides_of(file, arrays.items[i]);
        votes += (sides.rows > 1 && sides.rows == largest.rows) - (sides.columns == largest.columns);
    }
    *in_rows = largest.rows >= largest.columns || votes > 0;
    return largest.rows > 0;
}
