#include "common/results/results.h"

#include "common/job/hash.h"

#include <math.h>
#include <string.h>

static uint64_t place_key(const char *group, const char *name) {
    return hash_bytes(hash_bytes(0, group, strlen(group)), name, strlen(name));
}

void *results_add(Results *results, Array array) {
    Arena *arena = &results->arena;
    for (int axis = array.rank; axis < 2; axis++)
        array.shape[axis] = 1;
    if (array.type != ARRAY_TEXT)
        array.item_size = sizeof(double);
    array.group = arena_copy(arena, array.group, strlen(array.group));
    array.name = arena_copy(arena, array.name, strlen(array.name));
    array.data = arena_allocate(arena, array.is_uniform ? 1 : array.shape[0], array_row_size(&array));
    Array *arrays = arena_grow(arena, results->arrays, (size_t)results->count, sizeof array);
    if (!arrays || !array.group || !array.name || !array.data)
        return NULL;
    results->arrays = arrays;
    Error ignored;
    if (!results_find(results, array.group, array.name) &&
        map_put(&results->places, place_key(array.group, array.name), results->count, &ignored) != STATUS_OK)
        return NULL;
    arrays[results->count++] = array;
    return array.data;
}

bool results_put_row(Results *results, Array *array, size_t row, const void *items) {
    size_t size = array_row_size(array);
    if (array->is_uniform && row > 0) {
        if (memcmp(array->data, items, size) == 0)
            return true;
        if (!array_expand(array, &results->arena))
            return false;
    }
    memcpy((char *)array->data + row * size, items, size);
    return true;
}

const Array *results_find(const Results *results, const char *group, const char *name) {
    int place = map_get(&results->places, place_key(group, name));
    return place == MAP_ABSENT ? NULL : &results->arrays[place];
}

void results_free(Results *results) {
    arena_free(&results->arena);
    map_free(&results->places);
    *results = (Results){0};
}

bool array_expand(Array *array, Arena *arena) {
    if (!array->is_uniform)
        return true;
    size_t size = array_row_size(array);
    char *rows = arena_allocate(arena, array->shape[0], size);
    if (!rows)
        return false;
    for (size_t row = 0; row < array->shape[0]; row++)
        memcpy(rows + row * size, array->data, size);
    array->data = rows;
    array->is_uniform = false;
    return true;
}

uint64_t array_digest(const Array *array) {
    if (array->type != ARRAY_TEXT)
        return hash_bytes(0, array->data, array_size(array));
    uint64_t digest = 0;
    for (size_t i = 0; i < array->shape[0] * array->shape[1]; i++)
        digest = hash_bytes(digest, array_text(array, i), strlen(array_text(array, i)) + 1);
    return digest;
}

const void *array_item(const Array *array, size_t index) {
    return (const char *)array->data +
           (array->is_uniform ? index % array->shape[1] : index) * array->item_size;
}

const char *array_text(const Array *array, size_t index) {
    return array->type == ARRAY_TEXT ? array_item(array, index) : "";
}

double array_number(const Array *array, size_t index) {
    if (array->type == ARRAY_INTEGER)
        return (double)*(const int64_t *)array_item(array, index);
    return array->type == ARRAY_REAL ? *(const double *)array_item(array, index) : NAN;
}
