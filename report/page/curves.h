// The learning curves of the leaderboard's rows. They are laid out here, and board.js only shows them.
#ifndef UFM_REPORT_PAGE_CURVES_H
#define UFM_REPORT_PAGE_CURVES_H

#include "answer/answer.h"
#include "report/page/axes.h"

// What some curves span. Begin with zeros.
typedef struct {
    Spread epochs, errors, first_errors;
} CurveExtent;

void curve_extent_add(CurveExtent *extent, const RatedSetting *rated);

// They reach up to the highest error that any curve starts from.
Axes curve_axes(CurveExtent extent);

// As JSON: for each of the training, test and validation errors that it has, [name, SVG path, last error].
void curve_put(const RatedSetting *rated, const Axes *axes, int most_points, Buffer *page);

#endif
