// One pass of a convolution, as cuDNN is told of it. None of this needs a device.
#ifndef UFM_ENGINE_CUDA_CUDNN_GRAPH_H
#define UFM_ENGINE_CUDA_CUDNN_GRAPH_H

#include "worker/engine/cuda/cudnn/library.h"
#include "worker/engine/cuda/cudnn/pass.h"

typedef struct {
    cudnnBackendDescriptor_t tensors[ARRAY_COUNT], convolution, operation, graph;
    cudnnBackendDescriptor_t addresses; // after graph_bind
} Graph;

// Fills a zeroed Graph. graph_release is due after a failure too.
Status graph_describe(const Cudnn *cudnn, const ConvolutionPass *pass, Graph *graph, Error *error);
Status graph_bind(const Cudnn *cudnn, Graph *graph, const void *const arrays[ARRAY_COUNT], void *workspace,
                  Error *error);
void graph_release(const Cudnn *cudnn, Graph *graph);

#endif
