// Settings and numbers as people read them. A phrase is plain text; whoever writes it out escapes it.
#ifndef UFM_REPORT_PHRASE_H
#define UFM_REPORT_PHRASE_H

#include "answer/study.h"

// Returned by value, like ShortText. What does not fit is cut off.
typedef struct {
    char text[512];
} Phrase;

Phrase phrase_format(const char *format, ...) PRINTF_LIKE(1);

// Adds a part to a list with commas between.
void phrase_append(Phrase *list, const char *part);

Phrase phrase_value(const Study *study, const Settings *settings, Key key);

// "hopper, 256x3, weight_decay 0.001"
Phrase phrase_settings(const Study *study, const Settings *settings, KeySet keys);

// Three significant digits, or a dash for NaN.
Phrase phrase_number(double value);

// "2 converged, 1 diverged"
Phrase phrase_states(const int counts[STATE_COUNT]);

#endif
