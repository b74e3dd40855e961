#include "common/data/formats/hdf5_matlab.h"

#include "common/data/formats/hdf5_attribute.h"
#include "common/data/formats/matlab.h"

#include <string.h>

bool matlab_wrote(hid_t dataset) {
    return H5Aexists(dataset, "MATLAB_class") > 0;
}

bool matlab_holds_no_numbers(hid_t dataset) {
    return strcmp(hdf5_attribute_text(dataset, "MATLAB_class").text, "char") == 0 ||
           H5Aexists(dataset, "MATLAB_empty") > 0 || H5Aexists(dataset, "MATLAB_object_decode") > 0;
}

// Names that start with '#' are MATLAB's own.
static Sides sides_of(const Source *source, int array, const void *file) {
    const char *name = source->names.items[array];
    hsize_t sizes[2] = {0};
    hid_t dataset = H5Dopen2(*(const hid_t *)file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    if (name[0] != '#' && matlab_wrote(dataset) && !matlab_holds_no_numbers(dataset) &&
        H5Sget_simple_extent_ndims(space) == 2)
        H5Sget_simple_extent_dims(space, sizes, NULL);
    H5Sclose(space);
    H5Dclose(dataset);
    return (Sides){(double)sizes[1], (double)sizes[0]};
}

bool hdf5_matlab_samples_in_rows(Source *source, hid_t file) {
    return matlab_samples_in_rows(source, sides_of, &file);
}
