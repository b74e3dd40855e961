// MATLAB's files of versions 5 to 7.
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > 0 && data[0] == 'M')
        read_as_arrays(data, size, "X", "y");
    return 0;
}
