// Like self_test.c, this measures the gap between two results against the distance travelled, but tensor by
// tensor: one wrong layer of twenty would be lost in the whole.
#include "worker/engine/resnet/check.h"

#include "worker/engine/device.h"
#include "worker/engine/plain.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 4, OUTPUTS = 2, HEIGHT = 21, WIDTH = 45, RESIZED_HEIGHT = 25, RESIZED_WIDTH = 37 };

typedef struct {
    float *state;
    double errors[OUTPUTS];
} Findings;

typedef struct {
    uint8_t pixels[ROWS * HEIGHT * WIDTH * IMAGE_CHANNELS];
    float targets[ROWS * OUTPUTS];
    MemberSpec member;
    PackSpec spec;
    float *start;
    Findings trusted, tested;
} ResnetTrial;

void settle_relus(uint64_t seed, float *state) {
    uint64_t key = random_key(seed, RANDOM_SELF_TEST, 1);
    for (int i = 0; i < RESNET_UNITS; i++) {
        ResnetUnit unit = resnet_unit(i);
        for (int c = 0; c < unit.outputs; c++) {
            float shift = unit.role == UNIT_SHORTCUT ? 0.1f : 1;
            state[unit.scale_at + c] = 0.25f + 0.05f * random_signed_unit(key, unit.scale_at + c);
            state[unit.shift_at + c] = c % 3 == 0 ? -shift : shift;
        }
    }
}

// The images differ in contrast, or the batch norms of the last maps would magnify little but rounding.
static void draw_data(ResnetTrial *trial) {
    uint64_t key = random_key(0, RANDOM_SELF_TEST, 2);
    int image = COUNT_OF(trial->pixels) / ROWS;
    for (int i = 0; i < COUNT_OF(trial->pixels); i++)
        trial->pixels[i] = (uint8_t)(random_bits(key, i) % (256 >> (i / image)));
    for (int i = 0; i < COUNT_OF(trial->targets); i++)
        trial->targets[i] = 3 * random_signed_unit(key, i);
}

static Status set_up(ResnetTrial *trial, Precision precision, Error *error) {
    draw_data(trial);
    trial->member = (MemberSpec){
        .outputs = OUTPUTS, .targets = {trial->targets}, .shuffle = true, .learning_rate = 0.01f};
    trial->spec =
        (PackSpec){.architecture = RESNET18,
                   .rows = {ROWS},
                   .batch_size = ROWS,
                   .epochs = 1,
                   .precision = precision,
                   .member_count = 1,
                   .members = &trial->member,
                   .images = {{trial->pixels}, {HEIGHT, WIDTH}, .resized = {RESIZED_HEIGHT, RESIZED_WIDTH}}};
    Shape shape = member_shape(&trial->spec, 0);
    size_t count = shape_parameter_count(&shape);
    trial->start = malloc(3 * count * sizeof(float));
    if (!trial->start)
        return NO_MEMORY(error);
    trial->trusted.state = trial->start + count;
    trial->tested.state = trial->start + 2 * count;
    // Uniform weights serve as well as draw_initial_weights's, and take a tenth of the time.
    uint64_t key = random_key(0, RANDOM_SELF_TEST, 3);
    for (size_t i = 0; i < count; i++)
        trial->start[i] = i < RESNET_STATISTICS ? 0.5f : 0.03f * random_signed_unit(key, i);
    settle_relus(0, trial->start);
    return STATUS_OK;
}

static Status exercise(Pack *pack, const float *start, Findings *outcome, Error *error) {
    int64_t diverged_at;
    TRY(pack_set_state(pack, 0, start, NULL, error));
    TRY(pack_evaluate(pack, SPLIT_TRAIN, OUTPUTS, outcome->errors, error));
    TRY(pack_train(pack, 0, 1, &diverged_at, error));
    return pack_get_state(pack, 0, outcome->state, NULL, error);
}

static Status run(const ResnetTrial *trial, Backend *backend, Findings *outcome, Error *error) {
    Pack *pack;
    TRY(pack_create_on(&plain_path, backend, &trial->spec, &pack, error));
    Status status = exercise(pack, trial->start, outcome, error);
    pack_destroy(pack);
    return status;
}

static double distance(const float *a, const float *b, const ResnetTensor *tensor) {
    double sum = 0;
    for (size_t i = tensor->at; i < tensor->at + tensor->count; i++)
        sum += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
    return sqrt(sum);
}

static Status require_within(double gap, double tolerance, const char *what, Error *error) {
    return gap <= tolerance ? STATUS_OK : FAIL(error, "its %s was off by %.3g%%", what, 100 * gap);
}

static Status compare(const ResnetTrial *trial, Error *error) {
    // Batch norm magnifies rounding. A wrong kernel is off by 100% or more.
    static const double tolerances[] = {
        [PRECISION_FP32] = 0.05, [PRECISION_TF32] = 0.25, [PRECISION_BF16] = 0.6};
    double tolerance = tolerances[trial->spec.precision];
    const Findings *trusted = &trial->trusted, *tested = &trial->tested;
    for (int i = 0; i < OUTPUTS; i++)
        TRY(require_within(fabs(tested->errors[i] / trusted->errors[i] - 1), tolerance / 10, "error", error));
    for (int i = RESNET_TENSORS - 1; i >= 0; i--) {
        ResnetTensor tensor = resnet_tensor(OUTPUTS, i);
        double travelled = distance(trusted->state, trial->start, &tensor);
        double gap = distance(trusted->state, tested->state, &tensor);
        TRY(require_within(gap / travelled, tolerance, tensor.name, error));
    }
    return STATUS_OK;
}

static Status check(ResnetTrial *trial, Backend *backend, Precision precision, Error *error) {
    Backend cpu = cpu_backend();
    TRY(set_up(trial, precision, error));
    TRY(run(trial, backend, &trial->tested, error));
    TRY(run(trial, &cpu, &trial->trusted, error));
    TRY_IN(compare(trial, error), error, "ResNet-18 failed its check against the CPU");
    return STATUS_OK;
}

Status check_resnet_against_cpu(Backend *backend, Precision precision, Error *error) {
    ResnetTrial *trial = calloc(1, sizeof *trial);
    if (!trial)
        return NO_MEMORY(error);
    Status status = check(trial, backend, precision, error);
    free(trial->start);
    free(trial);
    return status;
}
