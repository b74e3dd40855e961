// How the page of an ensemble opens: with what its model is worth, and how to use it.
#ifndef UFM_REPORT_PAGE_MODEL_H
#define UFM_REPORT_PAGE_MODEL_H

#include "answer/answer.h"

// False for a grid, for several datasets, and for a results file alone, which has no model.
bool page_is_of_a_model(const Answers *answers);

void model_put_summary(const Answers *answers, Buffer *page);
void model_put_members(const Answers *answers, Buffer *page);

#endif
