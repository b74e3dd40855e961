// The CPU's operations for the periodic embedding; operations.h says what they mean.
#ifndef UFM_ENGINE_CPU_EMBEDDING_H
#define UFM_ENGINE_CPU_EMBEDDING_H

#include "worker/engine/operations.h"

void cpu_embed(void *context, const DevicePack *pack, const EmbeddingPass *pass);
void cpu_embedding_gradient(void *context, const DevicePack *pack, const EmbeddingPass *pass);

#endif
