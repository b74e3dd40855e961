#include "common/model/safetensors.h"

#include "common/base/files.h"
#include "common/base/half.h"
#include "common/job/hash.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define METADATA_KEY "__metadata__"

// Our files start with these very bytes, and the digest that follows covers the rest. The safetensors library
// writes no spaces, so a model that the user has saved anew, with our metadata, does not count as damaged.
#define SEAL_START "{\"" METADATA_KEY "\": {\"digest\": \""

enum { DIGEST_AT = sizeof(uint64_t) + sizeof SEAL_START - 1, DIGEST_DIGITS = 16 };

enum { MAX_HEADER_SIZE = 100000000 }; // the format's own limit

static const char *const TYPE_NAMES[TENSOR_TYPE_COUNT] = {"F32", "F64", "F16", "BF16", "I64"};
static const size_t TYPE_SIZES[TENSOR_TYPE_COUNT] = {4, 8, 2, 2, 8};

size_t tensor_item_count(const StoredTensor *tensor) {
    size_t count = 1;
    for (int i = 0; i < tensor->rank; i++)
        count *= tensor->shape[i];
    return count;
}

static float item_to_float(TensorType type, const char *bytes) {
    union {
        float f32;
        double f64;
        uint16_t u16;
        uint32_t u32;
        int64_t i64;
    } item = {.i64 = 0};
    memcpy(&item, bytes, TYPE_SIZES[type]);
    switch (type) {
    case TENSOR_F64:
        return (float)item.f64;
    case TENSOR_F16:
        return half_to_float(item.u16);
    case TENSOR_I64:
        return (float)item.i64;
    case TENSOR_BF16:
        item.u32 <<= 16;
        return item.f32;
    default:
        return item.f32;
    }
}

void tensor_to_floats(const StoredTensor *tensor, float *values) {
    size_t count = tensor_item_count(tensor);
    for (size_t i = 0; i < count; i++)
        values[i] = item_to_float(tensor->type, (const char *)tensor->data + i * TYPE_SIZES[tensor->type]);
}

const StoredTensor *tensor_find(const TensorFile *file, const char *name) {
    for (int i = 0; i < file->tensor_count; i++)
        if (strcmp(file->tensors[i].name, name) == 0)
            return &file->tensors[i];
    return NULL;
}

const char *metadata_find(const TensorFile *file, const char *key) {
    for (int i = 0; i < file->metadata_count; i++)
        if (strcmp(file->metadata[i].key, key) == 0)
            return file->metadata[i].value;
    return NULL;
}

static Status parse_tensor(json_t *entry, Reader data, StoredTensor *tensor, Error *error) {
    const char *type_name;
    json_t *shape;
    json_int_t begin, end;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type_name, "shape", &shape, "data_offsets",
                    &begin, &end) != 0 ||
        !json_is_array(shape) || json_array_size(shape) > MAX_TENSOR_RANK)
        return BAD_INPUT(error, "its entry in the header is not understood");
    int type = text_find((TextList){TYPE_NAMES, TENSOR_TYPE_COUNT}, type_name);
    if (type < 0)
        return BAD_INPUT(error, "it has the type %s; save it as float32", type_name);
    tensor->type = (TensorType)type;
    tensor->rank = (int)json_array_size(shape);
    size_t size = TYPE_SIZES[type];
    for (int i = 0; i < tensor->rank; i++) {
        json_t *length = json_array_get(shape, (size_t)i);
        tensor->shape[i] = (size_t)json_integer_value(length);
        if (json_integer_value(length) < 1 || __builtin_mul_overflow(size, tensor->shape[i], &size))
            return BAD_INPUT(error, "its shape is not one of positive whole numbers");
    }
    if (begin < 0 || end < begin || (size_t)end > data.size || (size_t)(end - begin) != size)
        return BAD_INPUT(error, "its bytes do not match its shape, or the file is cut short");
    tensor->data = data.bytes + begin;
    return STATUS_OK;
}

static Status parse_metadata(json_t *metadata, Arena *arena, TensorFile *file, Error *error) {
    file->metadata = ARENA_NEW(arena, MetadataEntry, json_object_size(metadata));
    if (!file->metadata)
        return NO_MEMORY(error);
    const char *key;
    json_t *value;
    json_object_foreach(metadata, key, value) {
        if (!json_is_string(value))
            continue;
        MetadataEntry entry = {arena_format(arena, "%s", key),
                               arena_format(arena, "%s", json_string_value(value))};
        if (!entry.key || !entry.value)
            return NO_MEMORY(error);
        file->metadata[file->metadata_count++] = entry;
    }
    return STATUS_OK;
}

