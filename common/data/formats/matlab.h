// What MATLAB's files of versions 5 and 7.3 share.
#ifndef UFM_DATA_FORMATS_MATLAB_H
#define UFM_DATA_FORMATS_MATLAB_H

#include "common/data/source.h"

// As MATLAB shows them; zero for anything but a matrix of numbers.
typedef struct {
    double rows, columns;
} Sides;

typedef Sides (*SidesOf)(const Source *source, int array, const void *context);

// MATLAB's users keep a sample in a row, or, as its toolbox for networks does, in a column. Rows are taken,
// unless the largest matrix is wide and no fewer matrices share its columns than its rows.
// The source's `reading` tells which, if it has a matrix at all.
bool matlab_samples_in_rows(Source *source, SidesOf sides_of, const void *context);

#endif
