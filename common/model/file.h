// A network as a safetensors file, under the names of PyTorch's Sequential(Linear, ReLU, …, Linear), or of
// torchvision's resnet18.
#ifndef UFM_MODEL_FILE_H
#define UFM_MODEL_FILE_H

#include "common/model/model.h"

Status model_save(const char *path, const Model *model, Error *error);

// The shape is read off the tensors. Everything lives in the arena, and every fault is STATUS_BAD_INPUT.
// A ResNet whose last layer is missing, or wider than any job's, has no outputs.
Status model_load(const char *path, Arena *arena, Model *model, Error *error);

// False for a file that cannot be read or is of a newer format, since it may be sound.
bool model_is_damaged(const char *path);

#endif
