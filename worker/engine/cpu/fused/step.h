// The model: one member's forward pass and training step, written once over a table of kernels.
#ifndef UFM_FUSED_STEP_H
#define UFM_FUSED_STEP_H

#include "worker/engine/cpu/fused/network.h"

// The members take turns with the network's buffers.
typedef struct {
    Network *network;
    const PackSpec *pack;
    const MemberSpec *spec;
    ParameterArrays parameters; // padded
    bool finite;                // all the weights are; only then may zeros be skipped, as 0 × ∞ is NaN
    bool mixes_errors;          // its error map is more than a diagonal
} FusedMember;

static inline void consecutive_rows(int first, int count, uint32_t *indices) {
    for (int i = 0; i < count; i++)
        indices[i] = (uint32_t)(first + i);
}

// Leaves the outputs of every layer, for at most CHUNK_ROWS rows, in the network's activations.
void member_forward(const FusedMember *member, Split split, const uint32_t *indices, int rows);

// Returns whether the step's loss was finite. A weight that is not finite counts as a loss that is not.
bool member_step(FusedMember *member, int64_t step);

#endif
