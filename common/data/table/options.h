// What a user may say about a text table, in place of what the reader would work out.
#ifndef UFM_DATA_TABLE_OPTIONS_H
#define UFM_DATA_TABLE_OPTIONS_H

#include "common/base/text.h"

enum { HEADER_NONE = -1, HEADER_FIRST_ROW = -2 };

typedef enum { SAMPLES_WORKED_OUT, SAMPLES_IN_ROWS, SAMPLES_IN_COLUMNS } SampleLayout;

// Zero leaves a thing to the reader.
typedef struct {
    int header;     // a line, from 1; HEADER_NONE; or HEADER_FIRST_ROW
    char separator; // a space stands for any run of spaces and tabs
    char decimal;
    const char *encoding; // a name for iconv

    // A model says these of the new data that it is given.
    bool keeps_every_row;   // a row of empty cells is a row, and no row needs a number
    bool expects_no_header; // where the table does not show it
    SampleLayout samples;   // of MATLAB's matrices
} TableOptions;

// In the order of their keys in a dataset.
typedef enum { TABLE_HEADER, TABLE_SEPARATOR, TABLE_DECIMAL, TABLE_ENCODING, TABLE_OPTION_COUNT } TableOption;

// `text` must last as long as the options.
Status table_option_parse(TableOption option, const char *text, TableOptions *options, Error *error);

// What parses to the same again; "" if the option is not given.
ShortText table_option_format(TableOption option, const TableOptions *options);

#endif
