// Scores an answer's predictor and two baselines on the test rows, which took no part in any choice.
#ifndef UFM_ANSWER_TESTING_H
#define UFM_ANSWER_TESTING_H

#include "answer/answer.h"

// Adds the advice and, as far as the folder has what that takes, the predictors and their test errors.
Status answers_complete(Answers *answers, Error *error);

#endif
