// The engine's side of the step benchmarks; peer_ufmsweep.py drives it. It creates one pack, in two parts
// if a trainer would, and prints the device's description. Then, for each number on its standard input, it
// trains that many more epochs and prints the wall seconds and the processor seconds that they took, and the
// first member's training error.
#include "common/base/clock.h"
#include "worker/engine/engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define USAGE                                                                                                \
    "usage: step_timer cpu[:THREADS]|cuda fp32|tf32|bf16 sgd|adam|adamw|muon relu|silu|gelu|tanh FILE\n"     \
    "                  ROWS INPUTS[:EMBEDDED] OUTPUTS BATCH RATE DECAY VALIDATION MEMBERS WIDTH...\n"        \
    "FILE holds float32 inputs [ROWS][INPUTS] and then targets [ROWS][OUTPUTS]. Unless VALIDATION is 0,\n"   \
    "each epoch ends by evaluating that many rows and keeping the weights, as early stopping does."

enum {
    ARG_DEVICE = 1,
    ARG_PRECISION,
    ARG_OPTIMIZER,
    ARG_ACTIVATION,
    ARG_FILE,
    ARG_ROWS,
    ARG_INPUTS,
    ARG_OUTPUTS,
    ARG_BATCH,
    ARG_RATE,
    ARG_DECAY,
    ARG_VALIDATION,
    ARG_MEMBERS,
    ARG_WIDTHS
};

typedef struct {
    PackSpec spec;
    MemberSpec member; // what all members share; each has its own seed
    MemberSpec *members;
    float *data, *weights;
    int64_t *diverged_at;
    bool *everyone;
    double *squared_errors;
    Device *device;
    PackSpec parts[2];
    Pack *packs[2];
} Timer;

static Status parse_count(const char *text, int limit, int *count, Error *error) {
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (value < 1 || value > limit || (*end != '\0' && *end != '\n'))
        return BAD_INPUT(error, "'%s': expected a whole number from 1 to %d", text, limit);
    *count = (int)value;
    return STATUS_OK;
}

static Status parse_float(const char *text, float *value, Error *error) {
    char *end = NULL;
    *value = strtof(text, &end);
    return end != text && *end == '\0' ? STATUS_OK : BAD_INPUT(error, "'%s': expected a number", text);
}

// `names` ends with NULL.
static Status parse_choice(const char *text, const char *const *names, int *choice, Error *error) {
    for (*choice = 0; names[*choice]; ++*choice)
        if (strcmp(text, names[*choice]) == 0)
            return STATUS_OK;
    return BAD_INPUT(error, "'%s' is unknown\n%s", text, USAGE);
}

static Status parse_choices(PackSpec *spec, char **argv, Error *error) {
    static const char *const precisions[] = {"fp32", "tf32", "bf16", NULL};
    static const char *const optimizers[] = {"sgd", "adam", "adamw", "muon", NULL};
    static const char *const activations[] = {"relu", "silu", "gelu", "tanh", NULL};
    int precision, optimizer, activation;
    TRY(parse_choice(argv[ARG_PRECISION], precisions, &precision, error));
    TRY(parse_choice(argv[ARG_OPTIMIZER], optimizers, &optimizer, error));
    TRY(parse_choice(argv[ARG_ACTIVATION], activations, &activation, error));
    spec->precision = (Precision)precision;
    spec->optimizer = (Optimizer)optimizer;
    spec->activation = (Activation)activation;
    return STATUS_OK;
}

