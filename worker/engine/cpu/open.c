// Opens the CPU: names the processor and takes the kernel sets that it has, or the one that UFMSWEEP_KERNELS
// forces.
#include "worker/engine/cpu/fused/fused.h"
#include "worker/engine/cpu/operations.h"
#include "worker/engine/cpu/product.h"
#include "worker/engine/device.h"
#include "worker/engine/plain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const fused_sets[] = {"avx512", "avx2", "neon"};

static void name_processor(char *name, size_t size) {
    (void)snprintf(name, size, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], model[96];
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %95[^\n]", model) == 1) {
            (void)snprintf(name, size, "%s", model);
            break;
        }
    (void)fclose(file);
}

static Status add_all_kernels(Device *device, Error *error) {
    for (int i = 0; i < COUNT_OF(fused_sets); i++)
        if (fused_cpu_path(fused_sets[i]))
            TRY(device_add_path(device, fused_cpu_path(fused_sets[i]), error));
    device->times_paths = true; // wider vectors are not faster for every network, or on every processor
    return STATUS_OK;
}

static Status forced_kernels(const char *name, const Path **path, Error *error) {
    if (strcmp(name, plain_path.name) == 0)
        return STATUS_OK;
    for (int i = 0; i < COUNT_OF(fused_sets); i++)
        if (strcmp(name, fused_sets[i]) == 0) {
            *path = fused_cpu_path(name);
            return *path ? STATUS_OK
                         : BAD_INPUT(error, "UFMSWEEP_KERNELS=%s: this processor cannot run those kernels",
                                     name);
        }
    return BAD_INPUT(error, "UFMSWEEP_KERNELS=%s: expected avx512, avx2, neon or plain", name);
}

Backend cpu_backend(void) {
    product_use_one_thread();
    return (Backend){&cpu_operations, .threads = 1};
}

Status open_cpu(Device *device, Error *error) {
    const char *forced = getenv("UFMSWEEP_KERNELS");
    const Path *fused = NULL;
    if (forced && *forced)
        TRY(forced_kernels(forced, &fused, error));
    else
        TRY(add_all_kernels(device, error));
    if (fused)
        TRY(device_add_path(device, fused, error));
    device->backend = cpu_backend();
    device->backend.context = ARENA_NEW(&device->arena, FusedSets, 1);
    if (!device->backend.context)
        return NO_MEMORY(error);
    device->info.kind = DEVICE_CPU;
    name_processor(device->info.name, sizeof device->info.name);
    return STATUS_OK;
}
