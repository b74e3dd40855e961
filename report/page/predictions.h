// What `predict` gives for the test rows, against the truth.
#ifndef UFM_REPORT_PAGE_PREDICTIONS_H
#define UFM_REPORT_PAGE_PREDICTIONS_H

#include "answer/answer.h"

// The answer must have predictions. `sharers` is the number of datasets among which the page's room for dots
// is divided.
void predictions_put(const Answer *answer, int sharers, Buffer *page);

#endif
