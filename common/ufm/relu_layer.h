// The deep linear network with one ReLU layer, of any width, in front: its first matrix makes the features
// max(w·x + b, 0), and the other L − 1 stay linear. That puts a price on what is not linear in the targets.
#ifndef UFM_THEORY_RELU_LAYER_H
#define UFM_THEORY_RELU_LAYER_H

#include "common/ufm/deep_linear.h"

// The training error, summed over targets and in reported units; NaN without decay. The units (w, b) are
// drawn, always alike, and never trained. `moments` are those of the rows.
Status relu_layer_mse(TrainingRows rows, const Moments *moments, DecayedNetwork network, double *mse,
                      Error *error);

#endif
