// Fits an encoder to training rows.
#ifndef UFM_MODEL_FIT_H
#define UFM_MODEL_FIT_H

#include "common/job/job.h"
#include "common/model/encoder.h"
#include "common/ufm/transform.h"

// Whatever the scaling, a gap is filled with the median, and a feature that does not vary is held where it
// was.
Status fit_inputs(const Schema *schema, const Samples *samples, InputScaling scaling, Encoder *encoder,
                  Error *error);

// The means and scales alone.
Status fit_input_scales(const Schema *schema, const Samples *samples, InputScaling scaling, Encoder *encoder,
                        Error *error);

// Some neighbouring targets, and how they are learnt.
typedef struct {
    int first, count;
    Preprocessing preprocessing;
    double scale;
    bool needs_covariance; // and not only the variances
} TargetChoice;

typedef struct {
    Spectrum spectrum; // of the scaled targets or their logarithms
    bool has_covariance;
    TargetTransform transform;
    const float *trained[SPLIT_COUNT]; // [rows][count]; NaN where a target is unknown
} TargetFit;

// Also sets the encoder's output rules. A target that is never negative in the training rows gets a floor.
Status fit_targets(const Schema *schema, const Samples *samples, TargetChoice choice, Arena *arena,
                   TargetFit *fit, Encoder *encoder, Error *error);

TargetChoice job_target_choice(const Job *job, JobContext context);

// Up to format version 2 a job did not keep its encoder, which had no bounds. This fits it again, to `all`
// the dataset's rows.
Status fit_as_version_2(const Job *job, JobContext context, const Samples *all, Arena *arena,
                        Encoder *encoder, Error *error);

#endif
