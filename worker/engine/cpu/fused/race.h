// Fits a kernel set to the processor, by timing one small product in several ways. All of them give the same
// bits, so no outcome shows in a result.
#ifndef UFM_FUSED_RACE_H
#define UFM_FUSED_RACE_H

#include "common/base/error.h"
#include "worker/engine/cpu/fused/kernels.h"

// Sets half_blocks and skip_below_percent, in about three milliseconds.
Status race_blocks(Kernels *kernels, Error *error);

typedef enum { PAIRS_DIFFER, PAIRS_SLOWER, PAIRS_FASTER } PairsVerdict;

// Some processors have the bfloat16 instructions and run them slowly. Pairs win only with the same bits.
Status race_pairs(const Kernels *kernels, const Pairs *pairs, PairsVerdict *verdict, Error *error);

#endif
