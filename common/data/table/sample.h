// A survey of a table's first rows, cut at the separator that sets most numbers apart.
#ifndef UFM_DATA_TABLE_SAMPLE_H
#define UFM_DATA_TABLE_SAMPLE_H

#include "common/data/table/scan.h"

enum { SAMPLE_ROWS = 400 };

typedef struct {
    Scanner start;
    int cells;
    int width; // up to the last cell that is not empty
    int filled, numbers, fractions;
    int gaps; // of the filled cells, such as NaN
    bool steps_evenly;
    int rises, falls; // from each number to the next
    bool counts_up;   // its numbers are 0, 1, 2 and so on, as pandas names an array's columns
} Row;

typedef struct {
    Row rows[SAMPLE_ROWS];
    int count;
} Sample;

Row survey_row(Scanner *scanner);

// A separator of zero is worked out. Returns whether any row has a number.
bool sample_rows(Scanner text, Sample *sample);

// The separator that cuts every row into the same count of cells, more than one, of which none is a number;
// or 0.
char separator_of_words(Scanner text, Sample *sample);

#endif
