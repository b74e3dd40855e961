// The paper's two questions in one table: each preprocessing by each task, at its own best setting.
#ifndef UFM_REPORT_BEST_PAPER_H
#define UFM_REPORT_BEST_PAPER_H

#include "answer/answer.h"
#include "report/sheet.h"

// It has no rows unless at least two of the six have a complete setting. The best is in TONE_GOOD.
Sheet sheet_of_preprocessing_by_task(const Study *study, const Answer *answer);

#endif
