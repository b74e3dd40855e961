// Text tables: encodings, layout, cells, numbers, words and dates.
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as_table(data, size, (TableOptions){0}, false);
    read_as_table(data, size, (TableOptions){.header = (int)(size % 6) + HEADER_FIRST_ROW, .decimal = ','},
                  true);
    return 0;
}
