// The units of relu_layer.h: drawn at random, with the covariance of their outputs and the targets.
#ifndef UFM_THEORY_RELU_UNITS_H
#define UFM_THEORY_RELU_UNITS_H

#include "common/ufm/moments.h"

#include <stdint.h>

enum { UNITS = 256 };

// Its weights and bias together have a length of 1.
typedef struct {
    double weights[MOST_MODELLED_INPUTS], bias;
} Unit;

typedef struct {
    TrainingRows rows; // a sample, if there are many
    int n;
    double decay;
    uint64_t draws;
    Unit *units;        // [UNITS]
    double *covariance; // of the units' outputs and then the targets: [UNITS + n][UNITS + n]
} ReluLayer;

// The units that a fit needs, and how large it makes each.
typedef struct {
    int count, units[UNITS];
    double sizes[UNITS];
} UsedUnits;

// Half of the units look where a linear fit does, and half look anywhere.
Status relu_units_draw(TrainingRows rows, const Moments *moments, double decay, Arena *arena,
                       ReluLayer *layer, Error *error);

// The quarter that are used most stay. The others become random mixtures of all that are used.
Status relu_units_redraw(ReluLayer *layer, const UsedUnits *used, Arena *arena, Error *error);

#endif
