// The metadata of a safetensors file is text, so each array in it is JSON.
#ifndef UFM_MODEL_METADATA_H
#define UFM_MODEL_METADATA_H

#include "common/base/text.h"
#include "common/model/safetensors.h"

#include <jansson.h>

// Adds to a file, and remembers if memory ran out.
typedef struct {
    TensorFile file;
    Arena *arena;
    const char *prefix; // of the names and keys that are added
    bool failed;
} FileBuilder;

void builder_add_tensor(FileBuilder *builder, StoredTensor tensor);
void builder_add_text(FileBuilder *builder, const char *key, const char *text);
void builder_add_json(FileBuilder *builder, const char *key, json_t *value); // takes the value over
Status builder_write(const FileBuilder *builder, const char *path, Error *error);

// `stride` is in bytes, so that the numbers may be a field of an array of structs. What is not finite is
// null.
json_t *json_of_numbers(const double *first, int count, size_t stride);
json_t *json_of_names(TextList names);

// NULL if the entry is missing or no JSON.
json_t *metadata_json(const TensorFile *file, const char *key);

// False unless it is an array of that length. A null leaves its number as it is.
bool json_to_numbers(const json_t *array, double *first, int count, size_t stride);
bool metadata_numbers(const TensorFile *file, const char *key, double *first, int count, size_t stride);

// Empty unless the entry has that many names.
TextList metadata_names(const TensorFile *file, const char *key, int count, Arena *arena);

#endif
