// Archives of arrays.
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && data[0] == 'P')
        read_as_arrays(data, size, NULL, "act*[-1]");
    return 0;
}
