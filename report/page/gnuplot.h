// Turns a figure into a gnuplot script and its data. The script reads NAME.dat, and writes NAME.svg and
// NAME.pdf, in the folder that it is run in.
#ifndef UFM_REPORT_PAGE_GNUPLOT_H
#define UFM_REPORT_PAGE_GNUPLOT_H

#include "report/page/figure.h"

void gnuplot_compose(const Figure *figure, Buffer *script, Buffer *data);

bool gnuplot_is_installed(void);
Status gnuplot_run(const char *folder, const char *script_name, Error *error);

#endif
