// What an answer says of its inputs' importance and of its intervals.
#ifndef UFM_REPORT_BEST_EXTRAS_H
#define UFM_REPORT_BEST_EXTRAS_H

#include "answer/answer.h"
#include "report/phrase.h"

#define USUAL_LEVEL 0.9

// The share of the test rows' known targets that intervals of that level hold, or NaN.
double answer_coverage(const Answer *answer, double level);

// Each is a sentence, or empty if there is nothing to say. The first fits one line.
Phrase phrase_importance(const Answer *answer);
Phrase phrase_coverage(const Answer *answer);

#endif
