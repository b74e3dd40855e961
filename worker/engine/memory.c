// Blocks are kept in a list, which also remembers the host array that each one mirrors.
#include "worker/engine/memory.h"

#include <stdlib.h>

struct Block {
    Block *next;
    void *data;
    const void *mirrored;
    size_t bytes;
};

Status memory_allocate(Memory *memory, size_t bytes, void **data, Error *error) {
    *data = NULL;
    if (bytes == 0)
        return STATUS_OK;
    Block *block = malloc(sizeof *block);
    if (!block)
        return NO_MEMORY(error);
    Status status = memory->backend.operations->allocate(memory->backend.context, bytes, data, error);
    if (status != STATUS_OK) {
        free(block);
        return status;
    }
    *block = (Block){.next = memory->blocks, .data = *data, .bytes = bytes};
    memory->blocks = block;
    return STATUS_OK;
}

Status memory_tensor(Memory *memory, int members, size_t elements, Tensor *tensor, Error *error) {
    tensor->stride = aligned_count(elements);
    size_t bytes;
    if (__builtin_mul_overflow(tensor_bytes(*tensor, tensor->stride), (size_t)members, &bytes))
        return NO_MEMORY(error);
    return memory_allocate(memory, bytes, &tensor->data, error);
}

Status memory_mirror(Memory *memory, const void *host, size_t bytes, const void **data, Error *error) {
    *data = host;
    if (memory->backend.operations->uses_host_memory || !host || bytes == 0)
        return STATUS_OK;
    for (const Block *block = memory->blocks; block; block = block->next)
        if (block->mirrored == host && block->bytes >= bytes) {
            *data = block->data;
            return STATUS_OK;
        }
    void *copy;
    TRY(memory_allocate(memory, bytes, &copy, error));
    memory->blocks->mirrored = host;
    memory->backend.operations->upload(memory->backend.context, copy, host, bytes);
    *data = copy;
    return STATUS_OK;
}

void memory_release(Memory *memory) {
    while (memory->blocks) {
        Block *block = memory->blocks;
        memory->blocks = block->next;
        memory->backend.operations->release(memory->backend.context, block->data);
        free(block);
    }
}
