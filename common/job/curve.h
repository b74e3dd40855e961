// A job's learning curve. It is measured after 0, 1, … 8 epochs, then four times in each doubling, and at
// the end. Those epochs do not depend on the job's length, so a job that is extended keeps its curve.
#ifndef UFM_JOB_CURVE_H
#define UFM_JOB_CURVE_H

#include "common/base/buffer.h"
#include "common/network/training.h"

enum { MAX_CURVE_POINTS = 120 }; // enough for MAX_EPOCHS

typedef struct {
    int64_t epoch;
    double mse[SPLIT_COUNT]; // NaN without rows
    double relative;         // the validation error by `score: relative`; NaN before format version 3
} CurvePoint;

typedef struct {
    int count;
    CurvePoint points[MAX_CURVE_POINTS];
} Curve;

// The first regular epoch at or after `epoch`.
int64_t curve_epoch_from(int64_t epoch);
int curve_point_count(int64_t epochs);

bool curve_has_validation(const Curve *curve);

// The validation errors are stored apart, since version 1 had none, and version 2 no relative ones.
void curve_encode(const Curve *curve, Buffer *out);
void curve_decode(Reader *in, Curve *curve);
void curve_encode_validation(const Curve *curve, Buffer *out);
void curve_decode_validation(Reader *in, Curve *curve);
void curve_encode_relative(const Curve *curve, Buffer *out);
void curve_decode_relative(Reader *in, Curve *curve);

#endif
