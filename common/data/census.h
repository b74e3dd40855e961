// Counts and sizes of gathered columns.
#ifndef UFM_DATA_CENSUS_H
#define UFM_DATA_CENSUS_H

#include "common/data/gathering.h"

// Fills the census of every column, from the first `rows` rows.
void gathering_take_census(Gathering *gathering, int rows);

// Tallies a column's numbers and words in the rows of `path`. Free the tally whatever this returns.
Status tally_column(const Gathering *gathering, int column, Tally *tally, Error *error);

// The median of a column's numbers, and the width of their middle 80%, both from a sample of the rows of
// `path`.
typedef struct {
    double median, spread;
} Bulk;

Bulk bulk_of_column(const Gathering *gathering, int column);

int compare_numbers(const void *a, const void *b); // doubles, for qsort

#endif
