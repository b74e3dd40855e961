// Chooses a pack's path and size. Speed does not carry over from one shape to another, nor on a GPU does
// correctness, so each shape is timed and checked when it first comes, and remembered.
#include "worker/engine/arithmetic.h"
#include "worker/engine/device.h"
#include "worker/engine/plain.h"
#include "worker/engine/trial.h"

#include <math.h>

// A near tie goes to the earlier path. AVX-512 ties with AVX2 on an idle Zen 4, and leads on a shared core.
static const double CLEAR_WIN = 0.95;

// All ints, so that there is no padding to compare.
typedef struct {
    int widths[MAX_DEPTH];
    int members, inputs, outputs, batch_size, last_batch_size, precision, activation, optimizer, slots, clips;
    int embedded;
} PackShape;

struct KnownShape {
    KnownShape *next;
    PackShape shape;
    const Path *fastest; // NULL until it is timed
    double seconds;      // of a step on that path
    const Path *checked; // NULL until the plain path is
};

static Status find_shape(Device *device, const PackSpec *spec, KnownShape **known, Error *error) {
    PackShape shape = {.members = spec->member_count,
                       spec->input_count,
                       widest_output(spec),
                       spec->batch_size,
                       rows_of_step(spec, steps_per_epoch(spec) - 1),
                       spec->precision,
                       spec->activation,
                       spec->optimizer,
                       pack_slots(spec),
                       pack_clips(spec),
                       spec->embedded};
    memcpy(shape.widths, spec->architecture.widths, sizeof(int) * spec->architecture.depth);
    for (*known = device->known_shapes; *known; *known = (*known)->next)
        if (memcmp(&(*known)->shape, &shape, sizeof shape) == 0)
            return STATUS_OK;
    *known = ARENA_NEW(&device->arena, KnownShape, 1);
    if (!*known)
        return NO_MEMORY(error);
    **known = (KnownShape){device->known_shapes, shape, .fastest = NULL};
    device->known_shapes = *known;
    return STATUS_OK;
}

// Returns how many fast paths accept the pack.
static int first_path(const Device *device, const PackSpec *spec, const Path **first) {
    int count = 0;
    *first = &plain_path;
    for (int i = device->fast_path_count - 1; i >= 0; i--)
        if (device->fast_paths[i]->accepts(&device->backend, spec)) {
            *first = device->fast_paths[i];
            count++;
        }
    return count;
}

// A path that fails here is merely slow: its check, if it comes to one, will say what is wrong.
static Status time_paths(Device *device, const PackSpec *spec, KnownShape **known, Error *error) {
    TRY(find_shape(device, spec, known, error));
    if ((*known)->fastest && device_find_path(device, (*known)->fastest->name))
        return STATUS_OK;
    const Path *fastest;
    double least = INFINITY;
    first_path(device, spec, &fastest);
    for (int i = 0; i < device->fast_path_count; i++) {
        const Path *path = device->fast_paths[i];
        double seconds = INFINITY;
        if (path->accepts(&device->backend, spec) &&
            trial_time(spec, path, &device->backend, &seconds, error) == STATUS_NO_MEMORY)
            return STATUS_NO_MEMORY;
        if (seconds < CLEAR_WIN * least) {
            fastest = path;
            least = seconds;
        }
    }
    (*known)->fastest = fastest;
    (*known)->seconds = least;
    return STATUS_OK;
}

static Status preferred_path(Device *device, const PackSpec *spec, const Path **path, Error *error) {
    *path = device_find_path(device, spec->path);
    if (*path && (*path)->accepts(&device->backend, spec))
        return STATUS_OK;
    if (first_path(device, spec, path) < 2 || !device->times_paths)
        return STATUS_OK;
    PackSpec timed = *spec;
    if (device->info.kind == DEVICE_CPU) { // its members take turns, so one full batch of one stands for all
        timed.member_count = 1;
        timed.rows[SPLIT_TRAIN] = timed.batch_size;
    }
    KnownShape *known;
    TRY(time_paths(device, &timed, &known, error));
    *path = known->fastest;
    return STATUS_OK;
}

Status device_choose_path(Device *device, const PackSpec *spec, const Path **path, Error *error) {
    TRY(preferred_path(device, spec, path, error));
    if (device->info.kind == DEVICE_CPU || is_resnet(spec))
        return STATUS_OK;
    KnownShape *known;
    TRY(find_shape(device, spec, &known, error));
    if (!known->checked) {
        TRY(device_check_path(device, &plain_path, spec, error));
        known->checked = &plain_path;
    }
    if (*path == &plain_path || *path == known->checked)
        return STATUS_OK;
    TRY(device_check_path(device, *path, spec, error));
    if (!device_find_path(device, (*path)->name))
        return device_choose_path(device, spec, path, error);
    known->checked = *path;
    return STATUS_OK;
}

// A member is a block, or a few, so one member beyond a multiple of the multiprocessors costs a whole wave.
Status pack_fastest_size(Device *device, const PackSpec *spec, int *members, Error *error) {
    int wave = device->info.multiprocessors;
    *members = spec->member_count;
    if (wave == 0 || !device->times_paths || spec->path || *members < wave || *members % wave == 0)
        return STATUS_OK;
    PackSpec waves = *spec, rest = *spec;
    rest.member_count = *members % wave;
    waves.member_count -= rest.member_count;
    rest.members += waves.member_count;
    KnownShape *whole, *first, *second;
    TRY(time_paths(device, spec, &whole, error));
    TRY(time_paths(device, &waves, &first, error));
    TRY(time_paths(device, &rest, &second, error));
    if (first->seconds + second->seconds < whole->seconds)
        *members = waves.member_count;
    return STATUS_OK;
}
