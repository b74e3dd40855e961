// A deep linear network under weight decay. Unlike the UFM it reads the inputs, and pays for every layer.
// With L weight matrices and a free bias, the map B that it learns minimises
//
//     ‖XB − Y‖² / 2M + (λL/2) Σ σ_i(B)^(2/L)
#ifndef UFM_THEORY_DEEP_LINEAR_H
#define UFM_THEORY_DEEP_LINEAR_H

#include "common/network/shape.h"
#include "common/ufm/moments.h"

// What the models need to know of a network and its training.
typedef struct {
    double decay;  // λ, for the loss that is summed over targets
    int matrices;  // L: the hidden layers and one more
    int most_rank; // the width of the narrowest hidden layer
} DecayedNetwork;

DecayedNetwork decayed_network(const Architecture *architecture, double decay);

typedef struct {
    double objective; // in the units that are trained on
    double mse;       // summed over targets, in reported units
    int rank;         // the directions of the targets that are fitted; of the others it gives the mean
    double weakest[MOST_MODELLED_TARGETS]; // the fitted direction that gains least, as a unit vector
} DeepLinearFit;

DeepLinearFit deep_linear_fit(const Moments *moments, DecayedNetwork network);

typedef struct {
    double decay; // 0 for a direction that no decay lets it fit
    double direction[MOST_MODELLED_TARGETS];
} LostDirection;

// Where the rank falls below `rank` as the decay grows. The network's own decay is not read.
LostDirection deep_linear_lost_direction(const Moments *moments, DecayedNetwork network, int rank);

#endif
