// The training error at a global minimum of the Unconstrained Feature Model, summed over targets and in
// the units of the targets before preprocessing. c is the product of the two decays, λ_H λ_W.
#ifndef UFM_THEORY_PREDICTION_H
#define UFM_THEORY_PREDICTION_H

#include "common/network/training.h"
#include "common/ufm/spectrum.h"

// One network for all targets, whose last hidden layer is `width` wide. A narrower one than the targets
// fits the largest directions only; whitened directions tie, and those that cost most are taken as fitted.
double ufm_mse(const Spectrum *spectrum, Preprocessing preprocessing, double c, int width);

// One network for each target, on raw targets.
double ufm_single_task_mse(const Spectrum *spectrum, double c);

// j*: the directions of the raw targets that a multi-task network fits at all. Of the others it gives the
// mean.
int ufm_fitted_directions(const Spectrum *spectrum, double c);

// k*: the targets that their single-task networks fit at all.
int ufm_fitted_targets(const Spectrum *spectrum, double c);

// Corollary C.1: the error on raw targets is at most this, unless the last hidden layer is narrower.
double ufm_mse_ceiling(const Spectrum *spectrum, double c);

// The least value of the paper's equation 1, penalties included, in the units that are trained on.
double ufm_least_loss(const Spectrum *spectrum, Preprocessing preprocessing, double c, int width);

// Dividing the loss by the outputs multiplies each decay by them.
double ufm_decay_product(double weight_decay, double feature_decay, Loss loss, int outputs);

#endif
