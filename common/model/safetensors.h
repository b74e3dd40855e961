// The safetensors container: a length (u64), a JSON header of that length, and the tensors' bytes.
#ifndef UFM_MODEL_SAFETENSORS_H
#define UFM_MODEL_SAFETENSORS_H

#include "common/base/buffer.h"

enum { MAX_TENSOR_RANK = 4 };

typedef enum { TENSOR_F32, TENSOR_F64, TENSOR_F16, TENSOR_BF16, TENSOR_I64, TENSOR_TYPE_COUNT } TensorType;

typedef struct {
    const char *name;
    TensorType type;
    int rank;
    size_t shape[MAX_TENSOR_RANK];
    const void *data; // perhaps unaligned
} StoredTensor;

typedef struct {
    const char *key, *value;
} MetadataEntry;

typedef struct {
    StoredTensor *tensors;
    MetadataEntry *metadata;
    int tensor_count, metadata_count;
} TensorFile;

// The tensors' data points into `bytes`; all else lives in the arena.
Status safetensors_parse(Reader bytes, Arena *arena, TensorFile *file, Error *error);

// A file with metadata is sealed: it gets a first entry, `digest`, that covers all of its other bytes.
Status safetensors_write(const char *path, const TensorFile *file, Error *error);

typedef enum { SEAL_ABSENT, SEAL_INTACT, SEAL_BROKEN } Seal;
Seal safetensors_check_seal(Reader file);

// Each is NULL if there is none.
const StoredTensor *tensor_find(const TensorFile *file, const char *name);
const char *metadata_find(const TensorFile *file, const char *key);

size_t tensor_item_count(const StoredTensor *tensor);
void tensor_to_floats(const StoredTensor *tensor, float *values);

#endif
