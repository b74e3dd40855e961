// A file is taken only if every tensor in it is accounted for, since a ResNet-34 has all of ResNet-18's too.
#include "common/model/resnet_tensors.h"

#include <string.h>

#define COUNTER "num_batches_tracked"
#define ONLY_RESNET18 "only the resnet18 of torchvision or timm is read"

enum { BODY_TENSORS = RESNET_TENSORS - 2 };

static int tensor_count(int outputs) {
    return outputs > 0 ? RESNET_TENSORS : BODY_TENSORS;
}

static StoredTensor tensor_of(const ResnetTensor *part, const float *weights, Arena *arena) {
    StoredTensor tensor = {arena_format(arena, "%s", part->name), TENSOR_F32, part->rank,
                           .data = weights + part->at};
    for (int axis = 0; axis < part->rank; axis++)
        tensor.shape[axis] = (size_t)part->dimensions[axis];
    return tensor;
}

// The counters come first, which keeps them aligned.
Status resnet_list_tensors(const Model *model, Arena *arena, TensorFile *file, Error *error) {
    int count = tensor_count(model->shape.outputs);
    StoredTensor *counter = ARENA_NEW(arena, StoredTensor, RESNET_UNITS + count);
    if (!counter)
        return NO_MEMORY(error);
    *file = (TensorFile){.tensors = counter, .tensor_count = RESNET_UNITS + count};
    for (int i = 0; i < count; i++) {
        ResnetTensor part = resnet_tensor(model->shape.outputs, i);
        file->tensors[RESNET_UNITS + i] = tensor_of(&part, model->weights, arena);
        int module = (int)(strrchr(part.name, '.') - part.name);
        if (part.role == TENSOR_RUNNING_VARIANCE)
            *counter++ = (StoredTensor){arena_format(arena, "%.*s." COUNTER, module, part.name), TENSOR_I64,
                                        .data = &model->steps};
    }
    for (int i = 0; i < file->tensor_count; i++)
        if (!file->tensors[i].name)
            return NO_MEMORY(error);
    return STATUS_OK;
}

bool looks_like_resnet(const TensorFile *file) {
    return tensor_find(file, "conv1.weight");
}

static bool has_shape_of(const StoredTensor *tensor, const ResnetTensor *part) {
    bool same = tensor->rank == part->rank;
    for (int axis = 0; same && axis < part->rank; axis++)
        same = tensor->shape[axis] == (size_t)part->dimensions[axis];
    return same;
}

static bool is_known(const char *name) {
    for (int i = 0; i < RESNET_TENSORS; i++)
        if (strcmp(resnet_tensor(1, i).name, name) == 0)
            return true;
    return text_ends_with(name, "." COUNTER);
}

static Status check_tensors(const TensorFile *file, int outputs, Error *error) {
    for (int i = 0; i < tensor_count(outputs); i++) {
        ResnetTensor part = resnet_tensor(outputs, i);
        const StoredTensor *tensor = tensor_find(file, part.name);
        if (!tensor)
            return BAD_INPUT(error, "it has no tensor '%s'; " ONLY_RESNET18, part.name);
        if (!has_shape_of(tensor, &part))
            return BAD_INPUT(error, "its tensor '%s' has another shape than ResNet-18's; " ONLY_RESNET18,
                             part.name);
    }
    for (int i = 0; i < file->tensor_count; i++)
        if (!is_known(file->tensors[i].name))
            return BAD_INPUT(error, "it has the tensor '%s', which ResNet-18 lacks; " ONLY_RESNET18,
                             file->tensors[i].name);
    return STATUS_OK;
}

Status resnet_read_tensors(const TensorFile *file, Arena *arena, Model *model, Error *error) {
    const StoredTensor *head = tensor_find(file, "fc.weight");
    int outputs = head && head->shape[0] <= MAX_TARGETS ? (int)head->shape[0] : 0;
    TRY(check_tensors(file, outputs, error));
    model->shape = (Shape){.architecture = RESNET18, .outputs = outputs};
    float *weights = ARENA_NEW(arena, float, shape_parameter_count(&model->shape));
    if (!weights)
        return NO_MEMORY(error);
    for (int i = 0; i < tensor_count(outputs); i++) {
        ResnetTensor part = resnet_tensor(outputs, i);
        tensor_to_floats(tensor_find(file, part.name), weights + part.at);
    }
    model->weights = weights;
    return STATUS_OK;
}
