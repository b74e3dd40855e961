#include "worker/trainer/timing.h"

#include "common/base/clock.h"
#include "common/base/macros.h"
#include "worker/trainer/member.h"

enum { BATCHES = 4 };
static const double SECONDS_A_MEASUREMENT = 0.1;

// A ResNet gets one batch, since a short last one might not suit it, and images that need no resizing.
Timing timing_of(const Job *job, JobContext context, int members) {
    int batch = job_batch_size(job, context.dataset);
    int64_t rows = (int64_t)batch * (dataset_has_images(context.dataset) ? 1 : BATCHES);
    return (Timing){.settings = job->settings,
                    .shape = job_shape(job, context),
                    .image_size = context.dataset->images.resized,
                    .rows = (int)MIN(rows, job_train_rows(job, context.dataset)),
                    .batch_size = batch,
                    .members = members};
}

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

static Status make_up_pack(const Timing *timing, Arena *arena, PackSpec *spec, Error *error) {
    Shape shape = timing->shape;
    ImageSize size = timing->image_size;
    int rows = timing->rows;
    const float *inputs = made_up_rows(arena, (size_t)rows * shape.inputs, 0);
    const float *targets = made_up_rows(arena, (size_t)rows * shape.outputs, 1);
    const void *pixels = made_up_rows(arena, rows * image_bytes(size) / sizeof(float) + 1, 2);
    MemberSpec *members = ARENA_NEW(arena, MemberSpec, timing->members);
    if (!inputs || !targets || !pixels || !members)
        return NO_MEMORY(error);
    for (int i = 0; i < timing->members; i++) {
        members[i] = member_spec_from(&timing->settings, shape.outputs);
        members[i].inputs[SPLIT_TRAIN] = inputs;
        members[i].targets[SPLIT_TRAIN] = targets;
        members[i].learning_rate = 1e-4f; // one that diverged would take no time
    }
    *spec = (PackSpec){.architecture = shape.architecture,
                       .input_count = shape.inputs,
                       .embedded = shape.embedded,
                       .rows = {rows, 0},
                       .batch_size = timing->batch_size,
                       .epochs = MAX_EPOCHS,
                       .precision = setting_int(&timing->settings, KEY_PRECISION),
                       .activation = setting_int(&timing->settings, KEY_ACTIVATION),
                       .optimizer = setting_int(&timing->settings, KEY_OPTIMIZER),
                       .member_count = timing->members,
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

Status timing_take(const Timing *timing, Device *device, double *seconds, Error *error) {
    Arena arena = {0};
    PackSpec spec;
    Pack *pack = NULL;
    Status status = make_up_pack(timing, &arena, &spec, error);
    if (status == STATUS_OK)
        status = pack_create(device, &spec, &pack, error);
    if (status == STATUS_OK)
        status = time_pack(pack, &spec, &arena, seconds, error);
    if (pack)
        pack_destroy(pack);
    arena_free(&arena);
    return status;
}
