// What the CUDA back end must do besides computing correctly, on the pretend GPU. A fault lasts as long as
// its process, so each test has one of its own.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/pytorch_cases.h"
#include "worker/engine/device.h"
#include "worker/engine/plain.h"
#include "worker/engine/resnet/check.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static Device *gpu;
static Problem *problem;
static Pack *pack;

static Status start_pack(Device *device, Error *error) {
    pack_destroy(pack);
    pack = NULL;
    TRY(pack_create(device, &problem->spec, &pack, error));
    for (int m = 0; m < problem->spec.member_count; m++)
        TRY(pack_set_state(pack, m, problem->weights[m], NULL, error));
    return STATUS_OK;
}

static Status train(int first_step, int end_step, Error *error) {
    int64_t diverged_at[MAX_TEST_MEMBERS];
    return pack_train(pack, first_step, end_step - first_step, diverged_at, error);
}

static Status require_pytorch_weights(int member, Error *error) {
    size_t count = problem_parameter_count(problem, member);
    float *weights = problem_allocate(problem, count, sizeof(float));
    TRY(pack_get_state(pack, member, weights, NULL, error));
    for (size_t i = 0; i < count; i++)
        CHECK(fabs(weights[i] - pytorch_weights[member][i]) < 2e-5, error);
    return STATUS_OK;
}

static Status gpus_are_listed(Error *error) {
    DeviceInfo all[4], some[4];
    int count;
    setenv("FAKE_CUDA_GPUS", "4", 1);
    TRY(device_list_gpus(all, 3, &count, error));
    CHECK(count == 3 && all[2].kind == DEVICE_CUDA && strcmp(all[2].name, "Pretend GPU") == 0, error);
    CHECK(strcmp(all[2].uuid, "GPU-fafafafa-fafa-fafa-fafa-fafafafafa02") == 0, error);
    setenv("CUDA_VISIBLE_DEVICES", "2,0", 1);
    TRY(device_list_gpus(some, 4, &count, error));
    CHECK(count == 2 && strcmp(some[0].uuid, all[2].uuid) == 0 && strcmp(some[1].uuid, all[0].uuid) == 0,
          error);
    Error reason;
    CHECK(device_open(DEVICE_CUDA, 2, &gpu, &reason) == STATUS_FAILURE && strstr(reason.text, "GPU 2"),
          error);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    CHECK(strcmp(device_info(gpu)->uuid, all[2].uuid) == 0 && device_info(gpu)->memory > 0, error);
    return STATUS_OK;
}

static Status a_lack_of_gpus_is_explained(Error *error) {
    DeviceInfo info;
    Error reason;
    int count;
    setenv("FAKE_CUDA_GPUS", "0", 1);
    CHECK(device_list_gpus(&info, 1, &count, &reason) == STATUS_FAILURE && count == 0, error);
    CHECK(strstr(reason.text, "no CUDA-capable device"), error);
    setenv("FAKE_CUDA_GPUS", "1", 1);
    setenv("FAKE_CUDA_CAPABILITY", "3.7", 1);
    CHECK(device_list_gpus(&info, 1, &count, &reason) == STATUS_BAD_INPUT &&
              strstr(reason.text, "capability 3.7"),
          error);
    setenv("FAKE_CUDA_GPUS", "-1", 1);
    CHECK(device_open(DEVICE_CUDA, 0, &gpu, &reason) == STATUS_FAILURE && strstr(reason.text, "driver"),
          error);
    return STATUS_OK;
}

static const MemberSpec members[] = {
    {.outputs = 2}, {.outputs = 1}, {.outputs = 2}, {.outputs = 1}, {.outputs = 1}};

// Only its shape is looked at.
static PackSpec pack_of(int member_count, int width) {
    return (PackSpec){
        {2, {width, width}, ARCHITECTURE_MLP}, .input_count = 3,  .rows = {50}, .batch_size = 16,
        .member_count = member_count,          .members = members};
}

static Status require_path(PackSpec spec, const Path *wanted, Error *error) {
    const Path *path;
    TRY(device_choose_path(gpu, &spec, &path, error));
    REQUIRE(path == wanted, error, "it chose %s, not %s", path->name, wanted->name);
    return STATUS_OK;
}

