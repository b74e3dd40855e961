// An MLP's flat array as the tensors of PyTorch's Sequential(Linear, ReLU, …, Linear), and of its embedding.
#ifndef UFM_MODEL_MLP_TENSORS_H
#define UFM_MODEL_MLP_TENSORS_H

#include "common/model/metadata.h"
#include "common/model/model.h"

// The tensors point into the model.
void mlp_add_tensors(const Model *model, FileBuilder *builder);

// Sets the model's shape and weights.
Status mlp_read_tensors(const TensorFile *file, Arena *arena, Model *model, Error *error);

#endif
