// The arithmetic of one element, written once for the CPU's operations and the GPU's kernels.
#ifndef UFM_ENGINE_ARITHMETIC_H
#define UFM_ENGINE_ARITHMETIC_H

#include "worker/engine/activation.h"
#include "worker/engine/loss.h"

#include <string.h>

// The nearest bfloat16, ties to even, in the upper half of the result.
HOST_AND_DEVICE static inline uint32_t bf16_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (value != value) // rounding could carry a NaN's payload into its sign
        return 0x7fc00000u;
    return (bits + 0x7fffu + ((bits >> 16) & 1u)) & 0xffff0000u;
}

HOST_AND_DEVICE static inline float round_to_bf16(float value) {
    uint32_t bits = bf16_bits(value);
    memcpy(&value, &bits, sizeof value);
    return value;
}

HOST_AND_DEVICE static inline uint16_t narrow_to_bf16(float value) {
    return (uint16_t)(bf16_bits(value) >> 16);
}

HOST_AND_DEVICE static inline float widen_bf16(uint16_t half) {
    uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HOST_AND_DEVICE static inline int rows_of_step(const PackSpec *spec, int64_t step) {
    int first = (int)(step % steps_per_epoch(spec)) * spec->batch_size;
    return MIN(spec->batch_size, spec->rows[SPLIT_TRAIN] - first);
}

// Which training rows one member takes in one step.
typedef struct {
    RowOrder order;
    int first;
    bool shuffle;
} StepRows;

HOST_AND_DEVICE static inline StepRows step_rows(const PackSpec *spec, const MemberSpec *member,
                                                 int64_t step) {
    StepRows rows;
    rows.order = epoch_order(member->seed, step / steps_per_epoch(spec), spec->rows[SPLIT_TRAIN]);
    rows.first = (int)(step % steps_per_epoch(spec)) * spec->batch_size;
    rows.shuffle = member->shuffle;
    return rows;
}

HOST_AND_DEVICE static inline int step_row(const StepRows *rows, int index) {
    int position = rows->first + index;
    return rows->shuffle ? (int)row_order_at(&rows->order, (uint32_t)position) : position;
}

// The weight of a step's row number `index`.
HOST_AND_DEVICE static inline float step_row_weight(const MemberSpec *member, const StepRows *rows,
                                                    int index) {
    return member->row_weights[SPLIT_TRAIN] ? member->row_weights[SPLIT_TRAIN][step_row(rows, index)] : 1;
}

#endif
