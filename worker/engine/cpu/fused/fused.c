// Finds the path for a kernel set. This file is compiled for the baseline processor, so it may ask what the
// actual one supports.
#include "worker/engine/cpu/fused/fused.h"

#if defined(UFM_FUSED_X86) || defined(UFM_FUSED_NEON)

#include "worker/engine/cpu/fused/bf16.h"
#include "worker/engine/cpu/fused/network.h"
#include "worker/engine/cpu/fused/pack.h"
#include "worker/engine/cpu/fused/race.h"
#include "worker/engine/operations.h"

#include <stdio.h>
#include <string.h>

// A network without a ReLU layer as wide as a panel skips no zeros, and need not wait for the race.
static bool may_skip_zeros(const Kernels *kernels, const PackSpec *spec) {
    for (int i = 0; i < spec->architecture.depth; i++)
        if (fills_a_panel(kernels, spec->architecture.widths[i]))
            return spec->activation == ACTIVATION_RELU;
    return false;
}

static Status fit_once(Kernels *fitted, const Kernels *set, Error *error) {
    if (fitted->lanes)
        return STATUS_OK;
    Kernels kernels = *set;
    TRY(race_blocks(&kernels, error));
    *fitted = kernels;
    return STATUS_OK;
}

static Kernels *fitted_copy(void *backend, const Kernels *set) {
    FusedSets *sets = ((Backend *)backend)->context;
    return set->lanes == 8 ? &sets->of_8_lanes : &sets->of_16_lanes;
}

static Status create(void *backend, const Kernels *set, const Pairs *pairs, const PackSpec *spec, void **self,
                     Error *error) {
    Kernels *fitted = fitted_copy(backend, set);
    if (may_skip_zeros(set, spec))
        TRY(fit_once(fitted, set, error));
    Kernels kernels = fitted->lanes ? *fitted : *set;
    PairsVerdict verdict = PAIRS_SLOWER;
    if (pairs && spec->precision == PRECISION_BF16)
        TRY(race_pairs(&kernels, pairs, &verdict, error));
    if (verdict == PAIRS_FASTER)
        kernels = kernels_with_pairs(&kernels, pairs);
    return fused_pack_create(&kernels, spec, self, error);
}

static Status describe(void *backend, const Kernels *set, const Pairs *pairs, Hint *text, Error *error) {
    static const char *const verdicts[] = {[PAIRS_DIFFER] =
                                               "; bf16 instructions give other bits, and are not used",
                                           [PAIRS_SLOWER] = "; bf16 instructions are slower, and not used",
                                           [PAIRS_FASTER] = "; bf16 instructions are used"};
    Kernels *fitted = fitted_copy(backend, set);
    TRY(fit_once(fitted, set, error));
    PairsVerdict verdict = PAIRS_SLOWER;
    if (pairs)
        TRY(race_pairs(fitted, pairs, &verdict, error));
    (void)snprintf(text->text, sizeof text->text,
                   "blocks of %d x %d weights; zeros are skipped below a density of %d%%%s",
                   fitted->half_blocks ? BLOCK_DEPTH / 2 : BLOCK_DEPTH, PANEL_VECTORS * fitted->lanes,
                   fitted->skip_below_percent, pairs ? verdicts[verdict] : "");
    return STATUS_OK;
}

#endif

#if defined(UFM_FUSED_X86)

static Status create_avx2(void *backend, const PackSpec *spec, void **self, Error *error) {
    return create(backend, &avx2_kernels, NULL, spec, self, error);
}

static Status create_avx512(void *backend, const PackSpec *spec, void **self, Error *error) {
    return create(backend, &avx512_kernels, native_pairs(), spec, self, error);
}

static Status describe_avx2(void *backend, Hint *text, Error *error) {
    return describe(backend, &avx2_kernels, NULL, text, error);
}

static Status describe_avx512(void *backend, Hint *text, Error *error) {
    return describe(backend, &avx512_kernels, native_pairs(), text, error);
}

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

const Path *fused_cpu_path(const char *kernels) {
    static const Path avx2 = FUSED_PATH("avx2", create_avx2, describe_avx2);
    static const Path avx512 = FUSED_PATH("avx512", create_avx512, describe_avx512);
    if (strcmp(kernels, avx2.name) == 0 && has_avx2())
        return &avx2;
    if (strcmp(kernels, avx512.name) == 0 && has_avx2() && __builtin_cpu_supports("avx512f"))
        return &avx512;
    return NULL;
}

#elif defined(UFM_FUSED_NEON)

static Status create_neon(void *backend, const PackSpec *spec, void **self, Error *error) {
    return create(backend, &neon_kernels, NULL, spec, self, error);
}

static Status describe_neon(void *backend, Hint *text, Error *error) {
    return describe(backend, &neon_kernels, NULL, text, error);
}

const Path *fused_cpu_path(const char *kernels) {
    static const Path neon = FUSED_PATH("neon", create_neon, describe_neon);
    return strcmp(kernels, neon.name) == 0 ? &neon : NULL;
}

#else

const Path *fused_cpu_path(const char *kernels) {
    (void)kernels;
    return NULL;
}

#endif
