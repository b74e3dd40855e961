// Saved models and init files.
#include "common/model/file.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FuzzFile file = fuzz_file_open(data, size);
    Arena arena = {0};
    Model model;
    Error error;
    Status status = model_load(file.path.text, &arena, &model, &error);
    REQUIRE(status == STATUS_OK || status == STATUS_BAD_INPUT);
    for (size_t i = 0; status == STATUS_OK && i < shape_parameter_count(&model.shape); i++)
        REQUIRE(isfinite(model.weights[i]));
    arena_free(&arena);
    fuzz_file_close(&file);
    return 0;
}
