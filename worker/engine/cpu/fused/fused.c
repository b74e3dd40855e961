// Finds the path for a kernel set. This file is compiled for the baseline processor, so it may ask what the
// actual one supports.
#include "worker/engine/cpu/fused/fused.h"

#ifdef UFM_FUSED_X86

#include "worker/engine/cpu/fused/bf16.h"
#include "worker/engine/cpu/fused/pack.h"

#include <string.h>

static Status create_avx2(void *backend, const PackSpec *spec, void **self, Error *error) {
    (void)backend;
    return fused_pack_create(&avx2_kernels, spec, self, error);
}

static Status create_avx512(void *backend, const PackSpec *spec, void **self, Error *error) {
    (void)backend;
    MultiplyPairs *pairs = spec->precision == PRECISION_BF16 ? native_pairs() : NULL;
    PairsVerdict verdict = PAIRS_SLOWER;
    if (pairs)
        TRY(race_pairs(&avx512_kernels, pairs, &verdict, error));
    Kernels kernels = verdict == PAIRS_FASTER ? kernels_with_pairs(&avx512_kernels, pairs) : avx512_kernels;
    return fused_pack_create(&kernels, spec, self, error);
}

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

const Path *fused_cpu_path(const char *kernels) {
    static const Path avx2 = FUSED_PATH("avx2", create_avx2), avx512 = FUSED_PATH("avx512", create_avx512);
    if (strcmp(kernels, avx2.name) == 0 && has_avx2())
        return &avx2;
    if (strcmp(kernels, avx512.name) == 0 && has_avx2() && __builtin_cpu_supports("avx512f"))
        return &avx512;
    return NULL;
}

#else

const Path *fused_cpu_path(const char *kernels) {
    (void)kernels;
    return NULL;
}

#endif
