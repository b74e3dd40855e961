// The one place where the plain paths tell the models apart.
#include "worker/engine/pack_model.h"

#include <string.h>

// An MLP's pass takes at least this many rows at a time, however small the batch.
enum { EVALUATION_ROWS = 256 };

int pack_model_capacity(const PackSpec *spec) {
    return is_resnet(spec) ? spec->batch_size : MAX(spec->batch_size, EVALUATION_ROWS);
}

Status pack_model_create(PackModel *model, Memory *memory, const PackSpec *spec, const DevicePack *pack,
                         Error *error) {
    memset(model, 0, sizeof *model);
    model->kind = spec->architecture.kind;
    model->parameters = is_resnet(spec) ? &model->resnet.parameters : &model->mlp.parameters;
    if (is_resnet(spec))
        return resnet_create(&model->resnet, memory, spec, pack, error);
    return mlp_create(&model->mlp, memory, pack, pack_model_capacity(spec), pack_slots(spec), error);
}

void pack_model_destroy(PackModel *model) {
    if (model->kind == ARCHITECTURE_RESNET18)
        resnet_destroy(&model->resnet);
}

void pack_model_forward(const PackModel *model, const DevicePack *pack, int first_member, const Batch *batch,
                        int64_t step) {
    if (model->kind == ARCHITECTURE_MLP) {
        mlp_forward(&model->mlp, pack, first_member, batch);
        return;
    }
    resnet_load(&model->resnet, batch, step);
    resnet_forward(&model->resnet, pack, batch);
}

void pack_model_backward(const PackModel *model, const DevicePack *pack, const Batch *batch) {
    if (model->kind == ARCHITECTURE_MLP)
        mlp_backward(&model->mlp, pack, batch);
    else
        resnet_backward(&model->resnet, pack, batch);
}

Tensor pack_model_features(const PackModel *model) {
    return model->kind == ARCHITECTURE_MLP ? mlp_features(&model->mlp) : model->resnet.head.input;
}

void pack_model_import(const PackModel *model, const Shape *shape, const float *flat, float *inner) {
    if (model->kind == ARCHITECTURE_MLP)
        mlp_pad(&model->mlp, shape, flat, inner);
    else
        resnet_to_channels_last(&model->resnet, flat, inner);
}

void pack_model_export(const PackModel *model, const Shape *shape, const float *inner, float *flat) {
    if (model->kind == ARCHITECTURE_MLP)
        mlp_unpad(&model->mlp, shape, inner, flat);
    else
        resnet_from_channels_last(&model->resnet, inner, flat);
}
