// A dataset as the sweep file describes it.
#ifndef UFM_DATA_SPEC_H
#define UFM_DATA_SPEC_H

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/data/images.h"
#include "common/data/table/options.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

typedef enum {
    DATASET_PATH,
    DATASET_TEST_PATH,
    DATASET_INPUTS,
    DATASET_TARGETS,
    DATASET_EXCLUDE,
    DATASET_CATEGORIES,
    DATASET_MISSING,
    DATASET_GROUP,
    DATASET_WEIGHT,
    DATASET_LOG_TARGETS,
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
    const char *path, *test_path; // ready to open; test_path may be NULL
    // As written; empty when not given. The last two may hold the word `none`.
    TextList inputs, targets, exclude, categories, missing, log_targets;
    const char *group, *weight;                  // or NULL
    int64_t train_rows, test_rows, shuffle_seed; // or NOT_GIVEN
    double test_share;                           // above 0, it stands for `test_rows`
    bool tests_automatically;    // likewise: a tenth, or a fifth if the rows are a few groups or stretches
    bool shuffles_automatically; // episodes stay whole, and so do stretches of rows that drift
    bool drop_bad_rows, skip_unreadable;
    TableOptions table;
    const Reader *bytes;        // read in place of the file at `path`; or NULL
    bool targets_only;          // no column is an input
    const char *bad_row_remedy; // what to tell of a bad row where there is no sweep file; or NULL
    // What an error about a key starts with, such as "sweep.yaml:7: datasets.mine.targets". Never NULL.
    const char *where[DATASET_KEY_COUNT];
    ImageSize image_size;          // to resize to; or zero
    const ImageDigester *digester; // without one, no pixel is read
} DatasetSpec;

// Of `shuffle_rows`: the text of the seed in "7", "auto:7" or "auto".
static inline const char *take_auto(const char *text, DatasetSpec *spec) {
    spec->shuffles_automatically =
        strcasecmp(text, "auto") == 0 || strncasecmp(text, "auto:", strlen("auto:")) == 0;
    if (!spec->shuffles_automatically)
        return text;
    return text[strlen("auto")] ? text + strlen("auto:") : "0";
}

static inline bool is_none(TextList words) {
    return words.count == 1 && strcasecmp(words.items[0], "none") == 0;
}

#endif
