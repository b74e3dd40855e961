// The frame of every drawing that the page makes itself: an <svg> with its grid, ticks and titles.
#ifndef UFM_REPORT_PAGE_AXES_H
#define UFM_REPORT_PAGE_AXES_H

#include "report/page/ticks.h"

typedef struct {
    Scale scale;
    Ticks ticks;
    const char *title; // the program's own words, which need no escaping
} Axis;

// Covers `all`. It is logarithmic if the `true_values` among them are positive, and either are learnt as
// logarithms or would crowd at the low end of an even one.
Axis axis_of_values(Spread true_values, Spread all, bool are_logarithmic, const char *title);

// In pixels.
typedef struct {
    Axis x, y;
    int width, height;
    int left, right, top, bottom; // the edges of the plot
} Axes;

// Leaves as much room beside the plot as the labels need.
Axes axes_make(Axis x, Axis y, int width, int height);

// A value beyond the axes is placed at their edge.
int axes_x(const Axes *axes, double value);
int axes_y(const Axes *axes, double value);

// The caller closes the <svg>.
void axes_open(const Axes *axes, Buffer *page);

#endif
