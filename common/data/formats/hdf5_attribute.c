#include "common/data/formats/hdf5_attribute.h"

static hssize_t count_items(hid_t attribute) {
    hid_t space = H5Aget_space(attribute);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    return count;
}

ShortText hdf5_attribute_text(hid_t dataset, const char *name) {
    ShortText result = {""};
    if (H5Aexists(dataset, name) <= 0)
        return result;
    hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    bool is_text = H5Tget_class(type) == H5T_STRING && count_items(attribute) == 1;
    char *text = NULL;
    if (is_text && H5Tis_variable_str(type) > 0) {
        if (H5Aread(attribute, type, (void *)&text) >= 0 && text)
            snprintf(result.text, sizeof result.text, "%s", text);
        H5free_memory(text);
    } else if (is_text && H5Tget_size(type) < sizeof result.text) {
        H5Aread(attribute, type, result.text);
    }
    H5Tclose(type);
    H5Aclose(attribute);
    return result;
}

int hdf5_attribute_numbers(hid_t dataset, const char *name, double *values, int most) {
    if (H5Aexists(dataset, name) <= 0)
        return 0;
    hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    hssize_t count = count_items(attribute);
    bool read =
        count == 0 || (count > 0 && count <= most && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0);
    H5Aclose(attribute);
    if (read)
        return (int)count;
    return most > 0 && parse_number(hdf5_attribute_text(dataset, name).text, values) ? 1 : -1;
}