static Status parse_arguments(Timer *timer, int argc, char **argv, Error *error) {
    PackSpec *spec = &timer->spec;
    *spec = (PackSpec){.architecture.depth = argc - ARG_WIDTHS, .epochs = MAX_EPOCHS};
    timer->member = (MemberSpec){.shuffle = true, .beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e-8};
    if (spec->architecture.depth < 1 || spec->architecture.depth > MAX_DEPTH)
        return BAD_INPUT(error, USAGE);
    TRY(parse_choices(spec, argv, error));
    TRY(parse_count(argv[ARG_ROWS], MAX_ROWS, &spec->rows[SPLIT_TRAIN], error));
    char *embedded = argv[ARG_INPUTS];
    TRY(parse_count(strsep(&embedded, ":"), MAX_WIDTH, &spec->input_count, error));
    if (embedded)
        TRY(parse_count(embedded, spec->input_count, &spec->embedded, error));
    TRY(parse_count(argv[ARG_OUTPUTS], MAX_TARGETS, &timer->member.outputs, error));
    TRY(parse_count(argv[ARG_BATCH], spec->rows[SPLIT_TRAIN], &spec->batch_size, error));
    TRY(parse_float(argv[ARG_RATE], &timer->member.learning_rate, error));
    TRY(parse_float(argv[ARG_DECAY], &timer->member.weight_decay, error));
    if (strcmp(argv[ARG_VALIDATION], "0") != 0)
        TRY(parse_count(argv[ARG_VALIDATION], spec->rows[SPLIT_TRAIN], &spec->rows[SPLIT_VALIDATION], error));
    TRY(parse_count(argv[ARG_MEMBERS], MAX_JOBS, &spec->member_count, error));
    for (int i = 0; i < spec->architecture.depth; i++)
        TRY(parse_count(argv[ARG_WIDTHS + i], MAX_WIDTH, &spec->architecture.widths[i], error));
    return STATUS_OK;
}

static Status read_data(Timer *timer, const char *path, Error *error) {
    size_t rows = timer->spec.rows[SPLIT_TRAIN],
           count = rows * (timer->spec.input_count + timer->member.outputs);
    timer->data = calloc(count, sizeof(float));
    if (!timer->data)
        return NO_MEMORY(error);
    timer->member.inputs[SPLIT_TRAIN] = timer->member.inputs[SPLIT_VALIDATION] = timer->data;
    timer->member.targets[SPLIT_TRAIN] = timer->member.targets[SPLIT_VALIDATION] =
        timer->data + rows * timer->spec.input_count;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL_ERRNO(error, "cannot open %s", path);
    size_t read = fread(timer->data, sizeof(float), count, file);
    (void)fclose(file);
    return read == count ? STATUS_OK : BAD_INPUT(error, "%s holds fewer than %zu numbers", path, count);
}

static Status create_pack(Timer *timer, Error *error) {
    int count = timer->spec.member_count;
    Shape shape = {timer->spec.architecture, timer->spec.input_count, timer->member.outputs,
                   timer->spec.embedded};
    timer->spec.members = timer->members = calloc(count, sizeof *timer->members);
    timer->weights = calloc(shape_parameter_count(&shape), sizeof(float));
    timer->diverged_at = calloc(count, sizeof(int64_t));
    timer->squared_errors = calloc((size_t)count * shape.outputs, sizeof(double));
    timer->everyone = calloc(count, sizeof(bool));
    if (!timer->members || !timer->everyone || !timer->weights || !timer->diverged_at ||
        !timer->squared_errors)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        timer->members[i] = timer->member;
        timer->members[i].seed = i;
        timer->everyone[i] = true;
    }
    timer->parts[0] = timer->parts[1] = timer->spec;
    TRY(pack_fastest_size(timer->device, &timer->spec, &timer->parts[0].member_count, error));
    timer->parts[1].members += timer->parts[0].member_count;
    timer->parts[1].member_count -= timer->parts[0].member_count;
    for (int part = 0; part < 2 && timer->parts[part].member_count > 0; part++) {
        const PackSpec *spec = &timer->parts[part];
        TRY(pack_create(timer->device, spec, &timer->packs[part], error));
        if (spec->rows[SPLIT_VALIDATION] > 0)
            TRY(pack_make_room_to_keep(timer->packs[part], error));
        for (int i = 0; i < spec->member_count; i++) {
            draw_initial_weights(&shape, spec->members[i].seed, 1, timer->weights);
            TRY(pack_set_state(timer->packs[part], i, timer->weights, NULL, error));
        }
    }
    return STATUS_OK;
}

