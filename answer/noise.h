// Two small networks that learn from a row's inputs how large its errors are. Each learns from half of the
// groups and is asked about the other half, so the intervals can be calibrated on the same rows.
#ifndef UFM_ANSWER_NOISE_H
#define UFM_ANSWER_NOISE_H

#include "answer/held_out.h"

// `sizes` [the sample's rows][targets] are logarithms around 0, or NaN. `guesses` has that shape, and gets
// what the network that did not learn from a row says of them. `noise` becomes NULL, and the guesses stay as
// they are, if there are too few rows for so many inputs.
Status noise_learn(const DatasetInfo *dataset, const RowSample *sample, const float *sizes, Arena *arena,
                   Predictor **noise, float *guesses, Error *error);

// Makes it predict exp(power × its guess) for the target.
void noise_set_power(Predictor *noise, int target, double power);

#endif
