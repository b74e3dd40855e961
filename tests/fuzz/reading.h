// For the targets that fuzz data files.
#ifndef UFM_FUZZ_READING_H
#define UFM_FUZZ_READING_H

#include "common/data/dataset.h"
#include "common/data/schema_json.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static inline DatasetSpec spec_with_targets(const char *const *word) {
    DatasetSpec spec = {.targets = {word, 1},
                        .train_rows = NOT_GIVEN,
                        .test_rows = NOT_GIVEN,
                        .shuffle_seed = 1,
                        .shuffles_automatically = true,
                        .drop_bad_rows = true};
    for (int key = 0; key < DATASET_KEY_COUNT; key++)
        spec.where[key] = "key";
    return spec;
}

static inline void require_clean_cells(const float *cells, int rows, const SchemaColumn *columns, int width) {
    for (size_t i = 0; i < (size_t)rows * width; i++) {
        const SchemaColumn *column = &columns[i % width];
        REQUIRE(!isinf(cells[i]) && !(cells[i] == 0 && signbit(cells[i])));
        REQUIRE(column->kind != COLUMN_CATEGORY || !(cells[i] < 0 || cells[i] > (float)column->levels.count));
    }
}

// What loads has a schema that can be stored, and that reads the same file as new data or says why not.
static inline void load_and_check(DatasetSpec spec) {
    Arena arena = {0};
    Dataset dataset, again;
    Error error = {""};
    if (dataset_load(&spec, &arena, &dataset, &error) == STATUS_OK) {
        const Samples *samples = &dataset.samples;
        Schema schema;
        REQUIRE(samples->rows[SPLIT_TRAIN] > 0);
        REQUIRE(schema_copy(&dataset.schema, &arena, &schema, &error) == STATUS_OK);
        for (Split split = 0; split < DATA_SPLITS; split++) {
            require_clean_cells(samples->inputs[split], samples->rows[split], schema.inputs,
                                samples->input_count);
            require_clean_cells(samples->targets[split], samples->rows[split], schema.targets,
                                samples->target_count);
        }
        spec.targets = (TextList){0};
        if (dataset_load_inputs(&spec, &schema, &arena, &again, &error) == STATUS_OK)
            require_clean_cells(again.samples.inputs[SPLIT_TRAIN], again.samples.rows[SPLIT_TRAIN],
                                again.schema.inputs, again.samples.input_count);
    } else {
        REQUIRE(error.text[0]);
    }
    arena_free(&arena);
}

// Reads from the caller's bytes, since a sanitizer cannot guard the end of a mapped file.
static inline void read_as_table(const uint8_t *data, size_t size, TableOptions options, bool drop_bad_rows) {
    static const char *const last_column = "-1";
    DatasetSpec spec = spec_with_targets(&last_column);
    spec.path = "case";
    spec.bytes = &(Reader){(const char *)data, size, false};
    spec.table = options;
    spec.drop_bad_rows = drop_bad_rows;
    load_and_check(spec);
}

static inline void read_as_arrays(const uint8_t *data, size_t size, const char *inputs, const char *targets) {
    FuzzFile file = fuzz_file_open(data, size);
    DatasetSpec spec = spec_with_targets(&targets);
    spec.inputs = (TextList){&inputs, inputs != NULL};
    spec.path = file.path.text;
    load_and_check(spec);
    fuzz_file_close(&file);
}

#endif
