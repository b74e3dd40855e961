// From results to answers. The parts, in the order that the data flows:
//
//   study (checks the table; convergence) → variants (sums targets, collects seeds) → verdict
//   findings and tables → sheet → the page, the terminal and CSV files
//   plots → layout → figure → gallery (gnuplot, ticks) → output
#ifndef UFM_REPORT_REPORT_H
#define UFM_REPORT_REPORT_H

#include "common/base/error.h"

#include <stdio.h>

// Writes the verdicts to `out`, and the files to `destination` or, if that is NULL, to report/ beside the
// results.
Status report_write(const char *folder_or_file, const char *destination, FILE *out, Error *error);

#endif
