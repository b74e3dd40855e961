// What the user asks of earlier results: --reuse, --retry-failed and --rerun.
#ifndef UFM_COORDINATOR_PLAN_EARLIER_H
#define UFM_COORDINATOR_PLAN_EARLIER_H

#include "common/folder/journal.h"

typedef struct {
    TextList reuse; // other output folders
    bool retry_failed;
    TextList rerun; // KEY=VALUE; a job must match one of the values of every key that is named
} EarlierWork;

// Finds the mistakes in them, so that they are reported before anything is written.
Status earlier_work_check(const EarlierWork *earlier, Error *error);

// Records them as events.
Status earlier_work_apply(const EarlierWork *earlier, const Manifest *manifest, Journal *journal,
                          Error *error);

#endif
