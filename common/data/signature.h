// The bytes by which a format is known.
#ifndef UFM_DATA_SIGNATURE_H
#define UFM_DATA_SIGNATURE_H

#include "common/base/buffer.h"

#include <string.h>

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1

static inline bool has_bytes(Reader file, size_t offset, const char *bytes, size_t size) {
    return offset + size <= file.size && memcmp(file.bytes + offset, bytes, size) == 0;
}

#endif
