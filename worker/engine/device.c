// A device is a back end and the fast paths that are trusted on it.
#include "worker/engine/device.h"

#include "worker/engine/plain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void name_kernels(Device *device) {
    char *text = device->info.kernels;
    size_t size = sizeof device->info.kernels;
    (void)snprintf(text, size, "%s", device->fast_path_count ? device->fast_paths[0]->name : plain_path.name);
    for (int i = 1; i < device->fast_path_count; i++)
        (void)snprintf(text + strlen(text), size - strlen(text), "+%s", device->fast_paths[i]->name);
}

Status device_open(DeviceKind kind, int index, Device **device, Error *error) {
    Device *opened = calloc(1, sizeof *opened);
    if (!opened)
        return NO_MEMORY(error);
    Status status = kind == DEVICE_CUDA ? open_gpu(index, opened, error) : open_cpu(opened, error);
    if (status != STATUS_OK) {
        device_close(opened);
        return status;
    }
    name_kernels(opened);
    *device = opened;
    return STATUS_OK;
}

void device_close(Device *device) {
    if (device && device->close_backend)
        device->close_backend(device->backend.context);
    if (device)
        arena_free(&device->arena);
    free(device);
}

const DeviceInfo *device_info(const Device *device) {
    return &device->info;
}

Status device_describe_fit(Device *device, const char *indent, Buffer *lines, Error *error) {
    for (int i = 0; i < device->fast_path_count; i++) {
        const Path *path = device->fast_paths[i];
        Hint text;
        if (!path->describe)
            continue;
        TRY(path->describe(&device->backend, &text, error));
        buffer_print(lines, "%s%s: %s\n", indent, path->name, text.text);
    }
    return STATUS_OK;
}

void device_set_threads(Device *device, int threads) {
    device->backend.threads = MAX(threads, 1);
}

Status device_add_path(Device *device, const Path *path, Error *error) {
    device->fast_paths =
        arena_grow(&device->arena, device->fast_paths, (size_t)device->fast_path_count, sizeof(Path *));
    if (!device->fast_paths)
        return NO_MEMORY(error);
    device->fast_paths[device->fast_path_count++] = path;
    return STATUS_OK;
}

void device_drop_path(Device *device, const Path *path, const char *reason) {
    char *warning = device->info.warning;
    size_t used = strlen(warning);
    (void)snprintf(warning + used, sizeof device->info.warning - used, "%sthe %s path is not in use: %s",
                   used ? "; " : "", path->name, reason);
    int kept = 0;
    for (int i = 0; i < device->fast_path_count; i++)
        if (device->fast_paths[i] != path)
            device->fast_paths[kept++] = device->fast_paths[i];
    device->fast_path_count = kept;
    name_kernels(device);
}

const Path *device_find_path(const Device *device, const char *name) {
    for (int i = 0; name && i < device->fast_path_count; i++)
        if (strcmp(device->fast_paths[i]->name, name) == 0)
            return device->fast_paths[i];
    return NULL;
}
