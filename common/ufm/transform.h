// The preprocessing of targets, fitted on training rows.
#ifndef UFM_THEORY_TRANSFORM_H
#define UFM_THEORY_TRANSFORM_H

#include "common/base/text.h"
#include "common/network/training.h"
#include "common/ufm/spectrum.h"

// A network trains on forward × (y − mean). The matrices are [n][n], and symmetric.
typedef struct {
    int n;
    double *mean, *forward, *inverse;
    double *trained_covariance; // of what it trains on
    bool diagonal;
} TargetTransform;

// Refuses constant targets and, for whitening, dependent ones, by their names.
Status preprocessing_check(const Spectrum *spectrum, Preprocessing preprocessing, TextList names,
                           Error *error);

// For whitening, the spectrum must have passed preprocessing_check. Normalizing takes a constant target to
// zero, and whatever the network makes of that back to the constant.
Status target_transform_fit(const Spectrum *spectrum, Preprocessing preprocessing, Arena *arena,
                            TargetTransform *transform, Error *error);

// trained [rows][n], from the columns multiplied by `scale`.
void target_transform_apply(const TargetTransform *transform, Columns targets, double scale, float *trained);

#endif
