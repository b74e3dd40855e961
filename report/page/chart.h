// A small chart of dots, as SVG inside the page. Unlike a figure, it has no files and needs no gnuplot.
#ifndef UFM_REPORT_PAGE_CHART_H
#define UFM_REPORT_PAGE_CHART_H

#include "report/page/axes.h"

typedef enum { DOTS_FAINT, DOTS_PLAIN, DOTS_MARKED, DOT_KINDS } DotKind;

typedef struct {
    Axes axes;
    bool has_diagonal;
    Buffer dots[DOT_KINDS];
} Chart;

Chart chart_start(Axis x, Axis y);

// One that lies beyond the axes is drawn at their edge.
void chart_add_dot(Chart *chart, DotKind kind, double x, double y);

// Frees the dots.
void chart_put(Chart *chart, const char *caption, Buffer *page);

#endif
