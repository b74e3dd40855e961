// Opens a file and hands it to the first format that recognises its content, since endings such as .dat
// and .txt say little.
#include "common/data/source.h"

#include "common/base/macros.h"
#include "common/data/foreign.h"
#include "common/data/unpack.h"
#include "common/network/limits.h"

#include <string.h>
#include <sys/stat.h>

// Anything may be a table, so that comes last.
static const Format *const formats[] = {&npy_format, &npz_format, &matlab5_format, &hdf5_format,
                                        &table_format};

static Status unpack_source(Source *source, Error *error) {
    Buffer out = {0};
    bool is_packed;
    Status status = unpack(source->bytes, source_plain_path(source), &out, &is_packed, error);
    if (status != STATUS_OK || !is_packed) {
        buffer_free(&out);
        return status;
    }
    file_unmap(&source->mapping);
    buffer_free(&source->held);
    source->held = out;
    source->bytes = buffer_reader(&out);
    return STATUS_OK;
}

static Status open_format(Source *source, Error *error) {
    TRY(unpack_source(source, error));
    if (source->bytes.size == 0)
        return FAIL(error, "the file is empty");
    TRY(foreign_refuse(source->bytes, source_plain_path(source), error));
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->recognises(source)) {
            source->format = formats[i];
            return source->format->open(source, error);
        }
    return FAIL(
        error, "this is not a text table, HDF5, MATLAB, .npy or .npz; is the file damaged? A table with zero "
               "bytes in it needs its `encoding`");
}

Status source_open_bytes(const char *path, Reader bytes, TableOptions options, Source *source, Error *error) {
    *source = (Source){.path = path, .bytes = bytes, .options = options};
    TRY_IN(open_format(source, error), error, "%s", path);
    return STATUS_OK;
}

Status source_open(const char *path, TableOptions options, Source *source, Error *error) {
    *source = (Source){.path = path, .options = options};
    struct stat status;
    if (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        TRY(file_read(path, MAX_HELD_BYTES, &source->held, error));
        source->bytes = buffer_reader(&source->held);
    } else {
        TRY(file_map(path, &source->mapping, error));
        source->bytes = mapping_reader(&source->mapping);
    }
    TRY_IN(open_format(source, error), error, "%s", path);
    return STATUS_OK;
}

void source_close(Source *source) {
    if (source->format && source->format->close)
        source->format->close(source);
    arena_free(&source->arena);
    file_unmap(&source->mapping);
    buffer_free(&source->held);
    buffer_free(&source->reading);
    buffer_free(&source->warnings);
}

static Status check_limits(const char *name, ArrayShape shape, Error *error) {
    if (shape.rows <= MAX_ROWS && shape.columns <= MAX_COLUMNS && shape.rows * shape.columns <= MAX_VALUES)
        return STATUS_OK;
    return BAD_INPUT(error, "'%s' has %s and %s; the limits are %s, %s and %s", name,
                     format_count((double)shape.rows, "row").text,
                     format_count((double)shape.columns, "column").text, format_count(MAX_ROWS, "row").text,
                     format_count(MAX_COLUMNS, "column").text, format_count(MAX_VALUES, "value").text);
}

static Status shape_of_images(const char *name, const uint64_t *sizes, bool holds_bytes, ArrayShape *shape,
                              Error *error) {
    if (sizes[3] != IMAGE_CHANNELS)
        return BAD_INPUT(error, "'%s' has 4 dimensions, but images are N x H x W x 3; %s", name,
                         sizes[1] == IMAGE_CHANNELS ? "move the channels last, with transpose(0, 2, 3, 1)"
                                                    : "save them as RGB");
    if (!holds_bytes)
        return BAD_INPUT(error,
                         "the images of '%s' are not uint8; save them as whole numbers from 0 to 255, with "
                         "astype('uint8')",
                         name);
    if (MIN(sizes[1], sizes[2]) == 0 || MAX(sizes[1], sizes[2]) > MAX_IMAGE_SIDE)
        return BAD_INPUT(error, "the images of '%s' are %.0f x %.0f, and a side has from 1 to %d pixels",
                         name, (double)sizes[1], (double)sizes[2], MAX_IMAGE_SIDE);
    *shape = (ArrayShape){(int64_t)MIN(sizes[0], INT64_MAX), 1, true, {(int)sizes[1], (int)sizes[2]}};
    return check_limits(name, *shape, error);
}

Status source_shape_of(const char *name, int rank, const uint64_t *sizes, bool holds_bytes, ArrayShape *shape,
                       Error *error) {
    if (rank == IMAGE_RANK)
        return shape_of_images(name, sizes, holds_bytes, shape, error);
    if (rank != 1 && rank != 2)
        return BAD_INPUT(error, "'%s' has %d dimensions; reshape it to one row a sample", name, rank);
    *shape = (ArrayShape){.rows = (int64_t)MIN(sizes[0], INT64_MAX),
                          .columns = rank == 1 ? 1 : (int64_t)MIN(sizes[1], INT64_MAX),
                          .is_vector = rank == 1};
    if (shape->columns == 0)
        return BAD_INPUT(error, "'%s' has no columns", name);
    return check_limits(name, *shape, error);
}

Status source_measure(Source *source, int array, ArrayShape *shape, Error *error) {
    TRY(source->format->measure(source, array, shape, error));
    return check_limits(source->is_table ? path_file_name(source->path) : source->names.items[array], *shape,
                        error);
}
