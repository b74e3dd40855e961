// Which gathered rows train and which test, and in what order. Rows that would give each other away form a
// *group*, which stays whole: the user's groups, episodes, stretches of rows that drift, and copies of a row.
#ifndef UFM_DATA_SPLIT_SPLIT_H
#define UFM_DATA_SPLIT_SPLIT_H

#include "common/data/dataset.h"
#include "common/data/gathering.h"

// The lists live in the gathering's scratch, and the cuts in its arena.
typedef struct {
    const int *rows[DATA_SPLITS];
    int counts[DATA_SPLITS];
    const int *cuts; // as in Dataset
    int cut_count;
} Splitting;

Status split_rows(Gathering *gathering, Splitting *splitting, Error *error);

// For split_rows to use.

typedef struct {
    int *leaders;     // for each row, the first row of its group; NULL if each row stands alone
    bool keeps_order; // the rows drift so slowly that they are not shuffled
    bool are_few;     // a tenth of the rows would hold too few of them to tell the error
} Groups;

// Of all rows, those of `test_path` too.
Status find_groups(Gathering *gathering, Groups *groups, Error *error);

// For each row, the first row that it is a copy of, or itself; NULL if copies are too few to matter.
Status find_copies(Gathering *gathering, int **originals, Error *error);

// 0 if the rows of `path` do not drift. Else a count of rows after which the targets are as good as
// unrelated.
int drift_length(const Gathering *gathering);

#endif