static Status train_part(Timer *timer, int part, int64_t first_step, int64_t step_count, Error *error) {
    Pack *pack = timer->packs[part];
    int64_t *diverged_at = timer->diverged_at + part * timer->parts[0].member_count;
    if (timer->spec.rows[SPLIT_VALIDATION] == 0)
        return pack_train(pack, first_step, step_count, diverged_at, error);
    for (int64_t done = 0, epoch = steps_per_epoch(&timer->spec); done < step_count; done += epoch) {
        TRY(pack_train(pack, first_step + done, epoch, diverged_at, error));
        TRY(pack_evaluate(pack, SPLIT_VALIDATION, timer->member.outputs, timer->squared_errors, error));
        pack_keep_weights(pack, timer->everyone);
    }
    return STATUS_OK;
}

static Status time_steps(Timer *timer, int64_t first_step, int64_t step_count, Error *error) {
    double started = clock_now();
    clock_t processor_started = clock();
    for (int part = 0; part < 2 && timer->packs[part]; part++)
        TRY(train_part(timer, part, first_step, step_count, error));
    double processor = (double)(clock() - processor_started) / CLOCKS_PER_SEC, wall = clock_now() - started;
    for (int i = 0; i < timer->spec.member_count; i++)
        if (timer->diverged_at[i] != NOT_DIVERGED)
            return FAIL(error, "member %d diverged, so its time means nothing", i);

    TRY(pack_evaluate(timer->packs[0], SPLIT_TRAIN, timer->member.outputs, timer->squared_errors, error));
    double squared_error = 0;
    for (int i = 0; i < timer->member.outputs; i++)
        squared_error += timer->squared_errors[i];
    printf("%.9f %.9f %.9g\n", wall, processor, squared_error / timer->spec.rows[SPLIT_TRAIN]);
    return STATUS_OK;
}

static Status serve_requests(Timer *timer, Error *error) {
    char line[32];
    for (int64_t step = 0; fgets(line, sizeof line, stdin);) {
        int epochs = 0;
        TRY(parse_count(line, MAX_EPOCHS, &epochs, error));
        int64_t step_count = (int64_t)epochs * steps_per_epoch(&timer->spec);
        TRY(time_steps(timer, step, step_count, error));
        step += step_count;
    }
    return STATUS_OK;
}

static Status run(Timer *timer, int argc, char **argv, Error *error) {
    TRY(parse_arguments(timer, argc, argv, error));
    bool on_gpu = strcmp(argv[ARG_DEVICE], "cuda") == 0;
    int threads = 1;
    if (strncmp(argv[ARG_DEVICE], "cpu:", strlen("cpu:")) == 0)
        TRY(parse_count(argv[ARG_DEVICE] + strlen("cpu:"), MAX_THREADS, &threads, error));
    else if (!on_gpu && strcmp(argv[ARG_DEVICE], "cpu") != 0)
        return BAD_INPUT(error, USAGE);
    TRY(read_data(timer, argv[ARG_FILE], error));
    TRY(device_open(on_gpu ? DEVICE_CUDA : DEVICE_CPU, 0, &timer->device, error));
    device_set_threads(timer->device, threads);
    TRY(create_pack(timer, error));
    if (*device_info(timer->device)->warning)
        return FAIL(error, "%s", device_info(timer->device)->warning);
    printf("%s, ", device_info(timer->device)->name);
    if (timer->packs[1])
        printf("%d members on %s, and then ", timer->parts[0].member_count, pack_path(timer->packs[0]));
    printf("%s kernels\n", pack_path(timer->packs[timer->packs[1] != NULL]));
    return serve_requests(timer, error);
}

int main(int argc, char **argv) {
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    Timer timer = {0};
    Error error;
    Status status = run(&timer, argc, argv, &error);
    if (status != STATUS_OK)
        (void)fprintf(stderr, "step_timer: %s\n", error.text);
    pack_destroy(timer.packs[0]);
    pack_destroy(timer.packs[1]);
    device_close(timer.device);
    free(timer.squared_errors);
    free(timer.diverged_at);
    free(timer.everyone);
    free(timer.weights);
    free(timer.members);
    free(timer.data);
    return status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
