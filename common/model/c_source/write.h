// A predictor as one file of C99 that needs only libm: a manual, runtime.h, the model's tables, and a
// function.
#ifndef UFM_MODEL_C_SOURCE_WRITE_H
#define UFM_MODEL_C_SOURCE_WRITE_H

#include "common/model/predictor.h"

// The function is named after the file: arm.c has arm_predict.
Status c_source_write(const char *path, const Predictor *predictor, Error *error);

#endif
