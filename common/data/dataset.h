// A dataset once it is loaded, chosen from and split.
#ifndef UFM_DATA_DATASET_H
#define UFM_DATA_DATASET_H

#include "common/base/arena.h"
#include "common/data/schema.h"
#include "common/data/spec.h"
#include "common/network/training.h"

#include <stdint.h>

// Cells as the schema describes them: finite or NaN, and never a negative zero. Images have no input columns.
// There are no validation rows until a job holds some out.
typedef struct {
    int input_count, target_count;
    int rows[SPLIT_COUNT];
    const float *inputs[SPLIT_COUNT];   // [rows][input_count]
    const float *targets[SPLIT_COUNT];  // [rows][target_count]
    const float *weights[SPLIT_COUNT];  // [rows], with a mean of 1 over the training rows; or NULL
    const uint8_t *pixels[DATA_SPLITS]; // [rows][height][width][3], in a trainer that has mapped them
} Samples;

enum { MAX_CUTS = 1000 };

typedef struct {
    Samples samples;
    Schema schema;
    const char *left_out; // what drop_bad_rows or skip_unreadable left out, in words; or ""
    const char *reading;  // how its tables were read, in a line; or ""
    TextList remarks;     // what was done to the data, `left_out` included, and what is doubtful: a line each
    // The training rows, ascending, at which one group ends and the next begins; or an even choice of them.
    // Without groups there are none, and folds may be cut anywhere.
    const int *cuts;
    int cut_count;
    ImageList images;
} Dataset;

// Everything in the result lives in `arena`. A file that is missing or unreadable is STATUS_BAD_INPUT too.
Status dataset_load(const DatasetSpec *spec, Arena *arena, Dataset *dataset, Error *error);

// The inputs alone, of every row in the file's order, as SPLIT_TRAIN. They are cells of `schema`, in its
// order of columns, and are found by its names unless `spec->inputs` chooses others. For a model without
// names, `schema` is NULL: the chosen columns are then plain numbers, and the caller checks their count.
Status dataset_load_inputs(const DatasetSpec *spec, const Schema *schema, Arena *arena, Dataset *dataset,
                           Error *error);

#endif
