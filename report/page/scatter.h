// The page's charts of dots.
#ifndef UFM_REPORT_PAGE_SCATTER_H
#define UFM_REPORT_PAGE_SCATTER_H

#include "answer/answer.h"

// Predicted against true, for each target. The answer must have predictions. `sharers` is the number of
// datasets among which the page's room for dots is divided.
void scatter_put_predictions(const Answer *answer, int sharers, Buffer *page);

// The error that ranks, against each key that varies.
void scatter_put_settings(const Study *study, const Answer *answer, int sharers, Buffer *page);

#endif
