// Whether a row is unlike those that a predictor learnt from, so that its error and intervals may not hold.
#ifndef UFM_ANSWER_OUTSIDE_H
#define UFM_ANSWER_OUTSIDE_H

#include "common/model/predictor.h"

typedef enum { INSIDE, OUTSIDE_RANGE, OUTSIDE_GAP, OUTSIDE_CLOUD } OutsideKind;

typedef struct {
    OutsideKind kind;
    int column; // among the inputs
} Outside;

// The predictor must have a domain.
Outside find_outside(const Predictor *predictor, const float *cells);

// "length is 3.9, and was from 0.5 to 2"
Hint describe_outside(const Predictor *predictor, const float *cells, Outside outside);

#endif
