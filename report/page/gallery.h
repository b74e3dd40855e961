// Gives each figure its files, and its place on the page. When gnuplot is missing or fails, the scripts, the
// data and the rest of the report are still written.
#ifndef UFM_REPORT_PAGE_GALLERY_H
#define UFM_REPORT_PAGE_GALLERY_H

#include "report/page/figure.h"
#include "report/page/output.h"

#define GNUPLOT_ADVICE                                                                                       \
    "gnuplot was not found, so no figure is drawn. Install it (`apt install gnuplot-nox`, or `conda "        \
    "install -c conda-forge gnuplot`) and run the report again."

typedef struct {
    Output *output;
    Buffer *page;
    bool has_gnuplot;
    Status drawing_status; // of the first figure that gnuplot failed on
    Error drawing_error;
} Gallery;

// Frees the figure's series. Its name may hold any text, and is turned into a file name that is free.
Status gallery_add(Gallery *gallery, Figure *figure, Error *error);

#endif
