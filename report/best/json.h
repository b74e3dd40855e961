// `best --json`. docs/best.md lists the fields.
#ifndef UFM_REPORT_BEST_JSON_H
#define UFM_REPORT_BEST_JSON_H

#include "answer/answer.h"

Status answers_print_json(const Answers *answers, Error *error);

#endif
