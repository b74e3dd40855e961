// The inside of a Device, for the engine's own files and for tests and benchmarks that choose a path.
#ifndef UFM_ENGINE_DEVICE_H
#define UFM_ENGINE_DEVICE_H

#include "common/base/arena.h"
#include "worker/engine/operations.h"
#include "worker/engine/path.h"

typedef struct KnownShape KnownShape;

struct Device {
    DeviceInfo info;
    Backend backend;
    void (*close_backend)(void *context);   // or NULL
    bool trusts_resnet[PRECISION_BF16 + 1]; // on a GPU: it has passed its check in this precision
    Arena arena;
    int fast_path_count;
    const Path **fast_paths; // the plain path takes what none accepts
    bool times_paths;        // and otherwise takes the first that accepts
    KnownShape *known_shapes;
};

// Each fills a zeroed Device, but for info.kernels.
Status open_cpu(Device *device, Error *error);
Status open_gpu(int index, Device *device, Error *error);

// The CPU's operations, whatever kernels the environment asks for.
Backend cpu_backend(void);

Status device_add_path(Device *device, const Path *path, Error *error);

// Stops using a fast path, and says why in the info's warning.
void device_drop_path(Device *device, const Path *path, const char *reason);

// The fast path of this name that is still in use, or NULL.
const Path *device_find_path(const Device *device, const char *name);

// Checks a path at a pack's shape. A fast path that fails is dropped. Failure means: do not use the device.
Status device_check_path(Device *device, const Path *path, const PackSpec *like, Error *error);

// The path for a pack, checked at its shape if the device is a GPU.
Status device_choose_path(Device *device, const PackSpec *spec, const Path **path, Error *error);

// pack_create on a given path, which must accept the spec. `backend` is what that path expects.
Status pack_create_on(const Path *path, void *backend, const PackSpec *spec, Pack **pack, Error *error);

#endif
