// The content of results.h5, in memory: named arrays and attributes. The coordinator builds one from the
// journal and the reader from a file, so `export` and `report` need not know where theirs came from.
#ifndef UFM_RESULTS_RESULTS_H
#define UFM_RESULTS_RESULTS_H

#include "common/base/arena.h"
#include "common/base/map.h"

#include <stdbool.h>
#include <stdint.h>

enum { RESULTS_VERSION = 3 };

typedef enum { ARRAY_TEXT, ARRAY_INTEGER, ARRAY_REAL } ArrayType; // fixed-length UTF-8, int64_t, double
typedef enum { ROLE_DATA, ROLE_DIMENSION, ROLE_ATTRIBUTE } ArrayRole;

typedef struct {
    const char *group, *name; // "/jobs" and "train_mse"; the root group is "/"
    ArrayRole role;
    ArrayType type;
    size_t item_size;  // a text's includes at least one zero byte at its end
    int rank;          // 0, 1 or 2
    size_t shape[2];   // 1 beyond the rank
    int dimensions[2]; // positions in the results of each axis's ROLE_DIMENSION array; for writing only
    uint64_t digest;   // of the data; set by the writer, for ranks that have only a share of it
    void *data;
    bool is_uniform; // all rows are alike, and `data` holds only one
} Array;

// A zeroed Results is empty.
typedef struct {
    Arena arena;
    Array *arrays;
    int count;
    Map places; // by a hash of group and name
} Results;

// Copies the description and gives it zeroed data. Returns the data, or NULL when memory runs out.
void *results_add(Results *results, Array array);

// Sets the rows of a uniform array, in order from the first. It gets room for all of them once one differs.
// False when memory runs out.
bool results_put_row(Results *results, Array *array, size_t row, const void *items);

// NULL if there is none.
const Array *results_find(const Results *results, const char *group, const char *name);
void results_free(Results *results);

static inline size_t array_row_size(const Array *array) {
    return array->item_size * array->shape[1];
}

// In bytes, of all rows.
static inline size_t array_size(const Array *array) {
    return array_row_size(array) * array->shape[0];
}

static inline const void *array_row(const Array *array, size_t row) {
    return (const char *)array->data + (array->is_uniform ? 0 : row * array_row_size(array));
}

// Gives a uniform array all of its rows, in the arena. False when memory runs out.
bool array_expand(Array *array, Arena *arena);

// Of the values alone, so that it does not depend on how far texts are padded. The array must not be uniform.
uint64_t array_digest(const Array *array);

// `index` counts items in row-major order. array_number also serves integers, and is NaN for text.
const void *array_item(const Array *array, size_t index);
const char *array_text(const Array *array, size_t index);
double array_number(const Array *array, size_t index);

#endif
