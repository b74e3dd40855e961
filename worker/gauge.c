#include "worker/gauge.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "worker/trainer/train.h"

#include <pthread.h>

enum { BATCHES = 4, LARGEST_CROWD = 256 };
static const double SECONDS_A_MEASUREMENT = 0.1;

static float *made_up_rows(Arena *arena, size_t count, int stream) {
    float *values = ARENA_NEW(arena, float, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = random_signed_unit(random_key(0, RANDOM_SELF_TEST, (uint64_t)stream), i);
    return values;
}

static Status time_steps(Pack *pack, int64_t *diverged_at, double *seconds, Error *error) {
    TRY(pack_train(pack, 0, 1, diverged_at, error)); // the first step also pays for setting up
    double start = clock_now();
    int64_t done = 1;
    do {
        double slice_start = clock_now();
        TRY(pack_train(pack, done, done, diverged_at, error));
        *seconds = (clock_now() - slice_start) / (double)done;
        done *= 2;
    } while (clock_now() - start < SECONDS_A_MEASUREMENT / 2);
    return STATUS_OK;
}

// A ResNet gets one batch, since a short last one might not suit it, and images that need no resizing.
static Status make_up_pack(const Job *job, JobContext context, int together, Arena *arena, PackSpec *spec,
                           Error *error) {
    Shape shape = job_shape(job, context);
    int batch = job_batch_size(job, context.dataset),
        batches = dataset_has_images(context.dataset) ? 1 : BATCHES;
    int rows = (int)MIN((int64_t)batches * batch, job_train_rows(job, context.dataset));
    ImageSize size = context.dataset->images.resized;
    const float *inputs = made_up_rows(arena, (size_t)rows * shape.inputs, 0);
    const float *targets = made_up_rows(arena, (size_t)rows * shape.outputs, 1);
    const void *pixels = made_up_rows(arena, rows * image_bytes(size) / sizeof(float) + 1, 2);
    MemberSpec *members = ARENA_NEW(arena, MemberSpec, together);
    if (!inputs || !targets || !pixels || !members)
        return NO_MEMORY(error);
    for (int i = 0; i < together; i++) {
        members[i] = member_spec_from(&job->settings, shape.outputs);
        members[i].inputs[SPLIT_TRAIN] = inputs;
        members[i].targets[SPLIT_TRAIN] = targets;
        members[i].learning_rate = 1e-4f; // one that diverged would take no time
    }
    *spec = (PackSpec){.architecture = shape.architecture,
                       .input_count = shape.inputs,
                       .rows = {rows, 0},
                       .batch_size = batch,
                       .epochs = MAX_EPOCHS,
                       .precision = setting_int(&job->settings, KEY_PRECISION),
                       .activation = setting_int(&job->settings, KEY_ACTIVATION),
                       .optimizer = setting_int(&job->settings, KEY_OPTIMIZER),
                       .member_count = together,
                       .members = members,
                       .images = {{pixels, pixels}, size, .resized = size}};
    return STATUS_OK;
}

static Status time_pack(Pack *pack, const PackSpec *spec, Arena *arena, double *seconds, Error *error) {
    Shape shape = member_shape(spec, 0);
    float *weights = ARENA_NEW(arena, float, shape_parameter_count(&shape));
    int64_t *diverged_at = ARENA_NEW(arena, int64_t, spec->member_count);
    if (!weights || !diverged_at)
        return NO_MEMORY(error);
    draw_initial_weights(&shape, 0, 1, weights);
    for (int i = 0; i < spec->member_count; i++)
        TRY(pack_set_state(pack, i, weights, NULL, error));
    TRY(time_steps(pack, diverged_at, seconds, error));
    *seconds /= spec->member_count;
    return STATUS_OK;
}

static Status time_alone(Device *device, const Job *job, JobContext context, int together, double *seconds,
                         Error *error) {
    Arena arena = {0};
    PackSpec spec;
    Pack *pack = NULL;
    Status status = make_up_pack(job, context, together, &arena, &spec, error);
    if (status == STATUS_OK)
        status = pack_create(device, &spec, &pack, error);
    if (status == STATUS_OK)
        status = time_pack(pack, &spec, &arena, seconds, error);
    if (pack)
        pack_destroy(pack);
    arena_free(&arena);
    return status;
}

typedef struct {
    pthread_t thread;
    const Job *job;
    JobContext context;
    double seconds; // 0 if it failed
} Neighbour;

static void *time_neighbour(void *self) {
    Neighbour *neighbour = self;
    Device *device = NULL;
    Error ignored;
    if (device_open(DEVICE_CPU, 0, &device, &ignored) == STATUS_OK)
        time_alone(device, neighbour->job, neighbour->context, 1, &neighbour->seconds, &ignored);
    device_close(device);
    return NULL;
}

static Status time_step(const Gauge *gauge, const Job *job, JobContext context, int together, double *seconds,
                        Error *error) {
    Neighbour neighbours[LARGEST_CROWD];
    int started = 0;
    for (; gauge->kind == DEVICE_CPU && started < MIN(gauge->crowd, LARGEST_CROWD) - 1; started++) {
        neighbours[started] = (Neighbour){.job = job, .context = context};
        if (pthread_create(&neighbours[started].thread, NULL, time_neighbour, &neighbours[started]) != 0)
            break;
    }
    Status status = time_alone(gauge->device, job, context, together, seconds, error);
    for (int i = 0, timed = 1; i < started; i++) {
        pthread_join(neighbours[i].thread, NULL);
        if (status == STATUS_OK && neighbours[i].seconds > 0)
            *seconds += (neighbours[i].seconds - *seconds) / ++timed;
    }
    return status;
}

Status gauge_open(TrainerRequest request, Gauge *gauge, Error *error) {
    *gauge = (Gauge){.time_step = time_step};
    Placement placement;
    Device *device = NULL;
    Status status = place_trainers(&(Ranks){.size = 1}, request, &placement, error);
    if (status == STATUS_OK)
        status = device_open(placement.places[0].kind, placement.places[0].gpu, &device, error);
    if (status == STATUS_OK) {
        device_set_threads(device, request.threads);
        const DeviceInfo *info = device_info(device);
        *gauge = (Gauge){device_label(device),
                         info->kind,
                         placement.count,
                         (double)info->memory,
                         info->has_tensor_cores,
                         device,
                         placement.places[0].cores,
                         1,
                         info->kind == DEVICE_CPU && request.threads == 0,
                         time_step};
    }
    arena_free(&placement.arena);
    return status;
}

void gauge_close(Gauge *gauge) {
    device_close(gauge->device);
    gauge->device = NULL;
}
