// Turns `inputs` and `targets`, as the user wrote them, into columns of one source.
#ifndef UFM_DATA_COLUMNS_H
#define UFM_DATA_COLUMNS_H

#include "common/data/source.h"
#include "common/data/spec.h"

// Three parallel lists, of the inputs and then the targets. They live in the source's arena.
typedef struct {
    int input_count, count;
    int *arrays, *columns;
    const char **names;
    int64_t rows; // of every chosen array
    // If the input is an array of images, its size is not zero, and the lists have only the targets.
    ImageSize image_size;
    int image_array;
} Choice;

// Without `with_targets`, the targets are only kept out of the default inputs. An error starts with the
// key's `where` and the path.
Status columns_choose(const DatasetSpec *spec, bool with_targets, Source *source, Choice *choice,
                      Error *error);

#endif
