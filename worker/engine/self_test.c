// What a trial's verdict means for a device, and the trials that every trainer makes at its start.
#include "worker/engine/device.h"
#include "worker/engine/plain.h"
#include "worker/engine/trial.h"

static Status check_plain_path(Device *device, const PackSpec *like, Error *error) {
    Backend cpu = cpu_backend();
    bool agree = true;
    if (device->info.kind != DEVICE_CPU)
        TRY(trial_compare(like, &plain_path, &device->backend, &cpu, &agree, error));
    if (agree)
        return STATUS_OK;
    device->info.unfit = true;
    error_add_context(error, "%s failed its check against the CPU", device->info.name);
    return STATUS_FAILURE;
}

Status device_check_path(Device *device, const Path *path, const PackSpec *like, Error *error) {
    if (path == &plain_path)
        return check_plain_path(device, like, error);
    Backend cpu = cpu_backend(), *judge = path->rounds_as_plain ? &device->backend : &cpu;
    bool agree;
    Status status = trial_compare(like, path, &device->backend, judge, &agree, error);
    if (status == STATUS_NO_MEMORY || (status == STATUS_OK && agree))
        return status;
    device_drop_path(device, path, error->text);
    return check_plain_path(device, like, error); // a path that faulted may have taken the device with it
}

// Every optimiser, activation and precision comes up, but not every combination: a trainer waits for this.
static const struct {
    Precision precision;
    Optimizer optimizer;
    Activation activation;
    int embedded;
} variants[] = {{PRECISION_FP32, OPTIMIZER_SGD, ACTIVATION_RELU, 0},
                {PRECISION_FP32, OPTIMIZER_ADAMW, ACTIVATION_SILU, 0},
                {PRECISION_FP32, OPTIMIZER_ADAM, ACTIVATION_GELU, 0},
                {PRECISION_FP32, OPTIMIZER_MUON, ACTIVATION_SILU, 3},
                {PRECISION_TF32, OPTIMIZER_SGD, ACTIVATION_RELU, 0},
                {PRECISION_BF16, OPTIMIZER_SGD, ACTIVATION_TANH, 0}};

Status device_self_test(Device *device, Error *error) {
    static const MemberSpec members[] = {
        {.outputs = 3, .shuffle = true, .clip_norm = 1, .schedule = SCHEDULE_COSINE, .warmup = 2},
        {.outputs = 1,
         .shuffle = true,
         .momentum = 0.5f,
         .penalty = PENALTY_FEATURES,
         .schedule = SCHEDULE_STEP}};
    PackSpec like = {.architecture = {2, {48, 35}, ARCHITECTURE_MLP},
                     .input_count = 5,
                     .rows = {53},
                     .batch_size = 21,
                     .member_count = COUNT_OF(members),
                     .members = members};
    for (int variant = 0; variant < COUNT_OF(variants); variant++) {
        like.precision = variants[variant].precision;
        like.optimizer = variants[variant].optimizer;
        like.activation = variants[variant].activation;
        like.embedded = variants[variant].embedded;
        if (like.precision == PRECISION_TF32 && !device->info.has_tensor_cores)
            continue;
        TRY(device_check_path(device, &plain_path, &like, error));
        for (int i = device->fast_path_count - 1; i >= 0; i--)
            if (device->fast_paths[i]->accepts(&device->backend, &like))
                TRY(device_check_path(device, device->fast_paths[i], &like, error));
    }
    return STATUS_OK;
}
