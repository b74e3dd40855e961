// What a figure shows, apart from how gnuplot is told to draw it.
#ifndef UFM_REPORT_PAGE_FIGURE_H
#define UFM_REPORT_PAGE_FIGURE_H

#include "report/phrase.h"

enum { MAX_PANELS = 24, MAX_SERIES = 3 };

typedef enum { SCALE_LOG, SCALE_LINEAR, SCALE_NAMES } Scale;

// Each has one colour and marker throughout the report.
typedef enum {
    STYLE_RAW,
    STYLE_WHITENED,
    STYLE_NORMALIZED,
    STYLE_MULTI_TASK,
    STYLE_SINGLE_TASK,
    STYLE_CONVERGED,
    STYLE_UNCONVERGED,
} Style;

typedef struct {
    double x, y, least, most;
    bool starts_line; // it is not joined to the point before
    bool doubtful;    // a seed is missing or has not converged
} Point;

// In the order in which they are drawn.
typedef enum { SOURCE_LINEAR, SOURCE_UFM, SOURCE_MEASURED, SOURCE_COUNT } Source;

// Each series is a Buffer of Points.
typedef struct {
    Phrase title, y_label;
    Buffer series[SOURCE_COUNT][MAX_SERIES];
    int dataset;   // whose units it has, or 0; panels with the same one and y_label share the range of y
    bool is_strip; // a low panel, for predictions alone
} Panel;

// Panels fill the rows from the top left, and share the range of x. One without a y_label is a gap.
typedef struct {
    Phrase name, heading, caption, x_label;
    Scale x_scale;
    TextList x_names;    // for SCALE_NAMES, where x is a position among them
    bool has_markers;    // with a bar from `least` to `most`
    bool crosses_at_one; // guide lines at x = 1 and y = 1
    Style styles[MAX_SERIES];
    int columns, panel_count;
    Panel panels[MAX_PANELS];
} Figure;

static inline void series_add(Buffer *series, Point point) {
    buffer_put(series, &point, sizeof point);
}

static inline const Point *series_points(const Buffer *series) {
    return (const Point *)(const void *)series->bytes;
}

static inline int series_count(const Buffer *series) {
    return (int)(series->size / sizeof(Point));
}

#endif
