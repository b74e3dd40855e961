// Lays out results.h5. Where several ranks write it, they agree after each stage on whether that worked, so
// that none goes on alone into a collective call.
#include "common/results/file.h"

#include "common/results/writer.h"

#include <errno.h>
#include <hdf5_hl.h>

static bool all_agree(const Writer *writer, bool worked) {
    return writer->team ? writer->team->all_agree(worked) : worked;
}

size_t writer_first_row(const Writer *writer, const Array *array, int rank) {
    return array->shape[0] * (size_t)rank / (size_t)writer->size;
}

// Creation order is tracked so that readers list columns as they were written.
static hid_t ordered_list(hid_t list_class) {
    hid_t list = H5Pcreate(list_class);
    H5Pset_link_creation_order(list, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_attr_creation_order(list, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    return list;
}

static bool make_group(const Writer *writer, const char *path) {
    if (!path[1])
        return true;
    if (!make_group(writer, path_parent(path).text))
        return false;
    if (H5Lexists(writer->file, path, H5P_DEFAULT) > 0)
        return true;
    hid_t links = H5Pcreate(H5P_LINK_CREATE), properties = ordered_list(H5P_GROUP_CREATE);
    H5Pset_char_encoding(links, H5T_CSET_UTF8);
    hid_t group = H5Gcreate2(writer->file, path, links, properties, H5P_DEFAULT);
    hdf5_close(links);
    hdf5_close(properties);
    return group >= 0 && hdf5_close(group);
}

static hid_t make_space(int rank, size_t rows, size_t columns) {
    hsize_t shape[] = {rows, columns};
    return rank ? H5Screate_simple(rank, shape, NULL) : H5Screate(H5S_SCALAR);
}

static bool attach(hid_t object, const Array *array) {
    hid_t type = hdf5_item_type(array), space = make_space(0, 1, 1);
    hid_t attribute = H5Acreate2(object, array->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool worked = H5Awrite(attribute, type, array->data) >= 0;
    worked &= hdf5_close(attribute);
    hdf5_close(space);
    hdf5_close(type);
    return worked;
}

static bool write_attribute(const Writer *writer, const Array *array) {
    hid_t group = H5Gopen2(writer->file, array->group, H5P_DEFAULT);
    bool worked = attach(group, array);
    hdf5_close(group);
    return worked;
}

static bool attach_digest(const Array *array, hid_t dataset) {
    uint64_t digest = array->data ? array_digest(array) : array->digest;
    return attach(dataset, &(Array){.name = DIGEST_ATTRIBUTE, .type = ARRAY_INTEGER, .data = &digest});
}

static bool name_dimensions(const Writer *writer, const Results *results, const Array *array, hid_t dataset) {
    if (array->role == ROLE_DIMENSION)
        return H5DSset_scale(dataset, array->name) >= 0;
    bool worked = true;
    for (int axis = 0; axis < array->rank; axis++) {
        hid_t scale =
            H5Dopen2(writer->file, array_path(&results->arrays[array->dimensions[axis]]).text, H5P_DEFAULT);
        worked &= H5DSattach_scale(dataset, scale, (unsigned)axis) >= 0;
        hdf5_close(scale);
    }
    return worked;
}

bool writer_write_rows(const Writer *writer, const Array *array, hid_t dataset, const void *rows) {
    hsize_t start[] = {writer_first_row(writer, array, writer->rank), 0};
    hsize_t count[] = {writer_first_row(writer, array, writer->rank + 1) - start[0], array->shape[1]};
    hid_t type = hdf5_item_type(array), in_file = H5Dget_space(dataset);
    hid_t in_memory = make_space(array->rank, count[0], count[1]);
    if (count[0] == 0) {
        H5Sselect_none(in_file);
        H5Sselect_none(in_memory);
    } else if (array->rank > 0) {
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
    }
    bool worked = H5Dwrite(dataset, type, in_memory, in_file, writer->transfer, rows) >= 0;
    hdf5_close(in_memory);
    hdf5_close(in_file);
    hdf5_close(type);
    return worked;
}

static bool write_dataset(const Writer *writer, const Results *results, const Array *array) {
    hid_t type = hdf5_item_type(array), space = make_space(array->rank, array->shape[0], array->shape[1]);
    hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(properties, false);
    hid_t dataset =
        H5Dcreate2(writer->file, array_path(array).text, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    bool worked = all_agree(writer, dataset >= 0 && attach_digest(array, dataset) &&
                                        name_dimensions(writer, results, array, dataset));
    if (worked)
        worked = writer->team ? writer->team->scatter_and_write(writer, array, dataset)
                              : writer_write_rows(writer, array, dataset, array->data);
    worked &= hdf5_close(dataset);
    hdf5_close(properties);
    hdf5_close(space);
    hdf5_close(type);
    return worked;
}

// Only one uniform array at a time has all of its rows in memory.
static bool write_array(const Writer *writer, const Results *results, Array array) {
    Arena scratch = {0};
    bool worked = make_group(writer, array.group) && array_expand(&array, &scratch);
    worked = all_agree(writer, worked);
    if (worked)
        worked = all_agree(writer, array.role == ROLE_ATTRIBUTE ? write_attribute(writer, &array)
                                                                : write_dataset(writer, results, &array));
    arena_free(&scratch);
    return worked;
}

Status writer_write_file(Writer *writer, const char *path, const Results *results, Error *error) {
    hid_t access = hdf5_access_list(), creation = ordered_list(H5P_FILE_CREATE);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); // checksummed, and every reader knows it
    writer->transfer = H5Pcreate(H5P_DATASET_XFER);
    if (writer->team)
        writer->team->choose_driver(access, writer->transfer);
    errno = 0;
    writer->file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    bool opened = all_agree(writer, writer->file >= 0), worked = opened;
    if (opened)
        errno = 0;
    for (int i = 0; i < results->count && worked; i++)
        worked = write_array(writer, results, results->arrays[i]);
    if (opened) // closing is collective, so a file that only some ranks have stays open
        worked = all_agree(writer, H5Fclose(writer->file) >= 0 && worked);
    Status status = STATUS_OK;
    if (!worked)
        status = errno && !writer->team ? FAIL_ERRNO(error, "cannot write %s", path)
                                        : FAIL(error, "HDF5 cannot write %s", path);
    hdf5_close(writer->transfer);
    hdf5_close(creation);
    hdf5_close(access);
    return status;
}

Status results_write_alone(const char *path, const Results *results, Error *error) {
    Writer writer = {.size = 1};
    return writer_write_file(&writer, path, results, error);
}
