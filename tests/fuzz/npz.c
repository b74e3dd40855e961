// Archives of arrays, loaded as a sweep loads them: from a path, then shuffled and split.
#include "common/data/dataset.h"
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] != 'P')
        return 0;
    static const char *const targets = "act*[-1]";
    FuzzFile file = fuzz_file_open(data, size);
    DatasetSpec spec = spec_with_targets(&targets);
    spec.path = file.path.text;
    spec.shuffle_seed = 1;
    Arena arena = {0};
    Dataset dataset;
    Error error;
    if (dataset_load(&spec, &arena, &dataset, &error) == STATUS_OK) {
        const Samples *samples = &dataset.samples;
        REQUIRE(samples->rows[SPLIT_TRAIN] > 0);
        for (Split split = 0; split < DATA_SPLITS; split++) {
            require_clean_values(samples->inputs[split], (size_t)samples->rows[split] * samples->input_count);
            require_clean_values(samples->targets[split],
                                 (size_t)samples->rows[split] * samples->target_count);
        }
    }
    arena_free(&arena);
    fuzz_file_close(&file);
    return 0;
}
