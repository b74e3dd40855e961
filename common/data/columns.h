// Turns `inputs`, `targets` and the other keys that name columns, as the user wrote them, into columns of one
// source.
#ifndef UFM_DATA_COLUMNS_H
#define UFM_DATA_COLUMNS_H

#include "common/data/schema.h"
#include "common/data/source.h"
#include "common/data/spec.h"

enum { NO_COLUMN = -1 };

// Parallel lists of the inputs, the targets, and then any weight and group. They live in the source's arena.
typedef struct {
    int input_count, target_count, count;
    int weight_column, group_column; // or NO_COLUMN
    int *arrays, *columns;
    const char **names;
    SchemaColumn *schemas; // as far as the keys and the source tell
    int64_t rows;          // of every chosen array
    // If the input is an array of images, its size is not zero, and the lists have no inputs.
    ImageSize image_size;
    int image_array;
} Choice;

// Without `with_targets`, the targets are only kept out of the default inputs. `group: episode` chooses no
// column unless there is one of that name. An error starts with the key's `where` and the path.
Status columns_choose(const DatasetSpec *spec, bool with_targets, Source *source, Choice *choice,
                      Error *error);

#endif
