// Signs in the values that a file does not mean what was read. Each adds a line to `warnings`, or nothing.
#ifndef UFM_DATA_DOUBTS_H
#define UFM_DATA_DOUBTS_H

#include "common/data/columns.h"

// `cells` has all of a table's rows, the bad ones too.
void warn_of_row_counter(const Choice *choice, const float *cells, Buffer *warnings);
void warn_of_summary_row(const Choice *choice, const float *cells, Buffer *warnings);

// Of columns whose values float32 cannot tell apart. There is a span for each name.
void warn_of_flattening(TextList names, const Span *spans, Buffer *warnings);

#endif
