// The arithmetic of the pretend cuDNN, in plain loops.
#ifndef UFM_TESTS_WORKER_ENGINE_CUDA_CONVOLUTION_H
#define UFM_TESTS_WORKER_ENGINE_CUDA_CONVOLUTION_H

#include <cstdint>

namespace fake {

// Dense, in NHWC order.
struct Array {
    void *data;
    bool is_bf16;
    int64_t count, channels, height, width;

    int64_t elements() const {
        return count * channels * height * width;
    }
};

enum Role { X, W, Y, ROLES };

struct Convolution {
    Array arrays[ROLES];
    Role result; // computed from the other two
    int64_t strides[2], paddings[2];
    bool tf32;
};

void convolve(const Convolution &convolution);

} // namespace fake

#endif
