// A pack forwards each call to the path that accepted it, with denormals flushed while that computes.
#include "worker/engine/cpu/denormals.h"
#include "worker/engine/device.h"
#include "worker/engine/resnet/check.h"

#include <stdlib.h>

struct Pack {
    PackSpec spec; // the copy that the path keeps pointing to
    const Path *path;
    void *self;
};

Status pack_create_on(const Path *path, void *backend, const PackSpec *spec, Pack **pack, Error *error) {
    if (spec->member_count < 1 || spec->batch_size < 1 || spec->batch_size > spec->rows[SPLIT_TRAIN])
        return FAIL(error, "cannot train %d networks on %d rows in batches of %d", spec->member_count,
                    spec->rows[SPLIT_TRAIN], spec->batch_size);
    Pack *created = malloc(sizeof *created);
    if (!created)
        return NO_MEMORY(error);
    *created = (Pack){.spec = *spec, .path = path};
    Status status = path->create(backend, &created->spec, &created->self, error);
    if (status == STATUS_OK)
        *pack = created;
    else
        free(created);
    return status;
}

Status pack_create(Device *device, const PackSpec *spec, Pack **pack, Error *error) {
    if (is_resnet(spec) && device->info.kind == DEVICE_CUDA && !device->trusts_resnet[spec->precision]) {
        TRY_IN(check_resnet_against_cpu(&device->backend, spec->precision, error), error, "%s",
               device->info.name);
        device->trusts_resnet[spec->precision] = true;
    }
    const Path *path;
    TRY(device_choose_path(device, spec, &path, error));
    Pack *created;
    TRY(pack_create_on(path, &device->backend, spec, &created, error));
    Status status = pack_set_threads(created, device->backend.threads, error);
    if (status == STATUS_OK)
        *pack = created;
    else
        pack_destroy(created);
    return status;
}

Status pack_set_threads(Pack *pack, int count, Error *error) {
    return pack->path->set_threads ? pack->path->set_threads(pack->self, count, error) : STATUS_OK;
}

const char *pack_path(const Pack *pack) {
    return pack->path->name;
}

void pack_destroy(Pack *pack) {
    if (pack)
        pack->path->destroy(pack->self);
    free(pack);
}

Status pack_set_state(Pack *pack, int member, const float *weights, const float *slots, Error *error) {
    return pack->path->set_state(pack->self, member, weights, slots, error);
}

Status pack_get_state(Pack *pack, int member, float *weights, float *slots, Error *error) {
    return pack->path->get_state(pack->self, member, weights, slots, error);
}

Status pack_make_room_to_keep(Pack *pack, Error *error) {
    return pack->path->make_room_to_keep(pack->self, error);
}

// Neighbours take one copy between them.
void pack_keep_weights(Pack *pack, const bool *chosen_members) {
    for (int first = 0, end = 0; first < pack->spec.member_count; first = end + 1) {
        end = first;
        while (end < pack->spec.member_count && chosen_members[end])
            end++;
        if (end > first)
            pack->path->keep_weights(pack->self, first, end - first);
    }
}

Status pack_get_kept_weights(Pack *pack, int member, float *weights, Error *error) {
    return pack->path->get_kept_weights(pack->self, member, weights, error);
}

Status pack_train(Pack *pack, int64_t first_step, int64_t step_count, int64_t *diverged_at, Error *error) {
    FloatMode before = flush_denormals();
    Status status = pack->path->train(pack->self, first_step, step_count, diverged_at, error);
    set_float_mode(before);
    return status;
}

static Status evaluate(Pack *pack, int first_member, int count, Split split, int stride,
                       double *squared_errors, Error *error) {
    FloatMode before = flush_denormals();
    Status status =
        pack->path->evaluate(pack->self, first_member, count, split, stride, squared_errors, error);
    set_float_mode(before);
    return status;
}

Status pack_evaluate(Pack *pack, Split split, int stride, double *squared_errors, Error *error) {
    return evaluate(pack, 0, pack->spec.member_count, split, stride, squared_errors, error);
}

Status pack_evaluate_member(Pack *pack, int member, Split split, double *squared_errors, Error *error) {
    return evaluate(pack, member, 1, split, 0, squared_errors, error);
}

Status pack_forward(Pack *pack, int member, Split split, int first_row, int count, float *predictions,
                    float *features, Error *error) {
    FloatMode before = flush_denormals();
    Status status =
        pack->path->forward(pack->self, member, split, first_row, count, predictions, features, error);
    set_float_mode(before);
    return status;
}
