// The sections about a model. Each writes nothing if the answer lacks what it shows.
#ifndef UFM_REPORT_PAGE_MODEL_CHARTS_H
#define UFM_REPORT_PAGE_MODEL_CHARTS_H

#include "answer/answer.h"

void model_put_importance(const Answer *answer, Buffer *page);
void model_put_coverage(const Answer *answer, Buffer *page);

// The error of an ensemble's settings, against the time spent up to each.
void model_put_progress(const Study *study, const Answer *answer, Buffer *page);

#endif
