// All the kernels, compiled for the vector layer that was included before this file.
#ifndef UFM_FUSED_KERNELS_TABLE_H
#define UFM_FUSED_KERNELS_TABLE_H

#include "worker/engine/cpu/fused/kernels/batch.h"
#include "worker/engine/cpu/fused/kernels/elementwise.h"
#include "worker/engine/cpu/fused/kernels/embedding.h"
#include "worker/engine/cpu/fused/kernels/head.h"
#include "worker/engine/cpu/fused/kernels/multiply.h"
#include "worker/engine/cpu/fused/kernels/pattern.h"

#define KERNEL_TABLE                                                                                         \
    {                                                                                                        \
        .lanes = LANES, .skip_below_percent = 80, .multiply = multiply, .multiply_head = multiply_head,      \
        .find_pattern = find_pattern, .transpose_pattern = transpose_pattern, .sum_rows = sum_rows,          \
        .scale = scale, .round_rows = round_rows, .shuffle = shuffle, .gather = gather, .compare = compare,  \
        .activate_rows = activate_rows, .sum_squares = sum_squares, .update = update_run,                    \
        .all_finite = all_finite, .embed = embed, .embedding_gradient = embedding_gradient,                  \
        .mirror = mirror, .muon_blend = muon_blend_run, .muon_descend = muon_descend_run,                    \
    }

#endif