static Status the_faster_path_is_taken_and_kept(Error *error) {
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    TRY(require_path(pack_of(1, 16), &persistent_path, error));
    TRY(require_path(pack_of(1, 256), &graph_path, error));
    setenv("FAKE_CUDA_BARRIER_US", "100", 1);
    TRY(require_path(pack_of(1, 16), &persistent_path, error)); // it is not timed again
    PackSpec resumed = pack_of(2, 16);
    TRY(require_path(resumed, &graph_path, error));
    resumed.path = "persistent";
    return require_path(resumed, &persistent_path, error);
}

static Status a_pack_is_cut_only_where_that_is_faster(Error *error) {
    setenv("FAKE_CUDA_MULTIPROCESSORS", "4", 1);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    PackSpec spec = pack_of(5, 256);
    int size;
    TRY(pack_fastest_size(gpu, &spec, &size, error));
    CHECK(size == 5, error);
    setenv("FAKE_CUDA_BARRIER_US", "3", 1);
    spec = pack_of(5, 16);
    TRY(pack_fastest_size(gpu, &spec, &size, error));
    CHECK(size == 4, error);
    TRY(require_path(pack_of(4, 16), &persistent_path, error));
    return require_path(pack_of(1, 16), &graph_path, error);
}

static Status start_with_fault_in_wide_products(const char *fault, Error *error) {
    setenv("FAKE_CUDA_FAULT", fault, 1);
    setenv("FAKE_CUDA_FAULT_FROM", "200", 1);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    TRY(device_self_test(gpu, error));
    CHECK(!*device_info(gpu)->warning, error);
    return STATUS_OK;
}

static Status a_graph_that_is_wrong_at_its_real_shape_is_dropped(Error *error) {
    TRY(start_with_fault_in_wide_products("replay", error));
    PackSpec spec = pack_of(5, 256);
    spec.precision = PRECISION_BF16;
    TRY(require_path(spec, &plain_path, error));
    CHECK(strstr(device_info(gpu)->warning, "the graph path is not in use"), error);
    return STATUS_OK;
}

// The graph is checked, and passes, before the fault appears.
static Status require_a_check_of_its_own(PackSpec spec, Error *error) {
    unsetenv("FAKE_CUDA_FAULT");
    setenv("UFMSWEEP_GPU_PATH", "graph", 1);
    device_close(gpu);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    TRY(require_path(pack_of(2, 20), &graph_path, error));
    setenv("FAKE_CUDA_FAULT", "replay", 1);
    TRY(require_path(pack_of(2, 20), &graph_path, error));
    return require_path(spec, &plain_path, error);
}

static Status other_arithmetic_is_another_shape(Error *error) {
    static const MemberSpec clipping[] = {{.outputs = 2}, {.outputs = 1, .clip_norm = 1}};
    PackSpec specs[] = {pack_of(2, 20), pack_of(2, 20), pack_of(2, 20)};
    specs[0].activation = ACTIVATION_TANH;
    specs[1].optimizer = OPTIMIZER_ADAM;
    specs[2].members = clipping;
    for (int i = 0; i < COUNT_OF(specs); i++)
        TRY_IN(require_a_check_of_its_own(specs[i], error), error, "pack %d", i);
    return STATUS_OK;
}

static Status require_refusal(const char *fault, Precision precision, Error *error) {
    TRY(start_with_fault_in_wide_products(fault, error));
    PackSpec spec = pack_of(2, 256);
    spec.precision = precision;
    Error reason;
    CHECK(pack_create(gpu, &spec, &pack, &reason) == STATUS_FAILURE && device_info(gpu)->unfit, error);
    CHECK(strstr(reason.text, "against the CPU"), error);
    return STATUS_OK;
}

static Status a_product_that_is_wrong_at_its_real_shape_is_refused(Error *error) {
    return require_refusal("transpose", PRECISION_TF32, error);
}

static Status tf32_in_place_of_fp32_is_refused(Error *error) {
    return require_refusal("tf32", PRECISION_FP32, error);
}

