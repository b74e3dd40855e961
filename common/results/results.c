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
    array.data = arena_allocate(arena, array.shape[0], array.shape[1] * array.item_size);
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

const Array *results_find(const Results *results, const char *group, const char *name) {
    int place = map_get(&results->places, place_key(group, name));
    return place == MAP_ABSENT ? NULL : &results->arrays[place];
}

void results_free(Results *results) {
    arena_free(&results->arena);
    map_free(&results->places);
    *results = (Results){0};
}

uint64_t array_digest(const Array *array) {
    if (array->type != ARRAY_TEXT)
        return hash_bytes(0, array->data, array_size(array));
    uint64_t digest = 0;
    for (size_t i = 0; i < array->shape[0] * array->shape[1]; i++)
        digest = hash_bytes(digest, array_text(array, i), strlen(array_text(array, i)) + 1);
    return digest;
}

const char *array_text(const Array *array, size_t index) {
    return array->type == ARRAY_TEXT ? (const char *)array->data + index * array->item_size : "";
}

double array_number(const Array *array, size_t index) {
    if (array->type == ARRAY_INTEGER)
        return (double)((const int64_t *)array->data)[index];
    return array->type == ARRAY_REAL ? ((const double *)array->data)[index] : NAN;
}
