// Reads whatever arrays and attributes the known groups hold, so that a file with further columns opens too.
#include "common/results/file.h"

#include "common/base/macros.h"
#include "common/network/limits.h"
#include "common/results/hdf5.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TEXT_SIZE = 1 << 26, MAX_GROUP_DEPTH = 2 };

typedef struct {
    Results *results;
    const char *group;
    int depth;
    Error *mismatch; // filled if an array does not have its digest
} Visit;

// False for what results.h5 never holds: other classes of type, variable-length text, more than two axes.
static bool describe(hid_t type, hid_t space, Array *array) {
    H5T_class_t kind = H5Tget_class(type);
    hsize_t shape[2] = {1, 1};
    array->rank = H5Sget_simple_extent_ndims(space);
    if (array->rank < 0 || array->rank > 2 || H5Sget_simple_extent_dims(space, shape, NULL) < 0 ||
        shape[0] > MAX_JOBS || shape[1] > MAX_TARGETS)
        return false;
    array->shape[0] = shape[0];
    array->shape[1] = shape[1];
    array->type = kind == H5T_FLOAT ? ARRAY_REAL : ARRAY_INTEGER;
    if (kind != H5T_STRING)
        return kind == H5T_FLOAT || kind == H5T_INTEGER;
    array->type = ARRAY_TEXT;
    array->item_size = H5Tget_size(type) + 1;
    return H5Tis_variable_str(type) == 0 && array->item_size < MAX_TEXT_SIZE;
}

// An array without a digest passes: an earlier version, or the user, has written it.
static herr_t check_digest(hid_t dataset, const Array *array, Error *mismatch) {
    htri_t exists = H5Aexists(dataset, DIGEST_ATTRIBUTE);
    if (exists <= 0)
        return exists;
    int64_t digest = 0;
    hid_t attribute = H5Aopen(dataset, DIGEST_ATTRIBUTE, H5P_DEFAULT), space = H5Aget_space(attribute);
    bool same = H5Sget_simple_extent_npoints(space) == 1 &&
                H5Aread(attribute, H5T_NATIVE_INT64, &digest) >= 0 && (uint64_t)digest == array_digest(array);
    hdf5_close(space);
    hdf5_close(attribute);
    if (!same)
        error_write(mismatch, " (if you have edited %s, delete its attribute " DIGEST_ATTRIBUTE ")",
                    array_path(array).text);
    return same ? 0 : -1;
}

static herr_t read_object(hid_t object, Array array, const Visit *visit) {
    Results *results = visit->results;
    bool is_attribute = array.role == ROLE_ATTRIBUTE;
    hid_t stored = is_attribute ? H5Aget_type(object) : H5Dget_type(object);
    hid_t space = is_attribute ? H5Aget_space(object) : H5Dget_space(object);
    herr_t status = stored < 0 || space < 0 ? -1 : 0;
    if (status == 0 && describe(stored, space, &array)) {
        void *data = results_add(results, array);
        hid_t type = hdf5_item_type(&array);
        if (array.type == ARRAY_TEXT) // HDF5 does not convert between ASCII and UTF-8
            H5Tset_cset(type, H5Tget_cset(stored));
        if (data)
            status = is_attribute ? H5Aread(object, type, data)
                                  : H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
        else
            status = -1;
        if (status >= 0 && !is_attribute)
            status = check_digest(object, &results->arrays[results->count - 1], visit->mismatch);
        hdf5_close(type);
    }
    hdf5_close(space);
    hdf5_close(stored);
    return status;
}

static herr_t visit_attribute(hid_t group, const char *name, const H5A_info_t *info, void *context) {
    (void)info;
    const Visit *visit = context;
    hid_t attribute = H5Aopen(group, name, H5P_DEFAULT);
    herr_t status =
        read_object(attribute, (Array){.group = visit->group, .name = name, .role = ROLE_ATTRIBUTE}, visit);
    hdf5_close(attribute);
    return status;
}

// For any but the native order HDF5 builds a table, and it aborts in freeing one that damage left unfinished.
static herr_t read_attributes(hid_t group, Visit *visit) {
    return H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, visit);
}

static herr_t read_members(hid_t group, Visit *visit);

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *info, void *context) {
    if (info->type != H5L_TYPE_HARD)
        return 0;
    const Visit *visit = context;
    Array array = {.group = visit->group, .name = name};
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    herr_t status = object < 0 ? -1 : 0;
    if (H5Iget_type(object) == H5I_DATASET) {
        status = read_object(object, array, visit);
    } else if (H5Iget_type(object) == H5I_GROUP && visit->depth < MAX_GROUP_DEPTH) {
        FilePath path = array_path(&array);
        Visit inner = {visit->results, path.text, visit->depth + 1, visit->mismatch};
        status = read_attributes(object, &inner) < 0 ? -1 : read_members(object, &inner);
    }
    hdf5_close(object);
    return status;
}

static herr_t read_members(hid_t group, Visit *visit) {
    unsigned order = 0;
    hid_t properties = H5Gget_create_plist(group);
    H5Pget_link_creation_order(properties, &order);
    hdf5_close(properties);
    return H5Literate(group, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_link,
                      visit);
}

