// Hands the engine's ResNet to torchvision_check.py: a line of JSON, then arrays in binary.
//
//   resnet_dump cpu|cuda case INDEX     pixels, targets, the states before and after, predictions, features
//   resnet_dump cpu|cuda forward ROWS HEIGHT WIDTH RESIZED_HEIGHT RESIZED_WIDTH OUTPUTS
//                                       reads a state and pixels after the line, and writes predictions
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/resnet/cases.h"
#include "worker/engine/resnet/arithmetic.h"
#include "worker/engine/schedule.h"

enum { CASE_WORDS = 4, FORWARD_WORDS = 9 };

static void print_tensors(int outputs) {
    printf("\"tensors\": {");
    for (int i = 0; i < RESNET_TENSORS; i++) {
        ResnetTensor tensor = resnet_tensor(outputs, i);
        printf("%s\"%s\": [%zu", i ? ", " : "", tensor.name, tensor.at);
        for (int axis = 0; axis < tensor.rank; axis++)
            printf(", %d", tensor.dimensions[axis]);
        printf("]");
    }
    printf("}}\n");
    (void)fflush(stdout);
}

static void print_steps(const PackSpec *spec, int steps) {
    printf("\"steps\": [");
    for (int step = 0; step < steps; step++) {
        StepRows rows = step_rows(spec, spec->members, step);
        printf("%s{\"rate\": %.9g, \"rows\": [", step ? ", " : "", scheduled_rate(spec, spec->members, step));
        for (int i = 0; i < rows_of_step(spec, step); i++)
            printf("%s%d", i ? ", " : "", step_row(&rows, i));
        printf("]}");
    }
    printf("], ");
}

static void print_settings(const PackSpec *spec, int steps) {
    const MemberSpec *member = spec->members;
    const Images *images = &spec->images;
    printf("{\"rows\": %d, \"outputs\": %d, \"stored\": [%d, %d], \"resized\": [%d, %d], ",
           spec->rows[SPLIT_TRAIN], member->outputs, images->stored.height, images->stored.width,
           images->resized.height, images->resized.width);
    printf("\"momentum\": %.9g, \"weight_decay\": %.9g, \"feature_decay\": %.9g, ", member->momentum,
           member->weight_decay, member->feature_decay);
    printf("\"mean_loss\": %d, \"feature_penalty\": %d, ", member->loss == LOSS_MEAN,
           member->penalty == PENALTY_FEATURES);
    print_steps(spec, steps);
    print_tensors(member->outputs);
}

static Status put(const void *items, size_t size, size_t count, Error *error) {
    return fwrite(items, size, count, stdout) == count ? STATUS_OK : FAIL_ERRNO(error, "cannot write");
}

static Status dump_case(Device *device, int index, Case *problem, Pack **pack, Error *error) {
    REQUIRE(index >= 0 && index < CASE_COUNT, error, "there is no case %d", index);
    TRY(case_create(index, problem, error));
    TRY(pack_create(device, &problem->spec, pack, error));
    TRY(case_train(problem, *pack, 0, problem->steps, error));
    TRY(case_evaluate(problem, *pack, error));
    size_t rows = problem->spec.rows[SPLIT_TRAIN], outputs = problem->member.outputs;
    print_settings(&problem->spec, problem->steps);
    TRY(put(problem->pixels, 1, rows * image_bytes(problem->spec.images.stored), error));
    TRY(put(problem->targets, sizeof(float), rows * outputs, error));
    TRY(put(problem->start, sizeof(float), problem->count, error));
    TRY(put(problem->state, sizeof(float), problem->count, error));
    TRY(put(problem->predictions, sizeof(float), (rows - 1) * outputs, error));
    return put(problem->features, sizeof(float), (rows - 1) * RESNET_FEATURES, error);
}

static Status dump_forward(Device *device, const int *numbers, Case *problem, Pack **pack, Error *error) {
    int rows = numbers[0], outputs = numbers[5];
    Images images = {{NULL}, {numbers[1], numbers[2]}, .resized = {numbers[3], numbers[4]}};
    size_t count = shape_parameter_count(&(Shape){RESNET18, .outputs = outputs});
    size_t bytes = rows * image_bytes(images.stored), values = (size_t)rows * outputs;
    images.pixels[SPLIT_TRAIN] = problem->pixels = malloc(bytes);
    problem->start = calloc(count + values, sizeof(float));
    if (!problem->pixels || !problem->start)
        return NO_MEMORY(error);
    float *predictions = problem->start + count; // and, until they are written, the targets
    printf("{");
    print_tensors(outputs);
    CHECK(fread(problem->start, sizeof(float), count, stdin) == count, error);
    CHECK(fread(problem->pixels, 1, bytes, stdin) == bytes, error);
    problem->member = (MemberSpec){.outputs = outputs, .targets = {predictions}};
    PackSpec spec = {.architecture = RESNET18, .rows = {rows}, .batch_size = rows, .images = images};
    spec.member_count = 1;
    spec.members = &problem->member;
    TRY(pack_create(device, &spec, pack, error));
    TRY(pack_set_state(*pack, 0, problem->start, NULL, error));
    TRY(pack_forward(*pack, 0, SPLIT_TRAIN, 0, rows, predictions, NULL, error));
    return put(predictions, sizeof(float), values, error);
}

static Status dump(int argc, char **argv, Error *error) {
    REQUIRE(argc == CASE_WORDS || argc == FORWARD_WORDS, error, "see dump.c for the arguments");
    int numbers[FORWARD_WORDS] = {0};
    for (int i = 3; i < argc; i++)
        numbers[i - 3] = (int)strtol(argv[i], NULL, 10);
    Device *device;
    TRY(device_open(strcmp(argv[1], "cuda") == 0 ? DEVICE_CUDA : DEVICE_CPU, 0, &device, error));
    Case problem = {0};
    Pack *pack = NULL;
    Status status = argc == CASE_WORDS ? dump_case(device, numbers[0], &problem, &pack, error)
                                       : dump_forward(device, numbers, &problem, &pack, error);
    pack_destroy(pack);
    case_destroy(&problem);
    device_close(device);
    return status;
}

int main(int argc, char **argv) {
    Error error;
    if (dump(argc, argv, &error) == STATUS_OK)
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "resnet_dump: %s\n", error.text);
    return EXIT_FAILURE;
}
