#include "cli/commands.h"

#include "common/base/version.h"
#include "common/message/ranks.h"
#include "common/results/file.h"
#include "common/ufm/linear.h"
#include "worker/placing.h"

#include "worker/engine/engine.h"

#include <stdio.h>

static bool test_device(const char *label, DeviceKind kind, int index) {
    Device *device = NULL;
    Error error;
    Status status = device_open(kind, index, &device, &error);
    if (status == STATUS_OK) {
        const DeviceInfo *info = device_info(device);
        status = device_self_test(device, &error);
        printf("%-9s %s%s%s; kernels: %s", label, info->name, info->uuid[0] ? ", " : "", info->uuid,
               info->kernels);
        if (info->memory)
            printf("; %s free", format_bytes((double)info->memory).text);
        printf("\n");
        if (info->warning[0])
            printf("%-9s warning: %s\n", "", info->warning);
        Buffer fit = {0};
        if (status == STATUS_OK)
            status = device_describe_fit(device, "          ", &fit, &error);
        fputs(buffer_text(&fit), stdout);
        buffer_free(&fit);
        device_close(device);
        label = "";
    }
    printf("%-9s self-test %s%s\n", label,
           status == STATUS_OK ? "passed" : "FAILED: ", status == STATUS_OK ? "" : error.text);
    return status == STATUS_OK;
}

static Status run(const Arguments *arguments, Error *error) {
    (void)arguments;
    Buffer mpi = {0};
    ranks_describe_library(&mpi);
    printf("%-9s %s (%s), numerics revision %d\n", "ufmsweep", PROGRAM_VERSION, PROGRAM_COMMIT,
           NUMERICS_REVISION);
    printf("%-9s %s\n", "MPI", buffer_text(&mpi));
    printf("%-9s %s%s\n", "HDF5", results_library_version().text, ranks_have_mpi() ? ", parallel" : "");
    printf("%-9s %s\n", "BLAS", linear_library());
    buffer_free(&mpi);

    int failures = !test_device("CPU", DEVICE_CPU, 0), gpu_count = 0;
    DeviceInfo gpus[MAX_GPUS];
    Error why;
    if (device_list_gpus(gpus, MAX_GPUS, &gpu_count, &why) != STATUS_OK) {
        printf("%-9s none: %s\n", "GPU", why.text);
        gpu_count = 0;
    }
    for (int i = 0; i < gpu_count; i++) {
        char label[16];
        snprintf(label, sizeof label, "GPU %d", i);
        failures += !test_device(label, DEVICE_CUDA, i);
    }
    return failures ? FAIL(error, "%s failed the self-test", format_count(failures, "device").text)
                    : STATUS_OK;
}

const Command DOCTOR_COMMAND = {
    "doctor", "[--help]", "Show the libraries and devices in use, and test each device.", 0, 0, .run = run};
