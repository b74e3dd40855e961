// Opening the CPU, the start-up check's verdicts, and the float64 reference itself.
#include "common/base/clock.h"
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/pytorch_cases.h"
#include "tests/worker/engine/reference.h"
#include "worker/engine/arithmetic.h"
#include "worker/engine/device.h"
#include "worker/engine/plain.h"

#include <math.h>

static int count_wrong_weights(const Recipe *recipe, int steps, const double *const *weights) {
    Problem *problem = problem_create(recipe);
    int wrong = 0;
    for (int m = 0; m < problem->spec.member_count; m++) {
        Reference reference = reference_create(problem, m);
        reference_train(&reference, steps);
        for (size_t i = 0; i < reference.count; i++)
            wrong += !(fabs(reference.weights[i] - weights[m][i]) < 1e-9);
    }
    problem_destroy(problem);
    return wrong;
}

static Status reference_agrees_with_pytorch(Error *error) {
    CHECK(count_wrong_weights(&pytorch_recipe, PYTORCH_STEPS, pytorch_weights) == 0, error);
    for (int i = 0; i < pytorch_variant_count; i++) {
        Recipe recipe = *pytorch_variants[i].recipe;
        recipe.spec.optimizer = pytorch_variants[i].optimizer;
        recipe.spec.activation = pytorch_variants[i].activation;
        int wrong = count_wrong_weights(&recipe, PYTORCH_VARIED_STEPS, pytorch_variants[i].weights);
        REQUIRE(wrong == 0, error, "%d weights differ in variant %d", wrong, i);
    }
    return STATUS_OK;
}

static Status bf16_rounds_to_nearest_even(Error *error) {
    CHECK(round_to_bf16(0x1.01p0f) == 1 && round_to_bf16(0x1.03p0f) == 0x1.04p0f, error);
    CHECK(round_to_bf16(-0x1.0101p0f) == -0x1.02p0f && round_to_bf16(0x1.ffp0f) == 2, error);
    CHECK(isnan(round_to_bf16(nanf("0x3fffff"))) && isinf(round_to_bf16(INFINITY)), error);
    return STATUS_OK;
}

static Status open_with_kernels(const char *kernels, Device **device, Error *error) {
    setenv("UFMSWEEP_KERNELS", kernels, 1);
    return device_open(DEVICE_CPU, 0, device, error);
}

static Status unknown_kernels_are_refused(Error *error) {
    Device *device;
    Error refusal;
    CHECK(open_with_kernels("sse9", &device, &refusal) == STATUS_BAD_INPUT, error);
    CHECK(strstr(refusal.text, "UFMSWEEP_KERNELS=sse9") && strstr(refusal.text, "avx2"), error);
    return STATUS_OK;
}

static Status train_one_step_short(void *self, int64_t first_step, int64_t step_count, int64_t *diverged_at,
                                   Error *error) {
    return plain_path.train(self, first_step, step_count - 1, diverged_at, error);
}

static Status a_wrong_path_is_dropped(Error *error) {
    Path sound = plain_path, wrong = plain_path;
    sound.name = "sound";
    wrong.name = "wrong";
    wrong.train = train_one_step_short;
    Device *device;
    TRY(open_with_kernels("plain", &device, error));
    TRY(device_add_path(device, &wrong, error));
    TRY(device_add_path(device, &sound, error));
    Status status = device_self_test(device, error);
    DeviceInfo info = *device_info(device);
    const Path *chosen;
    TRY(device_choose_path(device, &pytorch_recipe.spec, &chosen, error));
    device_close(device);
    TRY(status);
    CHECK(chosen == &sound && strcmp(info.kernels, "sound") == 0, error);
    CHECK(strstr(info.warning, "the wrong path is not in use"), error);
    return STATUS_OK;
}

static Status train_after_a_nap(void *self, int64_t first_step, int64_t step_count, int64_t *diverged_at,
                                Error *error) {
    clock_sleep(0.05);
    return plain_path.train(self, first_step, step_count, diverged_at, error);
}

// As between AVX-512 and AVX2, where a processor has both.
static Status the_faster_path_is_taken(Error *error) {
    Path brisk = plain_path, sleepy = plain_path;
    brisk.name = "brisk";
    sleepy.name = "sleepy";
    sleepy.train = train_after_a_nap;
    Device *device;
    TRY(open_with_kernels("plain", &device, error));
    device->times_paths = true;
    TRY(device_add_path(device, &sleepy, error));
    TRY(device_add_path(device, &brisk, error));
    const Path *chosen;
    Problem *problem = problem_create(&pytorch_recipe);
    Status status = device_choose_path(device, &problem->spec, &chosen, error);
    problem_destroy(problem);
    device_close(device);
    TRY(status);
    CHECK(chosen == &brisk, error);
    return STATUS_OK;
}

static Status a_missing_plugin_is_named(Error *error) {
    setenv("UFMSWEEP_CUDA_PLUGIN", "no-such-folder/plugin.so", 1);
    DeviceInfo gpu;
    Error reason;
    int count = -1;
    CHECK(device_list_gpus(&gpu, 1, &count, &reason) == STATUS_FAILURE && count == 0, error);
    CHECK(strstr(reason.text, "no-such-folder/plugin.so"), error);
    setenv("UFMSWEEP_CUDA_PLUGIN", "libm.so.6", 1);
    CHECK(device_list_gpus(&gpu, 1, &count, &reason) == STATUS_FAILURE, error);
    CHECK(strstr(reason.text, "is not ufmsweep's CUDA plug-in"), error);
    return STATUS_OK;
}

static Status a_plugin_of_another_version_is_refused(Error *error) {
    setenv("UFMSWEEP_CUDA_PLUGIN", STALE_PLUGIN, 1);
    Device *device;
    Error reason;
    CHECK(device_open(DEVICE_CUDA, 0, &device, &reason) == STATUS_FAILURE, error);
    CHECK(strstr(reason.text, "rebuild them together"), error);
    return STATUS_OK;
}

int main(void) {
    static const Test tests[] = {
        {"the reference agrees with PyTorch", reference_agrees_with_pytorch},
        {"bf16 rounds to nearest even", bf16_rounds_to_nearest_even},
        {"unknown kernels are refused", unknown_kernels_are_refused},
        {"a wrong path is dropped", a_wrong_path_is_dropped},
        {"the faster path is taken", the_faster_path_is_taken},
        {"a missing plug-in is named", a_missing_plugin_is_named},
        {"a plug-in of another version is refused", a_plugin_of_another_version_is_refused},
    };
    return run_tests(tests, COUNT_OF(tests));
}
