// Gives each figure its files, and its place on the page. When gnuplot is missing or fails, the scripts, the
// data and the rest of the report are still written.
#ifndef UFM_REPORT_PAGE_GALLERY_H
#define UFM_REPORT_PAGE_GALLERY_H

#include "report/page/figure.h"
#include "report/page/output.h"

#define GNUPLOT_ADVICE                                                                                       \
    "gnuplot was not found, so the paper's figures are not drawn. Install it (`apt install gnuplot-nox`, "   \
    "or `conda "                                                                                             \
    "install -c conda-forge gnuplot`) and run the report again."

typedef struct {
    Output *output;
    Buffer *page;
    size_t room; // a figure that would take the page beyond this size is only linked to
    bool has_gnuplot;
    int figures;
    Status drawing_status; // of the first figure that gnuplot failed on
    Error drawing_error;
} Gallery;

static inline bool gallery_lacks_gnuplot(const Gallery *gallery) {
    return !gallery->has_gnuplot && gallery->figures > 0;
}

// Frees the figure's series. Its name may hold any text, and is turned into a file name that is free.
Status gallery_add(Gallery *gallery, Figure *figure, Error *error);

#endif
