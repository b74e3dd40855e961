#include "common/data/formats/hdf5_lzf.h"

#include <errno.h>
#include <hdf5.h>
#include <limits.h>
#include <lzf.h>

enum { FILTER_NUMBER = 32000, CHUNK_BYTES_AT = 2 };

// The chunk's size is only a first guess: early files lack it, and another filter may have changed it.
static size_t unpack_chunk(unsigned flags, size_t count, const unsigned settings[], size_t size, size_t *room,
                           void **bytes) {
    size_t wanted = count > CHUNK_BYTES_AT && settings[CHUNK_BYTES_AT] ? settings[CHUNK_BYTES_AT] : size;
    for (; (flags & H5Z_FLAG_REVERSE) && size > 0 && wanted <= UINT_MAX; wanted *= 2) {
        void *out = H5allocate_memory(wanted, true);
        unsigned unpacked = out ? lzf_decompress(*bytes, (unsigned)size, out, (unsigned)wanted) : 0;
        bool needs_room = out && errno == E2BIG;
        H5free_memory(unpacked ? *bytes : out);
        if (unpacked) {
            *bytes = out;
            *room = wanted;
        }
        if (unpacked || !needs_room)
            return unpacked;
    }
    return 0;
}

void hdf5_lzf_register(void) {
    H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                .id = FILTER_NUMBER,
                                .decoder_present = 1,
                                .name = "lzf",
                                .filter = unpack_chunk});
}
