// cuDNN, without its types.
#ifndef UFM_ENGINE_CUDA_CUDNN_HANDLE_H
#define UFM_ENGINE_CUDA_CUDNN_HANDLE_H

#include "common/base/error.h"

typedef struct Cudnn Cudnn;

// Loads the library, to queue work on a cudaStream_t.
Status cudnn_open(void *stream, Cudnn **cudnn, Error *error);
void cudnn_close(Cudnn *cudnn);

#endif
