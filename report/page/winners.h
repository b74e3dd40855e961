// The page's sections on what to use. Each adds nothing if the sweep has nothing to say.
#ifndef UFM_REPORT_PAGE_WINNERS_H
#define UFM_REPORT_PAGE_WINNERS_H

#include "answer/answer.h"

void winners_put_advice(const Answers *answers, Buffer *page);
void winners_put_targets(const Answers *answers, Buffer *page);
void winners_put_settings(const Answers *answers, Buffer *page);

// Parts of the first: why the answer may mislead and what was done to the data; and the paper's questions.
void winners_put_caveats(const Answer *answer, Buffer *page);
void winners_put_comparisons(const Answer *answer, bool open, Buffer *page);

#endif
