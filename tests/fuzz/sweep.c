// Sweep files, read and expanded. No data file is opened.
#include "common/sweep/read.h"
#include "coordinator/plan/grid.h"
#include "tests/fuzz/fuzz.h"

enum { ENOUGH_POINTS = 1000 };

static Status check_point(void *context, const Settings *point, Error *error) {
    int *count = context;
    for (Key key = 0; key < KEY_COUNT; key++)
        REQUIRE(point->of[key] >= key_info(key)->least && point->of[key] <= key_info(key)->most);
    return ++*count < ENOUGH_POINTS ? STATUS_OK : FAIL(error, "enough");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const overrides[] = {"seed=[1, 2]", "datasets.a.test_rows=0"};
    Sweep sweep;
    Error error = {""};
    int count = 0;
    Status status = sweep_parse("s.yaml", (Reader){(const char *)data, size, false},
                                (TextList){overrides, size % 4 ? 0 : 2}, &sweep, &error);
    if (status == STATUS_OK && sweep.value_count < ENOUGH_POINTS)
        status = grid_expand(&sweep, check_point, &count, &error);
    REQUIRE(status == STATUS_OK || error.text[0]);
    sweep_free(&sweep);
    return 0;
}
