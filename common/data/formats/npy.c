// A lone .npy file is a table without a header: its columns are named by their numbers.
#include "common/data/numpy/array.h"

typedef struct {
    NpyHeader header;
    Reader values;
} NpyFile;

static bool recognises(const Source *source) {
    return has_bytes(source->bytes, 0, NPY_MAGIC, sizeof NPY_MAGIC - 1);
}

static Status open_file(Source *source, Error *error) {
    NpyFile *npy = source->state = ARENA_NEW(&source->arena, NpyFile, 1);
    if (!npy)
        return NO_MEMORY(error);
    npy->values = source->bytes;
    TRY(npy_read_header(byte_stream_of(&npy->values), path_file_name(source->path), &npy->header, error));
    if (npy->header.shape.image.height)
        return BAD_INPUT(error, "it holds images alone; save them beside their targets, with numpy.savez");

    int count = (int)npy->header.shape.columns;
    const char **names = ARENA_NEW(&source->arena, const char *, count);
    if (!names)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        names[i] = arena_format(&source->arena, "%d", i);
        if (!names[i])
            return NO_MEMORY(error);
    }
    source->is_table = true;
    source->names = (TextList){names, count};
    source->no_header = "an .npy file has no names";
    return STATUS_OK;
}

static Status measure(Source *source, int array, ArrayShape *shape, Error *error) {
    (void)array;
    (void)error;
    *shape = ((const NpyFile *)source->state)->header.shape;
    return STATUS_OK;
}

static Status read_file(Source *source, const ReadRequest *request, Error *error) {
    const NpyFile *npy = source->state;
    Reader values = npy->values;
    return npy_read_values(byte_stream_of(&values), &npy->header, request, error);
}

const Format npy_format = {
    .recognises = recognises, .open = open_file, .measure = measure, .read = read_file};
