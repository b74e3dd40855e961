// cuDNN, loaded when a ResNet first needs it, so that the plug-in serves MLPs where it is missing.
#ifndef UFM_ENGINE_CUDA_CUDNN_LIBRARY_H
#define UFM_ENGINE_CUDA_CUDNN_LIBRARY_H

#include "worker/engine/cuda/cudnn/handle.h"

#include <cudnn.h>
#include <stdbool.h>

#define CUDNN_FUNCTIONS(EACH)                                                                                \
    EACH(cudnnCreate)                                                                                        \
    EACH(cudnnDestroy)                                                                                       \
    EACH(cudnnSetStream)                                                                                     \
    EACH(cudnnGetErrorString)                                                                                \
    EACH(cudnnGetLastErrorString)                                                                            \
    EACH(cudnnBackendCreateDescriptor)                                                                       \
    EACH(cudnnBackendDestroyDescriptor)                                                                      \
    EACH(cudnnBackendSetAttribute)                                                                           \
    EACH(cudnnBackendGetAttribute)                                                                           \
    EACH(cudnnBackendFinalize)                                                                               \
    EACH(cudnnBackendExecute)

#define CUDNN_POINTER(name) __typeof__ (&(name))(name);

struct Cudnn {
    cudnnHandle_t handle; // NULL after cudnn_load alone
    CUDNN_FUNCTIONS(CUDNN_POINTER)
};

// The part of cudnn_open that needs no device.
Status cudnn_load(Cudnn *cudnn, Error *error);

Status cudnn_check(const Cudnn *cudnn, cudnnStatus_t result, const char *action, Error *error);

typedef struct {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count; // 0 leaves it unset
    const void *values;
} Attribute;

// Creates a descriptor, sets its attributes and finalizes it. It is the caller's to release, after a failure
// too.
Status cudnn_describe(const Cudnn *cudnn, cudnnBackendDescriptorType_t type, const Attribute *attributes,
                      int count, cudnnBackendDescriptor_t *descriptor, Error *error);

// Accepts NULL, and leaves NULL.
void cudnn_release(const Cudnn *cudnn, cudnnBackendDescriptor_t *descriptor);

#endif
