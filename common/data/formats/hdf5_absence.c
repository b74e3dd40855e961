#include "common/data/formats/hdf5_absence.h"

#include "common/data/formats/hdf5_attribute.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#if H5_VERS_MAJOR >= 2
#define READ_CHUNK H5Dread_chunk1
#else
#define READ_CHUNK H5Dread_chunk
#endif

// netCDF's default for floats of both sizes. It is written for masked values even where filling is off.
static const double NETCDF_FILL = 9.969209968386869e36;

static Status check_unpacked(hid_t dataset, Error *error) {
    double scale = 1, offset = 0;
    if (hdf5_attribute_numbers(dataset, "scale_factor", &scale, 1) < 0 ||
        hdf5_attribute_numbers(dataset, "add_offset", &offset, 1) < 0 || scale != 1 || offset != 0)
        return BAD_INPUT(error,
                         "is packed with netCDF's scale_factor or add_offset; save it as plain floats");
    return STATUS_OK;
}

// Text that is no number, such as "none", marks nothing.
static Status read_marks(Absence *absence, const char *name, Error *error) {
    int count = hdf5_attribute_numbers(absence->dataset, name, absence->marks + absence->mark_count,
                                       MOST_ABSENCE_MARKS - absence->mark_count);
    if (count < 0 && !*hdf5_attribute_text(absence->dataset, name).text)
        return BAD_INPUT(error,
                         "has a %s that is not a list of up to %d numbers; save NaN for what is missing",
                         name, MOST_ABSENCE_MARKS);
    absence->mark_count += MAX(count, 0);
    return STATUS_OK;
}

static void read_range(Absence *absence) {
    double range[2];
    if (hdf5_attribute_numbers(absence->dataset, "valid_min", range, 1) == 1)
        absence->least = range[0];
    if (hdf5_attribute_numbers(absence->dataset, "valid_max", range, 1) == 1)
        absence->most = range[0];
    if (hdf5_attribute_numbers(absence->dataset, "valid_range", range, 2) == 2) {
        absence->least = range[0];
        absence->most = range[1];
    }
}

// Zero is a value like any other, and so is every value of a byte.
static double telling_fill_value(hid_t creation, hid_t type) {
    H5D_fill_value_t kind;
    double fill = 0;
    if (H5Tget_size(type) == 1 || H5Pfill_value_defined(creation, &kind) < 0 ||
        kind != H5D_FILL_VALUE_USER_DEFINED || H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill) < 0)
        return 0;
    return fill;
}

static double unwrapped(const Absence *absence, double value) {
    return value < 0 ? value + absence->wrap : value;
}

// An attribute may be a double where the array has floats.
static void match_type(Absence *absence, hid_t type) {
    bool is_single = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
    if (H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2 &&
        strcasecmp(hdf5_attribute_text(absence->dataset, "_Unsigned").text, "true") == 0)
        absence->wrap = ldexp(1, 8 * (int)H5Tget_size(type));
    for (double *mark = absence->marks; mark < absence->marks + absence->mark_count; mark++)
        *mark = is_single ? (float)*mark : unwrapped(absence, *mark);
    absence->least = is_single ? (float)absence->least : unwrapped(absence, absence->least);
    absence->most = is_single ? (float)absence->most : unwrapped(absence, absence->most);
}

// HDF5 looks beside the file and in the working folder. With a prefix or a pattern, it cannot be told here.
static bool may_exist(const Source *source, const char *name) {
    int folder = (int)(path_file_name(source->path) - source->path);
    return getenv("HDF5_VDS_PREFIX") || strchr(name, '%') || path_exists(name) ||
           path_exists(path_format("%.*s%s", folder, source->path, name).text) ||
           path_exists(path_format("%.*s%s", folder, source->path, path_file_name(name)).text);
}

// HDF5 reads the gaps of a virtual array as its fill value, without a word.
static Status check_virtual(const Source *source, hid_t dataset, hid_t creation, Error *error) {
    size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    hid_t space = H5Dget_space(dataset);
    double unmapped = (double)H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    for (size_t i = 0; i < count; i++) {
        FilePath name = {""};
        H5Pget_virtual_filename(creation, i, name.text, sizeof name.text);
        if (!may_exist(source, name.text))
            return BAD_INPUT(error, "is virtual, and its part %s is missing; put that beside it", name.text);
        hid_t part = H5Pget_virtual_vspace(creation, i);
        hssize_t points = H5Sget_select_npoints(part);
        unmapped -= points < 0 ? INFINITY : (double)points; // it grows with its source
        H5Sclose(part);
    }
    return unmapped > 0
               ? BAD_INPUT(error, "is virtual, with gaps that read as zeros; give it NaN as fill value")
               : STATUS_OK;
}

