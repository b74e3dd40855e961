// The fused CPU path: trains MLPs with kernels written for one instruction set.
// docs/contributing/engine.md explains the design.
#ifndef UFM_FUSED_FUSED_H
#define UFM_FUSED_FUSED_H

#include "worker/engine/cpu/fused/kernels.h"
#include "worker/engine/path.h"

// The kernel sets as fitted to this processor, each when it is first needed. It starts zeroed.
typedef struct {
    Kernels of_8_lanes, of_16_lanes;
} FusedSets;

// The path for "avx512", "avx2" or "neon", or NULL if this build or this processor lacks it. Its backend's
// context is a FusedSets.
const Path *fused_cpu_path(const char *kernels);

#endif
