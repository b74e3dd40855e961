// The header and values of .npy files. Other inputs are left to the table's target.
#include "common/data/numpy/array.h"
#include "tests/fuzz/reading.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= strlen(NPY_MAGIC) && memcmp(data, NPY_MAGIC, strlen(NPY_MAGIC)) == 0)
        read_as_table(data, size, (TableOptions){0}, false);
    return 0;
}
