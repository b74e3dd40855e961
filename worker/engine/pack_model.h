// Whichever model a pack trains, behind the calls that drive it. mlp.h and resnet.h say what they mean.
#ifndef UFM_ENGINE_PACK_MODEL_H
#define UFM_ENGINE_PACK_MODEL_H

#include "worker/engine/mlp/mlp.h"
#include "worker/engine/resnet/resnet.h"

typedef struct {
    ArchitectureKind kind;
    const Parameters *parameters;
    union {
        Mlp mlp;
        Resnet resnet;
    };
} PackModel;

// The most rows that a batch may have, in evaluation too.
int pack_model_capacity(const PackSpec *spec);

// The PackModel must not move. pack_model_destroy is due after a failure too, and before `memory` is
// released.
Status pack_model_create(PackModel *model, Memory *memory, const PackSpec *spec, const DevicePack *pack,
                         Error *error);
void pack_model_destroy(PackModel *model);

// After `gather`. `step` is read for ROWS_OF_STEP only, and not by an MLP, whose steps can be recorded.
void pack_model_forward(const PackModel *model, const DevicePack *pack, int first_member, const Batch *batch,
                        int64_t step);
void pack_model_backward(const PackModel *model, const DevicePack *pack, const Batch *batch);
Tensor pack_model_features(const PackModel *model);

// These convert one member's state, on the host, between the layout of `shape` and the back end's.
void pack_model_import(const PackModel *model, const Shape *shape, const float *flat, float *inner);
void pack_model_export(const PackModel *model, const Shape *shape, const float *inner, float *flat);

#endif
