// Works out how a table is laid out from its first rows: the separator, the header, and where data starts.
#ifndef UFM_DATA_TABLE_LAYOUT_H
#define UFM_DATA_TABLE_LAYOUT_H

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/data/table/options.h"
#include "common/data/table/scan.h"

typedef struct {
    Scanner body;              // from the line after the header
    int width;                 // the cells of a row, without empty ones at its end
    TextList names;            // of the columns; an index and unnamed empty columns are none
    const int *places;         // for each column, its cell in a row
    const char *no_header;     // why the columns have only numbers as names; or NULL
    const char *header;        // where it starts; or NULL
    bool has_row_names;        // in column 0, which the header does not name
    bool starts_with_words;    // the first cell of most rows is no number
    bool may_start_with_names; // the first row is read as data, but could be a header of numbers
} Layout;

Status layout_detect(Reader text, const TableOptions *options, Arena *arena, Layout *layout, Error *error);

#endif
