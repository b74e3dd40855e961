// Opens a file and hands it to the first format that recognises its content, since endings such as .dat
// and .txt say little. Formats that are well known but not read get advice on converting them.
#include "common/data/source.h"

#include "common/base/macros.h"
#include "common/network/limits.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_PIPED_BYTES ((size_t)16000000000)

// Anything may be a table, so that comes last.
static const Format *const formats[] = {&npy_format, &npz_format, &hdf5_format, &table_format};

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1
#define UNPACK(kind, tool) "compressed with " kind "; unpack it first with " tool
#define CLASSIC_NETCDF "a classic netCDF file; convert it to netCDF-4 with nccopy -k nc4 IN OUT"
#define PICKLE "a Python pickle, which is never read; save its arrays with numpy.savez"

static const struct {
    const char *bytes;
    size_t size;
    const char *advice;
} foreign_formats[] = {
    {SIGNATURE("PAR1\x15"), "a Parquet file; convert it with pandas.read_parquet(...).to_csv(...)"},
    {SIGNATURE("ARROW1\0"), "an Arrow file; convert it with pandas.read_feather(...).to_csv(...)"},
    {SIGNATURE("\xd0\xcf\x11\xe0"), "an Excel workbook; save the sheet as CSV"},
    {SIGNATURE("MATLAB 5.0 MAT"), "an older MATLAB file; save it as CSV, or with save(..., '-v7.3')"},
    {SIGNATURE("CDF\x01"), CLASSIC_NETCDF},
    {SIGNATURE("CDF\x02"), CLASSIC_NETCDF},
    {SIGNATURE("CDF\x05"), CLASSIC_NETCDF},
    {SIGNATURE("\x0e\x03\x13\x01"), "an HDF4 file; convert it with h4toh5"},
    {SIGNATURE("SQLite format 3\0"), "an SQLite database; export the table as CSV"},
    {SIGNATURE("\x1f\x8b"), UNPACK("gzip", "gunzip")},
    {SIGNATURE("BZh91AY"), UNPACK("bzip2", "bunzip2")},
    {SIGNATURE("\3757zXZ"), UNPACK("xz", "unxz")},
    {SIGNATURE("\x28\xb5\x2f\xfd"), UNPACK("Zstandard", "unzstd")},
    {SIGNATURE("\x80\x02"), PICKLE},
    {SIGNATURE("\x80\x03"), PICKLE},
    {SIGNATURE("\x80\x04"), PICKLE},
    {SIGNATURE("\x80\x05"), PICKLE},
    {SIGNATURE("version https://git-lfs"), "only a Git LFS pointer; fetch the data with git lfs pull"},
    {SIGNATURE("<!DOCTYPE"), "a web page, perhaps from a failed download; fetch the raw file"},
};

bool source_has_bytes(const Source *source, size_t offset, const char *bytes, size_t size) {
    return offset + size <= source->bytes.size && memcmp(source->bytes.bytes + offset, bytes, size) == 0;
}

static Status open_format(Source *source, Error *error) {
    if (source->bytes.size == 0)
        return FAIL(error, "the file is empty");
    for (int i = 0; i < COUNT_OF(foreign_formats); i++)
        if (source_has_bytes(source, 0, foreign_formats[i].bytes, foreign_formats[i].size))
            return FAIL(error, "this is %s", foreign_formats[i].advice);
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->recognises(source)) {
            source->format = formats[i];
            return source->format->open(source, error);
        }
    return FAIL(error, "this is not a text table, HDF5, .npy or .npz; is the file damaged? A table with zero "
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
        TRY(file_read(path, MAX_PIPED_BYTES, &source->piped, error));
        source->bytes = buffer_reader(&source->piped);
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
    buffer_free(&source->piped);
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
