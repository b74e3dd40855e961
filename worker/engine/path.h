// A path is one way to train a pack: the plain one, which runs a model over a back end's operations, or a
// fused one, which runs many steps in a call. The functions mean what those of engine.h mean.
#ifndef UFM_ENGINE_PATH_H
#define UFM_ENGINE_PATH_H

#include "common/base/text.h"
#include "worker/engine/engine.h"

typedef struct {
    const char *name;
    bool rounds_as_plain; // as the plain path on its own device does; otherwise as that path does on a CPU
    bool (*accepts)(const void *backend, const PackSpec *spec);
    // `backend` is the device's own state. The path keeps `spec`, which outlives it.
    Status (*create)(void *backend, const PackSpec *spec, void **self, Error *error);
    void (*destroy)(void *self);
    Status (*set_state)(void *self, int member, const float *weights, const float *slots, Error *error);
    Status (*get_state)(void *self, int member, float *weights, float *slots, Error *error);
    Status (*make_room_to_keep)(void *self, Error *error);
    void (*keep_weights)(void *self, int first_member, int count);
    Status (*get_kept_weights)(void *self, int member, float *weights, Error *error);
    Status (*train)(void *self, int64_t first_step, int64_t step_count, int64_t *diverged_at, Error *error);
    Status (*evaluate)(void *self, int first_member, int count, Split split, int stride,
                       double *squared_errors, Error *error);
    Status (*forward)(void *self, int member, Split split, int first_row, int count, float *predictions,
                      float *features, Error *error);
    Status (*set_threads)(void *self, int count, Error *error);  // optional
    Status (*describe)(void *backend, Hint *text, Error *error); // optional: how it has fitted itself
} Path;

#endif
