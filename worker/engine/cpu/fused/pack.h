// The functions of path.h for any table of kernels. Only creation depends on the table.
#ifndef UFM_FUSED_PACK_H
#define UFM_FUSED_PACK_H

#include "worker/engine/cpu/fused/kernels.h"
#include "worker/engine/path.h"

bool fused_pack_accepts(const void *backend, const PackSpec *spec);
Status fused_pack_create(const Kernels *kernels, const PackSpec *spec, void **self, Error *error);
Status fused_pack_set_threads(void *self, int count, Error *error);
void fused_pack_destroy(void *self);
Status fused_pack_set_state(void *self, int member, const float *weights, const float *slots, Error *error);
Status fused_pack_get_state(void *self, int member, float *weights, float *slots, Error *error);
Status fused_pack_make_room_to_keep(void *self, Error *error);
void fused_pack_keep_weights(void *self, int first_member, int count);
Status fused_pack_get_kept_weights(void *self, int member, float *weights, Error *error);
Status fused_pack_train(void *self, int64_t first_step, int64_t step_count, int64_t *diverged_at,
                        Error *error);
Status fused_pack_evaluate(void *self, int first_member, int count, Split split, int stride,
                           double *squared_errors, Error *error);
Status fused_pack_forward(void *self, int member, Split split, int first_row, int count, float *predictions,
                          float *features, Error *error);

// A Path, given a function that calls fused_pack_create.
#define FUSED_PATH(path_name, create_function, describe_function)                                            \
    {                                                                                                        \
        .name = (path_name), .accepts = fused_pack_accepts, .create = (create_function),                     \
        .destroy = fused_pack_destroy, .set_state = fused_pack_set_state, .get_state = fused_pack_get_state, \
        .train = fused_pack_train, .evaluate = fused_pack_evaluate, .forward = fused_pack_forward,           \
        .describe = (describe_function), .set_threads = fused_pack_set_threads,                              \
        .make_room_to_keep = fused_pack_make_room_to_keep, .keep_weights = fused_pack_keep_weights,          \
        .get_kept_weights = fused_pack_get_kept_weights,                                                     \
    }

#endif
