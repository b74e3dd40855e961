// Runs the conformance cases on one path of one device, or the device's own self-test.
// A kernel set or a GPU that this machine lacks is a skip.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/conformance.h"
#include "worker/engine/device.h"
#include "worker/engine/plain.h"

#include <string.h>

static const Operations *real_operations;
static int64_t replays;

static void count_replay(void *context, void *recording) {
    replays++;
    real_operations->replay(context, recording);
}

static int run_self_test(Device *device) {
    Error error;
    bool usable = device_self_test(device, &error) == STATUS_OK;
    const DeviceInfo *info = device_info(device);
    bool passed = usable && !*info->warning;
    printf("%s self-test of %s (%s) %s\n", passed ? "ok  " : "FAIL", info->name, info->kernels,
           usable ? info->warning : error.text);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_path(Device *device, const char *name, const char *filter) {
    const Path *path = strcmp(name, plain_path.name) == 0 ? &plain_path : device_find_path(device, name);
    real_operations = device->backend.operations;
    Operations counting = *real_operations;
    counting.replay = count_replay;
    Backend backend = device->backend;
    backend.operations = &counting;
    Subject subject = {path, &backend, device->info.kind == DEVICE_CUDA, device->info.has_tensor_cores,
                       path == &graph_path ? &replays : NULL};
    if (subject.path)
        return run_conformance(&subject, filter);
    printf("FAIL the device has no path called %s\n", name);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4) {
        printf("usage: %s cpu|cuda PATH|self-test [PART_OF_A_CASE'S_NAME]\n", argv[0]);
        return 2;
    }
    DeviceKind kind = strcmp(argv[1], "cuda") == 0 ? DEVICE_CUDA : DEVICE_CPU;
    bool self_test = strcmp(argv[2], "self-test") == 0;
    if (kind == DEVICE_CPU && !self_test)
        setenv("UFMSWEEP_KERNELS", argv[2], 1);
    Device *device;
    Error error;
    if (device_open(kind, 0, &device, &error) != STATUS_OK) {
        printf("skip %s\n", error.text);
        return EXIT_SKIPPED;
    }
    int status = self_test ? run_self_test(device) : run_path(device, argv[2], argc > 3 ? argv[3] : "");
    device_close(device);
    return status;
}
