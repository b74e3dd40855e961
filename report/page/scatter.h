// The page's charts of settings.
#ifndef UFM_REPORT_PAGE_SCATTER_H
#define UFM_REPORT_PAGE_SCATTER_H

#include "answer/answer.h"
#include "report/page/axes.h"

// For the error that ranks. It covers `also`, unless that is NaN.
Axis scatter_axis_of_errors(const Answer *answer, double also);

// The error that ranks, against each key that varies. `sharers` is the number of datasets among which the
// page's room for dots is divided.
void scatter_put_settings(const Study *study, const Answer *answer, int sharers, Buffer *page);

#endif