static Status check_jobs(const Results *results, Error *error) {
    static const char *const required[] = {"id", "status", "dataset", "weight_decay", "train_mse"};
    for (int i = 0; i < COUNT_OF(required); i++)
        if (!results_find(results, "/jobs", required[i]))
            return BAD_INPUT(error, "it is damaged, or not a results file of ufmsweep: it has no /jobs/%s",
                             required[i]);
    size_t jobs = results_find(results, "/jobs", "id")->shape[0];
    for (const Array *array = results->arrays; array < results->arrays + results->count; array++) {
        bool by_job = strcmp(array->group, "/jobs") == 0 || strcmp(array->group, "/curves") == 0;
        if (by_job && array->role != ROLE_ATTRIBUTE && (array->rank == 0 || array->shape[0] != jobs))
            return BAD_INPUT(error, "it is damaged: %s does not have a row for each job",
                             array_path(array).text);
    }
    return STATUS_OK;
}

static double format_version(const Results *results) {
    const Array *version = results_find(results, "/", "format_version");
    return version && array_size(version) > 0 ? array_number(version, 0) : 0;
}

bool results_are_newer(const Results *results) {
    return format_version(results) > RESULTS_VERSION;
}

static Status read_root(hid_t root, bool attributes_only, Results *results, Error *error) {
    static const char *const damaged =
        "it is damaged; `ufmsweep run` on its folder writes it again, with no training";
    Error mismatch = {""};
    Visit visit = {results, "/", 0, &mismatch};
    if (root < 0 || read_attributes(root, &visit) < 0)
        return BAD_INPUT(error, "%s", damaged);
    if (!(format_version(results) >= 1))
        return BAD_INPUT(error, "it is not a results file of ufmsweep: it has no format_version");
    if (results_are_newer(results))
        return BAD_INPUT(error, "it has format version %g, and this ufmsweep reads up to %d; use a newer one",
                         format_version(results), RESULTS_VERSION);
    if (attributes_only)
        return STATUS_OK;
    return read_members(root, &visit) < 0 ? BAD_INPUT(error, "%s%s", damaged, mismatch.text)
                                          : check_jobs(results, error);
}

static hid_t open_file(const char *path) {
    hid_t access = hdf5_access_list(), file = H5Fopen(path, H5F_ACC_RDONLY, access);
    hdf5_close(access);
    return file;
}

Status results_read(const char *path, bool attributes_only, Results *results, Error *error) {
    if (access(path, R_OK) != 0) {
        error_write_errno(error, "cannot open %s", path);
        return STATUS_BAD_INPUT;
    }
    if (H5Fis_hdf5(path) == 0)
        return BAD_INPUT(error,
                         "%s is not an HDF5 file, or its start is damaged; give an output folder, or the "
                         "results.h5 that `ufmsweep run` writes there",
                         path);
    hid_t file = open_file(path), root = H5Gopen2(file, "/", H5P_DEFAULT);
    Status status = read_root(root, attributes_only, results, error);
    hdf5_close(root);
    hdf5_close(file);
    TRY_IN(status, error, "%s", path);
    return STATUS_OK;
}

bool results_read_statuses(const char *path, Results *results) {
    static const char *const columns[] = {"id", "status"};
    Error ignored;
    Visit visit = {results, "/jobs", 1, &ignored};
    hid_t file = open_file(path), group = H5Gopen2(file, visit.group, H5P_DEFAULT);
    for (int i = 0; i < COUNT_OF(columns) && group >= 0; i++)
        visit_link(group, columns[i], &(H5L_info_t){.type = H5L_TYPE_HARD}, &visit);
    hdf5_close(group);
    hdf5_close(file);
    return results->count == COUNT_OF(columns) &&
           results->arrays[0].shape[0] == results->arrays[1].shape[0] && results->arrays[0].shape[1] == 1 &&
           results->arrays[1].shape[1] == 1;
}

static bool holds_array(hid_t file, const Array *array) {
    char *stored = malloc(array_size(array));
    hid_t type = hdf5_item_type(array), dataset = H5Dopen2(file, array_path(array).text, H5P_DEFAULT);
    bool same = stored && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored) >= 0;
    size_t size = array_row_size(array);
    for (size_t row = 0; same && row < array->shape[0]; row++)
        same = memcmp(stored + row * size, array_row(array, row), size) == 0;
    hdf5_close(dataset);
    hdf5_close(type);
    free(stored);
    return same;
}

Status results_verify(const char *path, const Results *results, Error *error) {
    hid_t file = open_file(path);
    bool same = file >= 0;
    for (const Array *array = results->arrays; same && array < results->arrays + results->count; array++)
        same = array->role == ROLE_ATTRIBUTE
                   ? H5Aexists_by_name(file, array->group, array->name, H5P_DEFAULT) > 0
                   : holds_array(file, array);
    hdf5_close(file);
    return same ? STATUS_OK : FAIL(error, "%s does not read back as it was written", path);
}