static Status parse_header(json_t *header, Reader data, Arena *arena, TensorFile *file, Error *error) {
    *file = (TensorFile){.tensors = ARENA_NEW(arena, StoredTensor, json_object_size(header))};
    if (!file->tensors)
        return NO_MEMORY(error);
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry) {
        if (strcmp(name, METADATA_KEY) == 0)
            continue;
        StoredTensor *tensor = &file->tensors[file->tensor_count++];
        tensor->name = arena_format(arena, "%s", name);
        if (!tensor->name)
            return NO_MEMORY(error);
        TRY_IN(parse_tensor(entry, data, tensor, error), error, "tensor '%s'", name);
    }
    return parse_metadata(json_object_get(header, METADATA_KEY), arena, file, error);
}

static ShortText seal_of(Reader file) {
    size_t rest = DIGEST_AT + DIGEST_DIGITS;
    return format_hash(hash_bytes(hash_bytes(0, file.bytes, DIGEST_AT), file.bytes + rest, file.size - rest));
}

Seal safetensors_check_seal(Reader file) {
    if (file.size < DIGEST_AT + DIGEST_DIGITS ||
        memcmp(file.bytes + sizeof(uint64_t), SEAL_START, strlen(SEAL_START)) != 0)
        return SEAL_ABSENT;
    return memcmp(file.bytes + DIGEST_AT, seal_of(file).text, DIGEST_DIGITS) == 0 ? SEAL_INTACT : SEAL_BROKEN;
}

Status safetensors_parse(Reader bytes, Arena *arena, TensorFile *file, Error *error) {
    uint64_t size = read_u64(&bytes);
    const char *text = size <= MAX_HEADER_SIZE ? read_bytes(&bytes, size) : NULL;
    json_t *header = text ? json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
    Status status =
        json_is_object(header)
            ? parse_header(header, bytes, arena, file, error)
            : BAD_INPUT(error, "it is not a safetensors file, or it is cut short; from PyTorch, write "
                               "one with safetensors.torch.save_file(model.state_dict(), path)");
    json_decref(header);
    return status;
}

// Jansson's setters accept NULL and fail, so one check at the end covers every allocation.
static char *print_header(const TensorFile *file) {
    json_t *header = json_object(), *metadata = json_object();
    int failed = 0;
    for (int i = 0; i < file->metadata_count; i++)
        failed |= json_object_set_new(metadata, file->metadata[i].key, json_string(file->metadata[i].value));
    failed |= json_object_set_new(header, METADATA_KEY, metadata);
    json_int_t begin = 0;
    for (int i = 0; i < file->tensor_count; i++) {
        const StoredTensor *tensor = &file->tensors[i];
        json_t *shape = json_array();
        for (int axis = 0; axis < tensor->rank; axis++)
            failed |= json_array_append_new(shape, json_integer((json_int_t)tensor->shape[axis]));
        json_int_t end = begin + (json_int_t)(tensor_item_count(tensor) * TYPE_SIZES[tensor->type]);
        failed |= json_object_set_new(header, tensor->name,
                                      json_pack("{s:s, s:o, s:[II]}", "dtype", TYPE_NAMES[tensor->type],
                                                "shape", shape, "data_offsets", begin, end));
        begin = end;
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

// The digest, still blank, is spliced in before the first entry of the metadata.
static void put_header(const char *json, bool sealed, Buffer *out) {
    FilePath start = path_format(SEAL_START "%0*d\",", DIGEST_DIGITS, 0);
    const char *head = sealed ? start.text : "",
               *rest = json + (sealed ? strlen("{\"" METADATA_KEY "\":{") : 0);
    size_t padded = (strlen(head) + strlen(rest) + 7) / 8 * 8; // so that the tensors are aligned
    buffer_put_u64(out, padded);
    buffer_print(out, "%s%-*s", head, (int)(padded - strlen(head)), rest);
}

Status safetensors_write(const char *path, const TensorFile *file, Error *error) {
    char *header = print_header(file);
    if (!header)
        return NO_MEMORY(error);
    Buffer out = {0};
    put_header(header, file->metadata_count > 0, &out);
    free(header);
    for (int i = 0; i < file->tensor_count; i++)
        buffer_put(&out, file->tensors[i].data,
                   tensor_item_count(&file->tensors[i]) * TYPE_SIZES[file->tensors[i].type]);
    Reader content = buffer_reader(&out);
    if (file->metadata_count > 0 && !out.failed)
        memcpy(out.bytes + DIGEST_AT, seal_of(content).text, DIGEST_DIGITS);
    Status status = file_replace(path, &content, 1, error);
    buffer_free(&out);
    return status;
}