static Status rounding_that_muon_magnifies_is_no_fault(Error *error) {
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    PackSpec spec = pack_of(2, 20);
    spec.precision = PRECISION_BF16;
    spec.optimizer = OPTIMIZER_MUON;
    spec.activation = ACTIVATION_SILU;
    return require_path(spec, &graph_path, error);
}

// The pretend GPU's kernels could read the host's memory; this shows that they do not.
static Status data_stays_on_the_device(Error *error) {
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    TRY(start_pack(gpu, error));
    size_t rows = problem->spec.rows[SPLIT_TRAIN];
    memset((void *)problem->members[0].inputs[SPLIT_TRAIN], 0xff,
           rows * problem->spec.input_count * sizeof(float));
    memset((void *)problem->members[0].targets[SPLIT_TRAIN], 0xff, rows * sizeof(float));
    problem->members[0].learning_rate = NAN;
    TRY(train(0, PYTORCH_STEPS, error));
    return require_pytorch_weights(0, error);
}

static Status the_environment_cannot_turn_on_tf32(Error *error) {
    setenv("NVIDIA_TF32_OVERRIDE", "1", 1);
    setenv("UFMSWEEP_GPU_PATH", "plain", 1); // the persistent kernel does not use cuBLAS
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    TRY(start_pack(gpu, error));
    TRY(train(0, PYTORCH_STEPS, error));
    return require_pytorch_weights(0, error);
}

static Status state_moves_to_the_cpu(Error *error) {
    enum { MEMBER = 1, PAUSE = 17 }; // it has momentum
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    TRY(start_pack(gpu, error));
    TRY(train(0, PAUSE, error));
    size_t count = problem_parameter_count(problem, MEMBER);
    float *state = problem_allocate(problem, 2 * count, sizeof(float));
    TRY(pack_get_state(pack, MEMBER, state, state + count, error));
    static Device *cpu;
    TRY(device_open(DEVICE_CPU, 0, &cpu, error));
    TRY(start_pack(cpu, error));
    TRY(pack_set_state(pack, MEMBER, state, state + count, error));
    TRY(train(PAUSE, PYTORCH_STEPS, error));
    return require_pytorch_weights(MEMBER, error);
}

// Memory grows until the pack fits, so it runs out at most of the allocations in turn.
static Status running_out_of_memory_leaves_the_device_usable(Error *error) {
    enum { WORKSPACE_MIB = 32 };
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    Status status = STATUS_NO_MEMORY;
    int kib = 0;
    for (; status == STATUS_NO_MEMORY && kib < 1024; kib++) {
        char size[32];
        (void)snprintf(size, sizeof size, "%f", WORKSPACE_MIB + kib / 1024.0);
        setenv("FAKE_CUDA_MEMORY_MIB", size, 1);
        status = start_pack(gpu, error);
    }
    TRY(status);
    CHECK(kib > 100, error);
    TRY(train(0, PYTORCH_STEPS, error));
    return require_pytorch_weights(0, error);
}

static Status a_fault_is_reported(Error *error) {
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    TRY(start_pack(gpu, error));
    setenv("FAKE_CUDA_FAIL_AT", "1", 1);
    Error reason;
    CHECK(train(0, 1, &reason) == STATUS_FAILURE && strstr(reason.text, "illegal memory access"), error);
    CHECK(start_pack(gpu, &reason) == STATUS_FAILURE, error);
    return STATUS_OK;
}

static Status a_gpu_that_miscomputes_is_refused(Error *error) {
    setenv("FAKE_CUDA_FAULT", "stride", 1);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    Error reason;
    CHECK(device_self_test(gpu, &reason) == STATUS_FAILURE && strstr(reason.text, "against the CPU"), error);
    return STATUS_OK;
}

// It is never given images, since it is never created.
static Status create_resnet(ImageSize stored, Error *error) {
    MemberSpec member = {.outputs = 1};
    PackSpec spec = {.architecture = RESNET18,
                     .rows = {2},
                     .batch_size = 2,
                     .member_count = 1,
                     .members = &member,
                     .images = {{NULL}, stored, .resized = {8, 8}}};
    return pack_create(gpu, &spec, &pack, error);
}