// Without filters, the size of the storage tells whether every chunk is there.
static void learn_chunks(hid_t creation, hid_t type, Absence *absence) {
    hsize_t sizes[H5S_MAX_RANK] = {0}, full_size = H5Tget_size(type);
    int rank = H5Pget_chunk(creation, H5S_MAX_RANK, absence->chunk);
    absence->is_unfiltered = H5Pget_nfilters(creation) == 0;
    if (!absence->is_unfiltered)
        return;
    hid_t space = H5Dget_space(absence->dataset);
    H5Sget_simple_extent_dims(space, sizes, NULL);
    H5Sclose(space);
    for (int i = 0; i < rank; i++)
        full_size *= (sizes[i] + absence->chunk[i] - 1) / MAX(absence->chunk[i], 1) * absence->chunk[i];
    if (H5Dget_storage_size(absence->dataset) == full_size)
        absence->chunk[0] = 0;
}

static Status learn_storage(const Source *source, hid_t creation, hid_t type, Absence *absence,
                            Error *error) {
    double fill = telling_fill_value(creation, type);
    if (fill != 0)
        absence->marks[absence->mark_count++] = fill;
    H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_CHUNKED)
        learn_chunks(creation, type, absence);
    absence->has_storage = layout == H5D_VIRTUAL || H5Pget_external_count(creation) > 0 ||
                           H5Dget_storage_size(absence->dataset) > 0;
    return layout == H5D_VIRTUAL && fill == 0 ? check_virtual(source, absence->dataset, creation, error)
                                              : STATUS_OK;
}

Status absence_learn(const Source *source, hid_t dataset, Absence *absence, Error *error) {
    *absence = (Absence){.dataset = dataset, .least = -INFINITY, .most = INFINITY};
    TRY(check_unpacked(dataset, error));
    TRY(read_marks(absence, "_FillValue", error));
    TRY(read_marks(absence, "missing_value", error));
    absence->marks[absence->mark_count++] = NETCDF_FILL;
    read_range(absence);
    hid_t creation = H5Dget_create_plist(dataset), type = H5Dget_type(dataset);
    Status status = learn_storage(source, creation, type, absence, error);
    match_type(absence, type);
    H5Tclose(type);
    H5Pclose(creation);
    return status;
}

// HDF5 1.10 gives a size even for an unfiltered chunk that was never written, and its query by coordinates
// walks the whole index. So such a chunk is told by failing to be read.
static bool is_chunk_stored(const Absence *absence, hsize_t row, hsize_t column) {
    hsize_t size = 0, corner[H5S_MAX_RANK] = {row, column};
    if (H5Dget_chunk_storage_size(absence->dataset, corner, &size) < 0 || size == 0)
        return false;
    if (!absence->is_unfiltered)
        return true;
    void *bytes = malloc(size);
    bool stored = bytes && READ_CHUNK(absence->dataset, H5P_DEFAULT, corner, &(uint32_t){0}, bytes) >= 0;
    free(bytes);
    return stored;
}

static void blank_unstored_chunks(const Absence *absence, const hsize_t *start, const hsize_t *size,
                                  double *block) {
    hsize_t height = absence->chunk[0], width = MAX(absence->chunk[1], 1);
    hsize_t bottom = start[0] + size[0], right = start[1] + size[1];
    for (hsize_t top = start[0] / height * height; top < bottom; top += height)
        for (hsize_t left = start[1] / width * width; left < right; left += width) {
            if (is_chunk_stored(absence, top, left))
                continue;
            for (hsize_t row = MAX(top, start[0]); row < MIN(top + height, bottom); row++)
                for (hsize_t column = MAX(left, start[1]); column < MIN(left + width, right); column++)
                    block[(row - start[0]) * size[1] + column - start[1]] = NAN;
        }
}

void absence_blank(const Absence *absence, const hsize_t start[2], const hsize_t size[2], double *block) {
    for (double *cell = block; cell < block + size[0] * size[1]; cell++) {
        double value = unwrapped(absence, *cell);
        bool absent = !absence->has_storage || value < absence->least || value > absence->most;
        for (int i = 0; i < absence->mark_count; i++)
            absent |= value == absence->marks[i];
        *cell = absent ? NAN : value;
    }
    if (absence->has_storage && absence->chunk[0])
        blank_unstored_chunks(absence, start, size, block);
}

int64_t absence_first_unstored_row(const Absence *absence, int64_t rows) {
    if (!absence->has_storage)
        return rows > 0 ? 0 : -1;
    for (hsize_t row = 0; absence->chunk[0] && row < (hsize_t)rows; row += absence->chunk[0])
        if (!is_chunk_stored(absence, row, 0))
            return (int64_t)row;
    return -1;
}
