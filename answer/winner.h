// From a ranking to its predictor: the best setting's networks averaged or, if the sweep asks, an ensemble.
#ifndef UFM_ANSWER_WINNER_H
#define UFM_ANSWER_WINNER_H

#include "answer/answer.h"

// Sets the answer's predictor and members. The folder's own copy serves while it is of these very results.
Status answer_find_predictor(Answers *answers, Answer *answer, Error *error);

// Sets the answer's `ridge`, unless it has one.
Status answer_fit_ridge(Answers *answers, Answer *answer, const Samples *samples, Error *error);

bool answer_has_stored_predictor(Answers *answers, Answer *answer);

// Leaves the predictor in the folder, whose lease the caller holds.
Status answer_store_predictor(Answers *answers, Answer *answer, Error *error);

#endif
