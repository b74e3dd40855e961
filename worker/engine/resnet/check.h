// The check that a GPU passes before its first ResNet pack in each precision.
#ifndef UFM_ENGINE_RESNET_CHECK_H
#define UFM_ENGINE_RESNET_CHECK_H

#include "worker/engine/operations.h"

// Takes a step and evaluates on a small fixed problem, here and on the CPU, and compares every tensor.
Status check_resnet_against_cpu(Backend *backend, Precision precision, Error *error);

// Moves drawn batch norms away from the identity, so that each channel is nearly always on one side of its
// ReLU. Rounding then seldom flips one, which would change the gradients by far more than it does itself.
void settle_relus(uint64_t seed, float *state);

#endif
