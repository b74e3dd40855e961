// The range and labelled ticks of an axis. gnuplot's own leave a logarithmic axis bare when it spans less
// than a decade, and have no place for zero.
#ifndef UFM_REPORT_PAGE_TICKS_H
#define UFM_REPORT_PAGE_TICKS_H

#include "answer/setting.h"
#include "report/page/figure.h"

enum { MAX_TICKS = 16 };

typedef struct {
    double least, most;
    double zero_at; // where zero is drawn
    int count;
    double places[MAX_TICKS];    // ascending
    ShortText labels[MAX_TICKS]; // in gnuplot's enhanced text
} Ticks;

// These cover the values, with about `wanted` ticks, which is at most 6. The values of the first are
// positive.
Ticks ticks_logarithmic(Spread values, bool with_zero, int wanted);
Ticks ticks_linear(Spread values, int wanted);

// In letters, with an exponent's counted in full.
int ticks_longest_label(const Ticks *ticks);

#endif
