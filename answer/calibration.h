// Conformal intervals: each held-out error is divided by the size that it was expected to have, and the
// quantiles of those ratios turn the size expected of a new row into its interval.
#ifndef UFM_ANSWER_CALIBRATION_H
#define UFM_ANSWER_CALIBRATION_H

#include "answer/held_out.h"

// Sets the predictor's intervals and noise. There must be a fold.
Status calibrate_intervals(const HeldOut *held_out, Arena *arena, Predictor *predictor, Error *error);

#endif
