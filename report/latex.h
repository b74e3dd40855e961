// A table of texts as a `tabular` that needs no package. Numbers line up at their points, and powers of ten
// are written as such.
#ifndef UFM_REPORT_LATEX_H
#define UFM_REPORT_LATEX_H

#include "common/base/buffer.h"

#include <stdbool.h>

typedef struct {
    const char *text;
    bool is_bold;
} LatexCell;

// cells [rows][columns], of which the first row is the heading.
void latex_put_table(const LatexCell *cells, int rows, int columns, Buffer *out);

#endif
