// Finds and loads the CUDA plug-in, and opens GPUs through it. The plug-in is never unloaded: CUDA's runtime
// keeps threads and exit handlers inside it.
#include "worker/engine/device.h"
#include "worker/engine/plain.h"
#include "worker/engine/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Status find_beside_program(char path[PATH_MAX], Error *error) {
    char folder[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) < 0)
        return FAIL_ERRNO(error, "cannot find the program's own folder");
    char *slash = strrchr(folder, '/');
    if (slash)
        *slash = '\0';
    static const char *const places[] = {"", "/../lib/ufmsweep"};
    for (int i = 0; i < COUNT_OF(places); i++)
        if (snprintf(path, PATH_MAX, "%s%s/%s", folder, places[i], PLUGIN_FILE) < PATH_MAX &&
            access(path, F_OK) == 0)
            return STATUS_OK;
    return FAIL(error, "there is no %s in %s or its ../lib/ufmsweep (it is built when CMake finds nvcc)",
                PLUGIN_FILE, folder);
}

static Status load_plugin(const Plugin **plugin, Error *error) {
    char found[PATH_MAX];
    const char *path = getenv("UFMSWEEP_CUDA_PLUGIN");
    if (!path || !*path) {
        TRY(find_beside_program(found, error));
        path = found;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(error, "cannot load the CUDA plug-in: %s", dlerror());
    *plugin = dlsym(library, PLUGIN_SYMBOL);
    if (!*plugin)
        return FAIL(error, "%s is not ufmsweep's CUDA plug-in", path);
    if ((*plugin)->abi_version != PLUGIN_ABI_VERSION)
        return FAIL(error, "%s has interface version %d and this program needs %d: rebuild them together",
                    path, (*plugin)->abi_version, PLUGIN_ABI_VERSION);
    return STATUS_OK;
}

Status device_list_gpus(DeviceInfo *gpus, int capacity, int *count, Error *error) {
    *count = 0;
    const Plugin *plugin;
    TRY(load_plugin(&plugin, error));
    return plugin->list_gpus(gpus, capacity, count, error);
}

static Status add_paths(Device *device, Error *error) {
    static const Path *const paths[] = {&persistent_path, &graph_path};
    const char *forced = getenv("UFMSWEEP_GPU_PATH");
    forced = forced ? forced : "";
    device->times_paths = !*forced;
    for (int i = 0; i < COUNT_OF(paths); i++)
        if (device->times_paths || strcmp(forced, paths[i]->name) == 0)
            TRY(device_add_path(device, paths[i], error));
    if (device->fast_path_count == 0 && strcmp(forced, plain_path.name) != 0)
        return BAD_INPUT(error, "UFMSWEEP_GPU_PATH=%s: expected persistent, graph or plain", forced);
    return STATUS_OK;
}

Status open_gpu(int index, Device *device, Error *error) {
    // cuBLAS and cuDNN let these overrule the precision that a job asks for.
    unsetenv("NVIDIA_TF32_OVERRIDE");
    unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
    const Plugin *plugin;
    TRY(load_plugin(&plugin, error));
    TRY_IN(plugin->open(index, &device->backend.context, &device->info, error), error, "GPU %d", index);
    device->backend.operations = plugin->operations;
    device->close_backend = plugin->close;
    device->backend.stores_bf16 = device->info.has_tensor_cores;
    return add_paths(device, error);
}
