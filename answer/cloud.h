// The shape that the training rows' numbers have together, which a row can leave while inside every range.
// Whitening shows a broken correlation, and the centres of clusters show a hole.
#ifndef UFM_ANSWER_CLOUD_H
#define UFM_ANSWER_CLOUD_H

#include "common/job/inputs.h"
#include "common/model/extras.h"

enum { MOST_CLOUD_COLUMNS = 64 };

// Gives a domain that has its ranges a cloud, if there are rows enough. gaps [inputs] counts each one's gaps.
Status cloud_fit(const DatasetInfo *dataset, const Samples *samples, const int *gaps, Arena *arena,
                 Domain *domain, Error *error);

// -1 for a row that is near the cloud, or has a gap in one of its columns. For any other, the input that fits
// the rest worst.
int cloud_find_stray(const Cloud *cloud, const float *cells);

#endif
