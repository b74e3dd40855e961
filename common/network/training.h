// The choices of a training run that the sweep file and the engine both speak of.
// Their numbers are stored in output folders: add new ones at the end.
#ifndef UFM_NETWORK_TRAINING_H
#define UFM_NETWORK_TRAINING_H

#include "common/network/random.h"

#include <stdbool.h>

// The version of the numerics. Raise it with any change that alters results beyond rounding.
enum { NUMERICS_REVISION = 1 };

typedef enum { PREPROCESSING_NONE, PREPROCESSING_WHITEN, PREPROCESSING_NORMALIZE } Preprocessing;
typedef enum {
    INPUT_SCALING_NONE,
    INPUT_SCALING_STANDARDIZE,
    INPUT_SCALING_ROBUST,
    INPUT_SCALING_BOUNDED
} InputScaling;
typedef enum { SCHEDULE_CONSTANT, SCHEDULE_STEP, SCHEDULE_COSINE } Schedule;
typedef enum { LOSS_SUM, LOSS_MEAN } Loss;
typedef enum { PENALTY_WEIGHTS, PENALTY_FEATURES } Penalty;
typedef enum { PRECISION_FP32, PRECISION_TF32, PRECISION_BF16 } Precision;
typedef enum { DEVICE_CPU, DEVICE_CUDA } DeviceKind;
typedef enum { OPTIMIZER_SGD, OPTIMIZER_ADAM, OPTIMIZER_ADAMW, OPTIMIZER_MUON } Optimizer;
typedef enum { ACTIVATION_RELU, ACTIVATION_SILU, ACTIVATION_GELU, ACTIVATION_TANH } Activation;
typedef enum { EMBEDDING_NONE, EMBEDDING_PERIODIC } Embedding;

// A dataset has only the first two. Validation rows are a stretch of its training rows that a job holds out.
typedef enum { SPLIT_TRAIN, SPLIT_TEST, SPLIT_VALIDATION, SPLIT_COUNT } Split;
#define DATA_SPLITS SPLIT_VALIDATION

// Some consecutive rows.
typedef struct {
    int first, count;
} RowRange;

// How many numbers an optimiser keeps for each parameter: SGD's velocity, or Adam's two moments. Muon
// has Adam's for the parameters that it leaves to AdamW, and for the others its velocity and a zero.
enum { MAX_OPTIMIZER_SLOTS = 2 };

HOST_AND_DEVICE static inline int optimizer_slots(Optimizer optimizer, double momentum) {
    return optimizer == OPTIMIZER_SGD ? momentum != 0 : 2;
}

// The decay of AdamW and Muon is no penalty on the loss, so no closed form describes what they reach.
static inline bool optimizer_minimises_penalty(Optimizer optimizer) {
    return optimizer == OPTIMIZER_SGD || optimizer == OPTIMIZER_ADAM;
}

#endif
