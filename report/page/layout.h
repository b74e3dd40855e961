// Deals a plot's panels out to figures. Every setting that is not inside a panel separates panels. A few
// panels stand side by side, with a row for each measure, like the paper's Figure 1; more make a grid for
// each dataset and measure, like its Figure 3.
#ifndef UFM_REPORT_PAGE_LAYOUT_H
#define UFM_REPORT_PAGE_LAYOUT_H

#include "report/page/gallery.h"
#include "report/page/plots.h"

// Adds the plot's guide and figures to the page, and a note of what was left out; nothing, if it has no
// result, or if x varies but never inside a panel.
Status layout_plot(const Subject *subject, Gallery *gallery, Error *error);

#endif
