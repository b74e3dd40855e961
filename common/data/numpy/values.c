// Values pass through one small block, in the order in which they are stored, so that memory does not
// depend on the array's size or order.
#include "common/data/numpy/array.h"

#include "common/base/half.h"
#include "common/base/macros.h"

#include <stdlib.h>

enum { BLOCK_ITEMS = 2048, NOT_WANTED = -1 };

typedef union {
    unsigned char bytes[MAX(sizeof(long double), sizeof(uint64_t))];
    uint64_t bits;
    int8_t int8;
    int16_t int16;
    int32_t int32;
    int64_t int64;
    float single;
    double twice;
    long double extended;
} Item;

static Status read_memory(void *context, void *bytes, size_t size, Error *error) {
    Reader *reader = context;
    read_into(reader, bytes, size);
    return reader->failed ? FAIL(error, "the file is cut short") : STATUS_OK;
}

ByteStream byte_stream_of(Reader *memory) {
    return (ByteStream){read_memory, memory, memory->size};
}

static int64_t signed_value(const Item *item, size_t size) {
    if (size <= sizeof item->int16)
        return size == sizeof item->int8 ? item->int8 : item->int16;
    return size == sizeof item->int32 ? item->int32 : item->int64;
}

static double decode(const NpyHeader *header, const unsigned char *bytes) {
    size_t size = header->item_size;
    Item item = {{0}};
    if (header->kind == 'f' && !header->big_endian &&
        size == sizeof item.single) { // most arrays, so be quick
        memcpy(&item.single, bytes, sizeof item.single);
        return item.single;
    }
    if (header->kind == 'f' && !header->big_endian && size == sizeof item.twice) {
        memcpy(&item.twice, bytes, sizeof item.twice);
        return item.twice;
    }
    for (size_t i = 0; i < size; i++)
        item.bytes[i] = bytes[header->big_endian ? size - 1 - i : i];
    if (header->kind == 'b')
        return item.bits != 0;
    if (header->kind == 'u')
        return (double)item.bits;
    if (header->kind == 'i')
        return (double)signed_value(&item, size);
    if (size == 2)
        return half_to_float((uint16_t)item.bits);
    if (size == sizeof item.single)
        return item.single;
    return size == sizeof item.twice ? item.twice : (double)item.extended;
}

// `places` has, for each column, its position in the request.
static Status scatter(ByteStream stream, const NpyHeader *header, const ReadRequest *request,
                      const int *places, Error *error) {
    unsigned char block[BLOCK_ITEMS * sizeof(Item)];
    int64_t row = 0, column = 0;
    int64_t *fast = header->by_columns ? &row : &column, *slow = header->by_columns ? &column : &row;
    int64_t run = header->by_columns ? header->shape.rows : header->shape.columns;
    for (int64_t left = header->shape.rows * header->shape.columns; left > 0; left -= BLOCK_ITEMS) {
        size_t count = (size_t)MIN(left, BLOCK_ITEMS);
        TRY(stream.read(stream.context, block, count * header->item_size, error));
        for (size_t i = 0; i < count; i++) {
            if (places[column] != NOT_WANTED)
                request->values[row * request->stride + places[column]] =
                    value_of_number(decode(header, block + i * header->item_size));
            if (++*fast == run) {
                *fast = 0;
                ++*slow;
            }
        }
    }
    return STATUS_OK;
}

Status npy_read_values(ByteStream stream, const NpyHeader *header, const ReadRequest *request, Error *error) {
    Arena scratch = {0};
    int *places = ARENA_NEW(&scratch, int, header->shape.columns);
    if (!places)
        return NO_MEMORY(error);
    for (int64_t column = 0; column < header->shape.columns; column++)
        places[column] = NOT_WANTED;
    for (int i = 0; i < request->count; i++)
        places[request->columns[i]] = i;
    Status status = scatter(stream, header, request, places, error);
    arena_free(&scratch);
    return status;
}

Status npy_read_images(ByteStream stream, const NpyHeader *header, ImageSink sink, Error *error) {
    size_t size = image_bytes(header->shape.image);
    uint8_t *pixels = malloc(size);
    Status status = pixels ? STATUS_OK : NO_MEMORY(error);
    for (int64_t row = 0; row < header->shape.rows && status == STATUS_OK; row++) {
        status = stream.read(stream.context, pixels, size, error);
        if (status == STATUS_OK)
            status = sink.take(sink.self, pixels, size, error);
    }
    free(pixels);
    return status;
}
