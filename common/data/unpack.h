// Compressed files are unpacked into memory, and then read like any other.
#ifndef UFM_DATA_UNPACK_H
#define UFM_DATA_UNPACK_H

#include "common/base/buffer.h"
#include "common/base/error.h"

#include <zip.h>

// The most that is read from a pipe, or unpacked.
#define MAX_HELD_BYTES ((size_t)16000000000)

// Unpacks a file that is compressed, or a zip archive of one file; an .npz file does not count as packed.
// `path` is for advice, as in foreign.h. Free `out` whatever this returns.
Status unpack(Reader file, const char *path, Buffer *out, bool *is_packed, Error *error);

// Whether it is both large, and far larger than any table of numbers that packs to that size.
bool unpack_is_bomb(uint64_t size, uint64_t packed_size);

// Whether a zlib stream is whole, has the right checksum, and unpacks to at most `most` bytes.
bool unpack_is_sound(Reader packed, size_t most);

// End it with zip_discard.
Status unpack_open_zip(Reader bytes, zip_t **archive, Error *error);

#endif
