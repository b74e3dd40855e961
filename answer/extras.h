// Gives an answer's predictor its intervals, its domain and its inputs' importance. They come from the
// training rows alone, and are the same whenever they are made.
#ifndef UFM_ANSWER_EXTRAS_H
#define UFM_ANSWER_EXTRAS_H

#include "answer/answer.h"

typedef enum {
    EXTRA_INTERVALS = 1,
    EXTRA_DOMAIN = 2,
    EXTRA_IMPORTANCE = 4,
    ALL_EXTRAS = EXTRA_INTERVALS | EXTRA_DOMAIN | EXTRA_IMPORTANCE,
} Extra;

// Finds the predictor, and adds those of the `wanted` that it lacks. Images get none, nor does a folder that
// has lost its rows; without validation rows there is only the domain.
Status answer_add_extras(Answers *answers, Answer *answer, unsigned wanted, Error *error);

#endif
