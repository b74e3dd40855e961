// The one screen on which `tune` ends.
#ifndef UFM_REPORT_BEST_BRIEF_H
#define UFM_REPORT_BEST_BRIEF_H

#include "answer/answer.h"
#include "report/sheet.h"

// Each target's error in its own units and its R², and the line that introduces them. Of too many targets,
// the worst. The answer must be an ensemble's.
Phrase phrase_brief_errors(const Answer *answer, int most_targets);
Sheet sheet_of_brief_errors(const Answer *answer, int most_targets);

// `search` is a sentence on what was tried. The answers are complete, and of a folder with one dataset.
Status answers_print_brief(const Answers *answers, const char *search, Error *error);

#endif
