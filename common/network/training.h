// The choices of a training run that the sweep file and the engine both speak of.
// Their numbers are stored in output folders: add new ones at the end.
#ifndef UFM_NETWORK_TRAINING_H
#define UFM_NETWORK_TRAINING_H

// The version of the numerics. Raise it with any change that alters results beyond rounding.
enum { NUMERICS_REVISION = 1 };

typedef enum { PREPROCESSING_NONE, PREPROCESSING_WHITEN, PREPROCESSING_NORMALIZE } Preprocessing;
typedef enum { INPUT_SCALING_NONE, INPUT_SCALING_STANDARDIZE } InputScaling;
typedef enum { SCHEDULE_CONSTANT, SCHEDULE_STEP } Schedule;
typedef enum { LOSS_SUM, LOSS_MEAN } Loss;
typedef enum { PENALTY_WEIGHTS, PENALTY_FEATURES } Penalty;
typedef enum { PRECISION_FP32, PRECISION_TF32, PRECISION_BF16 } Precision;
typedef enum { DEVICE_CPU, DEVICE_CUDA } DeviceKind;
typedef enum { SPLIT_TRAIN, SPLIT_TEST, SPLIT_COUNT } Split;

#endif
