// A small chart of dots and lines, as SVG inside the page. Unlike a figure, it has no files and needs no
// gnuplot.
#ifndef UFM_REPORT_PAGE_CHART_H
#define UFM_REPORT_PAGE_CHART_H

#include "report/page/axes.h"

enum { DOTS_OF_A_SECTION = 60000 };

// Every so many of `count` things are at most `most`.
static inline int stride_for(int count, int most) {
    return (count - 1) / (most > 1 ? most : 1) + 1;
}

typedef enum { DOTS_FAINT, DOTS_PLAIN, DOTS_MARKED, DOT_KINDS } DotKind;

typedef enum { LINE_BAND, LINE_PLAIN, LINE_MARKED, LINE_KINDS } LineKind; // a band is filled

typedef struct {
    Axes axes;
    bool has_diagonal;
    Buffer dots[DOT_KINDS], lines[LINE_KINDS];
    bool is_drawing[LINE_KINDS];
} Chart;

Chart chart_start(Axis x, Axis y);
Chart chart_start_wide(Axis x, Axis y);

// One that lies beyond the axes is drawn at their edge.
void chart_add_dot(Chart *chart, DotKind kind, double x, double y);

// Draws that line on to the point. One that is not finite leaves a gap.
void chart_draw_to(Chart *chart, LineKind kind, double x, double y);

// Frees the dots and lines.
void chart_put(Chart *chart, const char *caption, Buffer *page);

#endif
