// Stands in for cuDNN's graph API. A descriptor is a bag of attributes, which are read when a plan runs. The
// heuristics suggest unfit engines first, and running one of those ends the process.
#include "tests/worker/engine/cuda/convolution.h"
#include "tests/worker/engine/cuda/harness.h"

#include <cstring>
#include <iterator>
#include <map>
#include <vector>

extern "C" {
#include <cudnn.h>
}

struct cudnnContext {
    cudaStream_t stream;
};

namespace {

struct Engine {
    int note; // or -1
    int64_t workspace_bytes;
    bool can_be_planned, is_fit;
};

constexpr Engine ENGINES[] = {
    {CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, 0, true, false},
    {CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, 0, true, false},
    {-1, int64_t{1} << 40, true, false},
    {-1, 0, false, false},
    {CUDNN_NUMERICAL_NOTE_TENSOR_CORE, 4096, true, true},
    {-1, 256, true, true}, // among the fallbacks only
};

struct Descriptor {
    cudnnBackendDescriptorType_t type;
    bool finalized;
    std::map<cudnnBackendAttributeName_t, std::vector<char>> attributes;
    const Engine *engine;    // of an engine, a configuration or a plan
    const Descriptor *graph; // likewise

    template <class T> T get(cudnnBackendAttributeName_t name, size_t index = 0) const {
        auto found = attributes.find(name);
        if (found == attributes.end() || (index + 1) * sizeof(T) > found->second.size())
            fake::misuse("a cuDNN descriptor lacks an attribute");
        T value;
        memcpy(&value, found->second.data() + index * sizeof(T), sizeof(T));
        return value;
    }

    const Descriptor &child(cudnnBackendAttributeName_t name) const {
        const Descriptor &found = *get<const Descriptor *>(name);
        if (!found.finalized)
            fake::misuse("a cuDNN descriptor was used before it was finalized");
        return found;
    }
};

Descriptor &descriptor_of(cudnnBackendDescriptor_t descriptor) {
    return *static_cast<Descriptor *>(descriptor);
}

void require(bool condition, const char *otherwise) {
    if (!condition)
        fake::misuse(otherwise);
}

struct OperationNames {
    fake::Role result;
    cudnnBackendAttributeName_t tensors[fake::ROLES], convolution, alpha, beta;
};

#define NAME(rest) CUDNN_ATTR_OPERATION_CONVOLUTION_##rest
#define NAMES(pass, x, w, y)                                                                                 \
    {NAME(pass##x), NAME(pass##w), NAME(pass##y)}, NAME(pass##CONV_DESC), NAME(pass##ALPHA), NAME(pass##BETA)

OperationNames names_in(const Descriptor &operation) {
    if (operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
        return {fake::Y, NAMES(FORWARD_, X, W, Y)};
    if (operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)
        return {fake::X, NAMES(BWD_DATA_, DX, W, DY)};
    return {fake::W, NAMES(BWD_FILTER_, X, DW, DY)};
}

fake::Array array_of(const Descriptor &tensor, const Descriptor &addresses) {
    auto dimension = [&](int axis) { return tensor.get<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS, axis); };
    auto stride = [&](int axis) { return tensor.get<int64_t>(CUDNN_ATTR_TENSOR_STRIDES, axis); };
    size_t index = 0;
    while (addresses.get<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, index) !=
           tensor.get<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID))
        index++;
    void *data = addresses.get<void *>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, index);
    bool is_bf16 = tensor.get<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE) == CUDNN_DATA_BFLOAT16;
    if (is_bf16 && !fake::has_tensor_cores())
        fake::misuse("this card has no bfloat16");
    fake::Array array = {data, is_bf16, dimension(0), dimension(1), dimension(2), dimension(3)};
    require(stride(1) == 1 && stride(3) == array.channels && stride(2) == array.width * stride(3) &&
                stride(0) == array.height * stride(2),
            "a tensor is not dense NHWC");
    require(reinterpret_cast<uintptr_t>(data) % tensor.get<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) == 0,
            "a tensor is less aligned than was promised");
    require(fake::is_device_memory(data, array.elements() * (is_bf16 ? 2 : 4)),
            "a tensor overruns its memory");
    return array;
}

void check_sizes(const fake::Convolution &convolution) {
    const auto &[x, w, y] = convolution.arrays;
    require(x.count == y.count && x.channels == w.channels && y.channels == w.count &&
                y.height ==
                    (x.height + 2 * convolution.paddings[0] - w.height) / convolution.strides[0] + 1 &&
                y.width == (x.width + 2 * convolution.paddings[1] - w.width) / convolution.strides[1] + 1,
            "a convolution's sizes do not match");
    require(x.is_bf16 == w.is_bf16 && w.is_bf16 == y.is_bf16, "a convolution's types do not match");
    require(x.data != y.data, "a convolution cannot be done in place");
}

