// Times ResNet-18's training steps on random images, for resnet_step.py. It prints the device; then for each
// number of steps that it reads, it takes them and prints the seconds on the clock and on the processor.
#include "worker/engine/resnet/operations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define USAGE "usage: resnet_timer cpu|cuda fp32|tf32|bf16 THREADS BATCH HEIGHT WIDTH"

enum { ARG_DEVICE = 1, ARG_PRECISION, ARG_THREADS, ARG_BATCH, ARG_HEIGHT, ARG_WIDTH, ARG_COUNT };
enum { OUTPUTS = 2, BATCHES = 4 };

typedef struct {
    PackSpec spec;
    MemberSpec member;
    int threads;
    uint8_t *pixels;
    float *targets, *state;
    Device *device;
    Pack *pack;
} Timer;

static Status parse(int argc, char **argv, Timer *timer, Error *error) {
    static const char *const precisions[] = {"fp32", "tf32", "bf16"};
    int numbers[ARG_COUNT], precision = 0;
    if (argc != ARG_COUNT)
        return BAD_INPUT(error, USAGE);
    while (strcmp(argv[ARG_PRECISION], precisions[precision]) != 0)
        if (++precision == COUNT_OF(precisions))
            return BAD_INPUT(error, USAGE);
    for (int i = ARG_THREADS; i < ARG_COUNT; i++) {
        numbers[i] = (int)strtol(argv[i], NULL, 10);
        if (numbers[i] < 1 || numbers[i] > MAX_IMAGE_SIDE)
            return BAD_INPUT(error, USAGE);
    }
    ImageSize size = {numbers[ARG_HEIGHT], numbers[ARG_WIDTH]};
    timer->threads = numbers[ARG_THREADS];
    timer->member = (MemberSpec){
        .outputs = OUTPUTS, .shuffle = true, .learning_rate = 1e-3f, .momentum = 0.9f, .weight_decay = 1e-3f};
    timer->spec = (PackSpec){.architecture = RESNET18,
                             .rows = {BATCHES * numbers[ARG_BATCH]},
                             .batch_size = numbers[ARG_BATCH],
                             .epochs = MAX_EPOCHS,
                             .precision = (Precision)precision,
                             .member_count = 1,
                             .members = &timer->member,
                             .images = {{NULL}, size, .resized = size}};
    return STATUS_OK;
}

static Status draw_problem(Timer *timer, Error *error) {
    Shape shape = member_shape(&timer->spec, 0);
    size_t rows = timer->spec.rows[SPLIT_TRAIN], bytes = rows * image_bytes(timer->spec.images.stored);
    timer->spec.images.pixels[SPLIT_TRAIN] = timer->pixels = malloc(bytes);
    timer->member.targets[SPLIT_TRAIN] = timer->targets = malloc(rows * OUTPUTS * sizeof(float));
    timer->state = malloc(shape_parameter_count(&shape) * sizeof(float));
    if (!timer->pixels || !timer->targets || !timer->state)
        return NO_MEMORY(error);
    for (size_t i = 0; i < bytes; i++)
        timer->pixels[i] = (uint8_t)random_bits(0, i);
    for (size_t i = 0; i < rows * OUTPUTS; i++)
        timer->targets[i] = random_signed_unit(1, i);
    draw_initial_weights(&shape, 0, 1, timer->state);
    return STATUS_OK;
}

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static Status answer_requests(const Timer *timer, Error *error) {
    char line[32];
    for (int64_t step = 0; fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        int64_t steps = strtol(line, NULL, 10), diverged_at;
        double wall = seconds_on(CLOCK_MONOTONIC), processor = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        TRY(pack_train(timer->pack, step, steps, &diverged_at, error));
        if (diverged_at != NOT_DIVERGED)
            return FAIL(error, "the network diverged");
        printf("%.6f %.6f\n", seconds_on(CLOCK_MONOTONIC) - wall,
               seconds_on(CLOCK_PROCESS_CPUTIME_ID) - processor);
        step += steps;
    }
    return STATUS_OK;
}

static Status run(int argc, char **argv, Timer *timer, Error *error) {
    TRY(parse(argc, argv, timer, error));
    TRY(draw_problem(timer, error));
    DeviceKind kind = strcmp(argv[ARG_DEVICE], "cuda") == 0 ? DEVICE_CUDA : DEVICE_CPU;
    TRY(device_open(kind, 0, &timer->device, error));
    device_set_threads(timer->device, timer->threads);
    TRY(pack_create(timer->device, &timer->spec, &timer->pack, error));
    TRY(pack_set_state(timer->pack, 0, timer->state, NULL, error));
    printf("%s\n", device_info(timer->device)->name);
    return answer_requests(timer, error);
}

int main(int argc, char **argv) {
    Timer timer = {0};
    Error error;
    Status status = run(argc, argv, &timer, &error);
    if (status != STATUS_OK)
        (void)fprintf(stderr, "resnet_timer: %s\n", error.text);
    pack_destroy(timer.pack);
    device_close(timer.device);
    free(timer.pixels);
    free(timer.targets);
    free(timer.state);
    return status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
