// Tables of exact figures, which common/results/export.h writes out. Free them after a failure too.
#ifndef UFM_REPORT_BEST_COLUMNS_H
#define UFM_REPORT_BEST_COLUMNS_H

#include "answer/answer.h"

// A row for each setting, in their order; or, if `ranked`, a row for each setting with its rank.
Status columns_of_settings(const Answers *answers, bool ranked, Results *table, Error *error);

// A row for each point of each job's learning curve.
Status columns_of_curves(const Study *study, Results *table, Error *error);

#endif
