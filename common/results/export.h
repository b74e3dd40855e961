// The table in /jobs, which has at least one column, as text.
#ifndef UFM_RESULTS_EXPORT_H
#define UFM_RESULTS_EXPORT_H

#include "common/results/results.h"

#include <stdio.h>

// A column with one value for each output becomes the columns NAME_0, NAME_1, …
void export_csv(const Results *results, FILE *out);

// A list with one object a job; a number that is not finite is null.
Status export_json(const Results *results, FILE *out, Error *error);

// One CSV cell. Text that a spreadsheet would run as a formula gets an apostrophe before it.
void csv_put_text(const char *text, FILE *out);

#endif
