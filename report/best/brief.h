// The one screen on which `tune` ends.
#ifndef UFM_REPORT_BEST_BRIEF_H
#define UFM_REPORT_BEST_BRIEF_H

#include "answer/answer.h"

// `search` is a sentence on what was tried. The answers are complete, and of a folder with one dataset.
Status answers_print_brief(const Answers *answers, const char *search, Error *error);

#endif
