// Convolutions by cuDNN's graph API, without cuDNN's types. Each pass of each convolution is planned for one
// batch size and bound to fixed arrays, so that running it allocates nothing.
#ifndef UFM_ENGINE_CUDA_CUDNN_CONVOLVER_H
#define UFM_ENGINE_CUDA_CUDNN_CONVOLVER_H

#include "worker/engine/cuda/cudnn/handle.h"
#include "worker/engine/cuda/cudnn/pass.h"

typedef struct Convolver Convolver;

// Takes the first deterministic engine that cuDNN suggests. Nothing is timed, so every run takes the same.
Status convolver_create(const Cudnn *cudnn, const ConvolutionPass *pass, Convolver **convolver,
                        size_t *workspace_bytes, Error *error);
void convolver_destroy(Convolver *convolver);

// Once, before it runs. The arrays are aligned to 16 bytes.
Status convolver_bind(Convolver *convolver, const void *const arrays[ARRAY_COUNT], void *workspace,
                      Error *error);
Status convolver_run(const Convolver *convolver, Error *error);

#endif
