// Learns which rows are like the training rows. Every limit is tried on rows that had no part in setting it,
// so that new rows from the same source are rarely beyond one, however many inputs there are.
#ifndef UFM_ANSWER_DOMAIN_H
#define UFM_ANSWER_DOMAIN_H

#include "common/job/inputs.h"
#include "common/model/extras.h"

Status domain_fit(const DatasetInfo *dataset, const Samples *samples, Arena *arena, Domain *domain,
                  Error *error);

#endif
