// A search for a cluster, written as one sweep that `run` or `submit` takes.
#ifndef UFM_TUNE_DRY_RUN_H
#define UFM_TUNE_DRY_RUN_H

#include "tune/tuner.h"

// Writes, in place of a search that follows its results, one wide round for so many trainers. Free the plan
// in any case.
Status tune_write_only(SearchTable *table, TuneLimits limits, int trainers, const RunOptions *options,
                       Plan *plan, Error *error);

#endif
