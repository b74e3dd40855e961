// Many targets that form a curve, such as a spectrum or a course in time, are drawn as one.
#ifndef UFM_REPORT_PAGE_TARGET_CURVES_H
#define UFM_REPORT_PAGE_TARGET_CURVES_H

#include "answer/answer.h"

bool targets_form_a_curve(const StudyDataset *dataset);

// Some test rows, from the best predicted to the worst, and R² along the curve. The answer has predictions.
void target_curves_put(const Answer *answer, Buffer *page);

#endif
