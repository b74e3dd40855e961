// A dataset as the sweep file describes it, and as it is once loaded, chosen from and split.
#ifndef UFM_DATA_DATASET_H
#define UFM_DATA_DATASET_H

#include "common/base/arena.h"
#include "common/base/text.h"
#include "common/base/training.h"
#include "common/data/images.h"
#include "common/data/table/options.h"

#include <stdint.h>

typedef enum {
    DATASET_PATH,
    DATASET_TEST_PATH,
    DATASET_INPUTS,
    DATASET_TARGETS,
    DATASET_TRAIN_ROWS,
    DATASET_TEST_ROWS,
    DATASET_SHUFFLE_ROWS,
    DATASET_DROP_BAD_ROWS,
    DATASET_SKIP_UNREADABLE,
    DATASET_IMAGE_SIZE,
    DATASET_HEADER, // this and the rest are in the order of TableOption
    DATASET_SEPARATOR,
    DATASET_DECIMAL,
    DATASET_ENCODING,
    DATASET_KEY_COUNT,
} DatasetKey;

enum { NOT_GIVEN = -1 };

typedef struct {
    const char *name;
    const char *path, *test_path;                // ready to open; test_path may be NULL
    TextList inputs, targets;                    // as written; empty when not given
    int64_t train_rows, test_rows, shuffle_seed; // or NOT_GIVEN
    bool drop_bad_rows, skip_unreadable;
    TableOptions table;
    bool targets_only;          // no column is an input
    const char *bad_row_remedy; // what to tell of a bad row where there is no sweep file; or NULL
    // What an error about a key starts with, such as "sweep.yaml:7: datasets.mine.targets". Never NULL.
    const char *where[DATASET_KEY_COUNT];
    ImageSize image_size;          // to resize to; or zero
    const ImageDigester *digester; // without one, no pixel is read
} DatasetSpec;

// Every value is finite, rounded to float32, and never a negative zero. Images have no input columns.
typedef struct {
    int input_count, target_count;
    int rows[SPLIT_COUNT];
    const float *inputs[SPLIT_COUNT];   // [rows][input_count]
    const float *targets[SPLIT_COUNT];  // [rows][target_count]
    const uint8_t *pixels[SPLIT_COUNT]; // [rows][height][width][3], in a trainer that has mapped them
} Samples;

typedef struct {
    Samples samples;
    TextList input_names, target_names; // UTF-8; "actions[0]" for an array's column
    const char *left_out;               // what drop_bad_rows or skip_unreadable left out, in words; or ""
    const char *reading;                // how its tables were read, in a line; or ""
    TextList warnings;                  // where it may not mean what was read
    ImageList images;
} Dataset;

// Everything in the result lives in `arena`. A file that is missing or unreadable is STATUS_BAD_INPUT too.
Status dataset_load(const DatasetSpec *spec, Arena *arena, Dataset *dataset, Error *error);

// The inputs alone, of every row in the file's order, as SPLIT_TRAIN. `targets` only rules columns out of
// the default inputs, and may name columns that the file lacks.
Status dataset_load_inputs(const DatasetSpec *spec, Arena *arena, Dataset *dataset, Error *error);

#endif
