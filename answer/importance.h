// Permutation importance: how much worse the held-out rows are predicted when one input is taken from other
// rows. A category or a date is one input, however many features it has.
#ifndef UFM_ANSWER_IMPORTANCE_H
#define UFM_ANSWER_IMPORTANCE_H

#include "answer/held_out.h"

// Sets the predictor's importance, unless its networks are so large that it would take many seconds. There
// must be a fold.
Status measure_importance(const HeldOut *held_out, Arena *arena, Predictor *predictor, Error *error);

// Fills order [most] with the positions of the most important inputs, from the first down. Returns how many
// there are: none for a predictor without the figures.
int list_important_inputs(const Predictor *predictor, int most, int *order);

#endif
