// The blocks of a back end's memory that one pack holds, released together. Each tensor is a block of its
// own, so that memory checkers see an overrun.
#ifndef UFM_ENGINE_MEMORY_H
#define UFM_ENGINE_MEMORY_H

#include "worker/engine/operations.h"

typedef struct Block Block;

typedef struct {
    Backend backend;
    Block *blocks;
} Memory;

// The contents are undefined. Zero bytes give NULL.
Status memory_allocate(Memory *memory, size_t bytes, void **data, Error *error);

// The caller has set the tensor's type.
Status memory_tensor(Memory *memory, int members, size_t elements, Tensor *tensor, Error *error);

// Makes a host array that outlives `memory` readable by the back end. An array is copied once at most.
Status memory_mirror(Memory *memory, const void *host, size_t bytes, const void **data, Error *error);

void memory_release(Memory *memory);

#endif
