// Runs the suite on one kernel set, or the engine's conformance cases on the emulated one.
// A set that this processor cannot run is a skip.
#include "tests/worker/engine/check.h"
#include "tests/worker/engine/conformance.h"
#include "tests/worker/engine/cpu/suite.h"
#include "worker/engine/cpu/fused/bf16.h"
#include "worker/engine/cpu/fused/fused.h"
#include "worker/engine/cpu/fused/pack.h"
#include "worker/engine/cpu/fused/race.h"

#include <string.h>

static const struct {
    const char *name;
    Status (*run)(const Kernels *kernels, Error *error);
} tests[] = {
    {"products are single chains of multiply-adds", test_products_are_single_chains},
    {"a head is a single chain too", test_heads_are_single_chains},
    {"the shuffle is the row order", test_shuffle_is_the_row_order},
    {"skipping zeros changes no bit", test_skipping_changes_no_bit},
    {"threads change no bit", test_threads_change_no_bit},
    {"the bits are those of AVX2", test_bits_are_those_of_avx2},
    {"Muon and the embedding have the same bits everywhere", test_muon_has_the_same_bits_everywhere},
    {"a dead unit hides no infinite weight", test_dead_unit_hides_no_infinity},
    {"ReLU hides no NaN", test_relu_hides_no_nan},
};

static Status create_over_kernels(void *backend, const PackSpec *spec, void **self, Error *error) {
    return fused_pack_create(backend, spec, self, error);
}

const Path path_over_kernels = FUSED_PATH("fused", create_over_kernels, NULL);

static bool report(const char *name, Status status, const Error *error) {
    if (status == STATUS_OK)
        printf("ok   %s\n", name);
    else
        printf("FAIL %s: %s\n", name, error->text);
    return status == STATUS_OK;
}

static int run_suite(const Kernels *kernels) {
    int failures = 0;
    for (int i = 0; i < COUNT_OF(tests); i++) {
        Error error;
        failures += !report(tests[i].name, tests[i].run(kernels, &error), &error);
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_emulated_pairs(void) {
    Error error;
    if (!report("the race refuses other bits", test_race_refuses_other_bits(&error), &error))
        return EXIT_FAILURE;
    Kernels kernels = kernels_with_pairs(&emulated_avx512_kernels, &emulated_pairs);
    return run_suite(&kernels);
}

static int run_native_pairs(void) {
    if (!native_pairs()) {
        printf("skip this processor or this build has no AVX512-BF16\n");
        return EXIT_SKIPPED;
    }
    Error error;
    PairsVerdict verdict;
    if (!report("the race ran", race_pairs(&avx512_kernels, native_pairs(), &verdict, &error), &error))
        return EXIT_FAILURE;
    if (verdict == PAIRS_DIFFER) {
        printf("skip this processor's bfloat16 instructions give other bits, so they are not used\n");
        return EXIT_SKIPPED;
    }
    printf("     the instructions are %s here\n", verdict == PAIRS_FASTER ? "faster" : "slower");
    Kernels kernels = kernels_with_pairs(&avx512_kernels, native_pairs());
    return run_suite(&kernels);
}

static int run_emulated_conformance(void) {
    Kernels kernels = kernels_with_pairs(&emulated_avx512_kernels, &emulated_pairs);
    kernels.skip_below_percent = emulated_avx512_kernels.skip_below_percent; // as in float32
    return run_conformance(&(Subject){.path = &path_over_kernels, .backend = &kernels}, "");
}

int main(int argc, char **argv) {
    const char *choice = argc == 2 ? argv[1] : "";
    bool native_avx512 = strcmp(choice, "avx512") == 0;
    const char *needed = native_avx512 ? "avx512" : "avx2";
    if (!fused_cpu_path(needed)) {
        printf("skip this processor has no %s\n", needed);
        return EXIT_SKIPPED;
    }
    if (native_avx512)
        return run_suite(&avx512_kernels);
    if (strcmp(choice, "avx2") == 0)
        return run_suite(&avx2_kernels);
    if (strcmp(choice, "avx512-emulated") == 0)
        return run_suite(&emulated_avx512_kernels);
    if (strcmp(choice, "bf16") == 0)
        return run_native_pairs();
    if (strcmp(choice, "bf16-emulated") == 0)
        return run_emulated_pairs();
    if (strcmp(choice, "conformance") == 0)
        return run_emulated_conformance();
    printf("usage: %s avx2|avx512|avx512-emulated|bf16|bf16-emulated|conformance\n", argv[0]);
    return 2;
}
