// For the targets that fuzz data files.
#ifndef UFM_FUZZ_READING_H
#define UFM_FUZZ_READING_H

#include "common/data/dataset.h"
#include "common/data/gather.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static inline DatasetSpec spec_with_targets(const char *const *word) {
    DatasetSpec spec = {.targets = {word, 1},
                        .train_rows = NOT_GIVEN,
                        .test_rows = NOT_GIVEN,
                        .shuffle_seed = NOT_GIVEN,
                        .drop_bad_rows = true};
    for (int key = 0; key < DATASET_KEY_COUNT; key++)
        spec.where[key] = "key";
    return spec;
}

static inline void require_clean_values(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        REQUIRE(isfinite(values[i]) && !(values[i] == 0 && signbit(values[i])));
}

// Reads from the caller's bytes, since a sanitizer cannot guard the end of a mapped file.
static inline void read_as_table(const uint8_t *data, size_t size, TableOptions options) {
    static const char *const last_column = "-1";
    DatasetSpec spec = spec_with_targets(&last_column);
    spec.table = options;
    Arena arena = {0};
    Gathering gathering = {.spec = &spec, .with_targets = true, .arena = &arena};
    Source source;
    Error error = {""};
    if (source_open_bytes("case", (Reader){(const char *)data, size, false}, spec.table, &source, &error) ==
            STATUS_OK &&
        gather_source(&gathering, DATASET_PATH, &source, &error) == STATUS_OK) {
        size_t count = (size_t)gathering.rows * (gathering.input_names.count + gathering.target_names.count);
        REQUIRE(gathering.cells.size == count * sizeof(float));
        require_clean_values((const void *)gathering.cells.bytes, count);
    } else {
        REQUIRE(error.text[0]);
    }
    source_close(&source);
    gathering_free(&gathering);
    arena_free(&arena);
}

// As a sweep loads them: from a path, then shuffled and split.
static inline void read_as_arrays(const uint8_t *data, size_t size, const char *inputs, const char *targets) {
    FuzzFile file = fuzz_file_open(data, size);
    DatasetSpec spec = spec_with_targets(&targets);
    spec.inputs = (TextList){&inputs, inputs != NULL};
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
}

#endif
