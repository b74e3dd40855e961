// One array in NumPy's .npy format, read from a stream, since a member of an .npz file cannot seek.
#ifndef UFM_DATA_NUMPY_ARRAY_H
#define UFM_DATA_NUMPY_ARRAY_H

#include "common/data/source.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct {
    Status (*read)(void *context, void *bytes, size_t size, Error *error); // all of them, or fails
    void *context;
    uint64_t size; // of the whole stream
} ByteStream;

ByteStream byte_stream_of(Reader *memory);

typedef struct {
    char kind; // 'b'oolean, 'i'nteger, 'u'nsigned or 'f'loating point
    size_t item_size;
    bool big_endian, by_columns;
    ArrayShape shape;
} NpyHeader;

// Leaves the stream at the first value. `name` is for errors.
Status npy_read_header(ByteStream stream, const char *name, NpyHeader *header, Error *error);

// Reads every value. No column may be asked for twice.
Status npy_read_values(ByteStream stream, const NpyHeader *header, const ReadRequest *request, Error *error);

Status npy_read_images(ByteStream stream, const NpyHeader *header, ImageSink sink, Error *error);

#endif
