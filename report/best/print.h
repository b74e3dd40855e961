// Answers on standard output.
#ifndef UFM_REPORT_BEST_PRINT_H
#define UFM_REPORT_BEST_PRINT_H

#include "answer/answer.h"

typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_LATEX, FORMAT_JSON } AnswerFormat;

// A leaderboard shows `most_rows`, but CSV has them all.
Status answers_print(const Answers *answers, AnswerFormat format, int most_rows, Error *error);

// One leaderboard of all datasets, which needs only their rankings.
Status answers_print_summary(const Answers *answers, Error *error);

#endif
