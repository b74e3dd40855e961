// Users' text stays text: it cannot steer a terminal, and is no markup. Control characters become '?'.
#ifndef UFM_REPORT_ESCAPE_H
#define UFM_REPORT_ESCAPE_H

#include "common/base/buffer.h"

// Returns the number of characters, and writes them unless `out` is NULL.
int escape_for_terminal(Buffer *out, const char *text);

enum { LINE_WIDTH = 100 };

// Writes it as whole lines, each of which begins with `line_start`.
void wrap_for_terminal(Buffer *out, const char *line_start, const char *text);

void escape_for_markdown(Buffer *out, const char *text);
void escape_for_latex(Buffer *out, const char *text);

#endif
