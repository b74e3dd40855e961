#ifndef UFM_ENGINE_CUDA_CUDNN_PASS_H
#define UFM_ENGINE_CUDA_CUDNN_PASS_H

#include "worker/engine/resnet/operations.h"

// A pass computes one of a convolution's three arrays from the other two. For the input and the weight that
// means their gradients, from the output's.
typedef enum { ARRAY_INPUT, ARRAY_WEIGHT, ARRAY_OUTPUT, ARRAY_COUNT } ConvolutionArray;

typedef struct {
    const Convolution *convolution; // only its sizes are read
    ConvolutionArray result;
    int rows;
    Precision precision; // under bf16 all three arrays are bfloat16
} ConvolutionPass;

static inline size_t array_elements(const Convolution *convolution, ConvolutionArray array, int rows) {
    if (array == ARRAY_WEIGHT)
        return weight_floats(convolution);
    return rows * map_floats(array == ARRAY_INPUT ? convolution->from : convolution->to);
}

#endif
