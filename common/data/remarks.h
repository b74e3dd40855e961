// What is said about gathered data: remarks that stay with the dataset, and the places that errors name.
#ifndef UFM_DATA_REMARKS_H
#define UFM_DATA_REMARKS_H

#include "common/data/gathering.h"

enum { NAMES_SHOWN = 3 };

// What was left out is told in full up to about this length, and then only counted.
enum { LONGEST_ACCOUNT = 2000 };

// Some columns, of which a remark names the first few. A zeroed one is empty.
typedef struct {
    const char *first[NAMES_SHOWN];
    int count;
} SomeNames;

void some_names_add(SomeNames *names, const char *name);

// "'a', 'b', 'c' and 4 more".
FilePath some_names_text(const SomeNames *names);

void add_remark(Gathering *gathering, const char *format, ...) PRINTF_LIKE(2);

// Adds `before`, the names and `after` as a remark, if there are any names.
void remark_on_columns(Gathering *gathering, const char *before, const SomeNames *names, const char *after);

// Adds to the account of bad rows and shards that were left out.
void note_left_out(Gathering *gathering, const char *text);

// Of a row of the matrix as it is now.
const GatheredFile *file_of_row(const Gathering *gathering, int row);
FilePath describe_row(const Gathering *gathering, int row); // "line 17", or "row 15 (from 0)"

// "line 17, column 'area': 'n/a' is not a number". Without a `fault`, says why it is no usable number.
Error describe_cell(const Gathering *gathering, int row, int column, const char *fault);

// STATUS_BAD_INPUT, with the key and the file of the row before the text.
Status refuse_row(const Gathering *gathering, int row, Error *error, const char *format, ...) PRINTF_LIKE(4);

#endif
