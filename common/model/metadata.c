#include "common/model/metadata.h"

#include "common/base/files.h"

#include <math.h>
#include <stdlib.h>

static const char *with_prefix(FileBuilder *builder, const char *name) {
    const char *joined = arena_format(builder->arena, "%s%s", builder->prefix, name);
    builder->failed |= !joined;
    return joined;
}

void builder_add_tensor(FileBuilder *builder, StoredTensor tensor) {
    TensorFile *file = &builder->file;
    tensor.name = with_prefix(builder, tensor.name);
    if (!builder->failed)
        file->tensors = arena_grow(builder->arena, file->tensors, (size_t)file->tensor_count, sizeof tensor);
    builder->failed |= !file->tensors;
    if (!builder->failed)
        file->tensors[file->tensor_count++] = tensor;
}

void builder_add_text(FileBuilder *builder, const char *key, const char *text) {
    TensorFile *file = &builder->file;
    MetadataEntry entry = {with_prefix(builder, key), text ? arena_format(builder->arena, "%s", text) : NULL};
    if (!builder->failed)
        file->metadata =
            arena_grow(builder->arena, file->metadata, (size_t)file->metadata_count, sizeof entry);
    builder->failed |= !file->metadata || !entry.value;
    if (!builder->failed)
        file->metadata[file->metadata_count++] = entry;
}

void builder_add_json(FileBuilder *builder, const char *key, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    builder_add_text(builder, key, text);
    free(text);
    json_decref(value);
}

Status builder_write(const FileBuilder *builder, const char *path, Error *error) {
    if (builder->failed)
        return NO_MEMORY(error);
    TRY(folder_make(path_parent(path).text, error));
    return safetensors_write(path, &builder->file, error);
}

json_t *json_of_numbers(const double *first, int count, size_t stride) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) {
        double value = *(const double *)((const char *)first + i * stride);
        json_array_append_new(array, isfinite(value) ? json_real(value) : json_null());
    }
    return array;
}

json_t *json_of_names(TextList names) {
    json_t *array = json_array();
    for (int i = 0; i < names.count; i++)
        json_array_append_new(array, json_string(names.items[i]));
    return array;
}

json_t *metadata_json(const TensorFile *file, const char *key) {
    const char *text = metadata_find(file, key);
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

bool json_to_numbers(const json_t *array, double *first, int count, size_t stride) {
    bool sound = json_is_array(array) && json_array_size(array) == (size_t)count;
    for (int i = 0; sound && i < count; i++) {
        const json_t *item = json_array_get(array, (size_t)i);
        sound = json_is_number(item) || json_is_null(item);
        if (json_is_number(item))
            *(double *)((char *)first + i * stride) = json_number_value(item);
    }
    return sound;
}

bool metadata_numbers(const TensorFile *file, const char *key, double *first, int count, size_t stride) {
    json_t *array = metadata_json(file, key);
    bool sound = json_to_numbers(array, first, count, stride);
    json_decref(array);
    return sound;
}

TextList metadata_names(const TensorFile *file, const char *key, int count, Arena *arena) {
    json_t *array = metadata_json(file, key);
    const char **names = ARENA_NEW(arena, const char *, count);
    bool sound = names;
    for (int i = 0; sound && i < count; i++) {
        const char *name = json_string_value(json_array_get(array, (size_t)i));
        names[i] = name ? arena_format(arena, "%s", name) : NULL;
        sound = names[i];
    }
    json_decref(array);
    return (TextList){names, sound ? count : 0};
}