fake::Convolution convolution_of(const Descriptor &plan, const Descriptor &addresses) {
    const Descriptor &operation = plan.graph->child(CUDNN_ATTR_OPERATIONGRAPH_OPS);
    OperationNames names = names_in(operation);
    require(operation.get<float>(names.alpha) == 1 && operation.get<float>(names.beta) == 0,
            "not every engine can scale or add");
    fake::Convolution convolution = {};
    convolution.result = names.result;
    convolution.tf32 = plan.engine->note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
    for (int role = 0; role < fake::ROLES; role++)
        convolution.arrays[role] = array_of(operation.child(names.tensors[role]), addresses);
    const Descriptor &settings = operation.child(names.convolution);
    for (int axis = 0; axis < 2; axis++) {
        convolution.strides[axis] = settings.get<int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, axis);
        convolution.paddings[axis] = settings.get<int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, axis);
    }
    check_sizes(convolution);
    return convolution;
}

// FAKE_CUDA_FAULT=padding shifts the weight gradients of one size of layer by a pixel.
void plant_any_fault(fake::Convolution &convolution) {
    if (strcmp(fake::setting("FAKE_CUDA_FAULT", ""), "padding") == 0 && convolution.result == fake::W &&
        convolution.arrays[fake::W].count == 128)
        convolution.paddings[1]++;
}

int64_t suggest_engines(const Descriptor &heuristics, int64_t capacity, cudnnBackendDescriptor_t *results) {
    bool fallback =
        heuristics.get<cudnnBackendHeurMode_t>(CUDNN_ATTR_ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_FALLBACK;
    int64_t count = static_cast<int64_t>(std::size(ENGINES)) - (fallback ? 0 : 1);
    for (int64_t i = 0; i < count && i < capacity; i++) {
        Descriptor &result = descriptor_of(results[i]);
        require(result.type == CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, "heuristics fill engine configurations");
        result = {
            result.type, true, {}, &ENGINES[i], &heuristics.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)};
    }
    return count;
}

} // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    *handle = new cudnnContext();
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    delete handle;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

const char *cudnnGetErrorString(cudnnStatus_t status) {
    return status == CUDNN_STATUS_EXECUTION_FAILED ? "CUDNN_STATUS_EXECUTION_FAILED" : "a refusal";
}

void cudnnGetLastErrorString(char *message, size_t) {
    *message = '\0';
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t *descriptor) {
    *descriptor = new Descriptor{type, false, {}, nullptr, nullptr};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
    delete &descriptor_of(descriptor);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void *values) {
    if (descriptor_of(descriptor).finalized || count < 1)
        return CUDNN_STATUS_BAD_PARAM;
    bool wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE ||
                type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
    const char *bytes = static_cast<const char *>(values);
    descriptor_of(descriptor).attributes[name].assign(bytes, bytes + count * (wide ? 8 : 4));
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t capacity, int64_t *count,
                                       void *values) {
    const Descriptor &asked = descriptor_of(descriptor);
    auto *descriptors = static_cast<cudnnBackendDescriptor_t *>(values);
    require(asked.finalized, "a cuDNN descriptor was read before it was finalized");
    *count = 1;
    if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        *count = suggest_engines(asked, capacity, descriptors);
    } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        descriptor_of(*descriptors) = {CUDNN_BACKEND_ENGINE_DESCRIPTOR, true, {}, asked.engine, asked.graph};
    } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE && type == CUDNN_TYPE_NUMERICAL_NOTE) {
        *count = asked.engine->note >= 0;
        memcpy(values, &asked.engine->note, *count * sizeof(int));
    } else if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE && type == CUDNN_TYPE_INT64) {
        *static_cast<int64_t *>(values) = asked.engine->workspace_bytes;
    } else {
        return CUDNN_STATUS_BAD_PARAM;
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t opaque) {
    Descriptor &descriptor = descriptor_of(opaque);
    if (descriptor.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
        const Descriptor &configuration = descriptor.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
        if (!configuration.engine->can_be_planned)
            return CUDNN_STATUS_NOT_SUPPORTED;
        descriptor.engine = configuration.engine;
        descriptor.graph = configuration.graph;
    }
    descriptor.finalized = true;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t opaque_plan,
                                  cudnnBackendDescriptor_t variant_pack) {
    const Descriptor &plan = descriptor_of(opaque_plan), &addresses = descriptor_of(variant_pack);
    require(plan.finalized && addresses.finalized, "a cuDNN plan was run before it was finalized");
    require(plan.engine->is_fit, "an unfit cuDNN engine was chosen");
    require(fake::is_device_memory(addresses.get<void *>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE),
                                   plan.engine->workspace_bytes),
            "cuDNN's workspace is too small");
    fake::Convolution convolution = convolution_of(plan, addresses);
    plant_any_fault(convolution);
    bool queued =
        fake::enqueue(handle->stream, [convolution] { fake::convolve(convolution); }) == cudaSuccess;
    return queued ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
}