static Status require_mlps_train(Error *error) {
    TRY(start_pack(gpu, error));
    TRY(train(0, PYTORCH_STEPS, error));
    return require_pytorch_weights(0, error);
}

static Status only_resnets_need_cudnn(Error *error) {
    setenv("UFMSWEEP_CUDNN", "/nonexistent/libcudnn.so.9", 1);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    Error reason;
    CHECK(create_resnet((ImageSize){8, 8}, &reason) == STATUS_FAILURE, error);
    CHECK(strstr(reason.text, "ResNets need cuDNN"), error);
    return require_mlps_train(error);
}

// Room for the stored images is the last thing to be allocated.
static Status a_resnet_that_does_not_fit_is_freed(Error *error) {
    setenv("FAKE_CUDA_MEMORY_MIB", "150", 1);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    gpu->trusts_resnet[PRECISION_FP32] = true;
    Error reason;
    CHECK(create_resnet((ImageSize){4000, 4000}, &reason) == STATUS_NO_MEMORY, error);
    setenv("FAKE_CUDA_MEMORY_MIB", "33", 1);
    return require_mlps_train(error);
}

static Status an_old_card_takes_a_resnet_in_bf16(Error *error) {
    setenv("FAKE_CUDA_CAPABILITY", "7.0", 1);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    return check_resnet_against_cpu(&gpu->backend, PRECISION_BF16, error);
}

static Status a_wrong_convolution_is_refused(Error *error) {
    setenv("FAKE_CUDA_FAULT", "padding", 1);
    TRY(device_open(DEVICE_CUDA, 0, &gpu, error));
    Error reason;
    CHECK(create_resnet((ImageSize){8, 8}, &reason) == STATUS_FAILURE, error);
    CHECK(strstr(reason.text, "against the CPU: its layer2."), error);
    return STATUS_OK;
}

static int run_in_child(const Test *test) {
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        problem = problem_create(&pytorch_recipe);
        int status = run_tests(test, 1);
        pack_destroy(pack);
        device_close(gpu);
        problem_destroy(problem);
        exit(status);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void) {
    static const Test tests[] = {
        {"GPUs are listed", gpus_are_listed},
        {"a lack of GPUs is explained", a_lack_of_gpus_is_explained},
        {"the faster path is taken, and kept", the_faster_path_is_taken_and_kept},
        {"a pack is cut only where that is faster", a_pack_is_cut_only_where_that_is_faster},
        {"a graph that is wrong at its real shape is dropped",
         a_graph_that_is_wrong_at_its_real_shape_is_dropped},
        {"other arithmetic is another shape", other_arithmetic_is_another_shape},
        {"a product that is wrong at its real shape is refused",
         a_product_that_is_wrong_at_its_real_shape_is_refused},
        {"tf32 in place of fp32 is refused", tf32_in_place_of_fp32_is_refused},
        {"rounding that Muon magnifies is no fault", rounding_that_muon_magnifies_is_no_fault},
        {"an old card takes a ResNet in bf16", an_old_card_takes_a_resnet_in_bf16},
        {"data stays on the device", data_stays_on_the_device},
        {"the environment cannot turn on tf32", the_environment_cannot_turn_on_tf32},
        {"state moves to the CPU", state_moves_to_the_cpu},
        {"running out of memory leaves the device usable", running_out_of_memory_leaves_the_device_usable},
        {"a fault is reported", a_fault_is_reported},
        {"a GPU that miscomputes is refused", a_gpu_that_miscomputes_is_refused},
        {"only ResNets need cuDNN", only_resnets_need_cudnn},
        {"a ResNet that does not fit is freed", a_resnet_that_does_not_fit_is_freed},
        {"a wrong convolution is refused", a_wrong_convolution_is_refused},
    };
    unsetenv("CUDA_VISIBLE_DEVICES");
    int status = EXIT_SUCCESS;
    for (int i = 0; i < COUNT_OF(tests); i++)
        status |= run_in_child(&tests[i]);
    return status;
}
