// A results file that has jobs which the journal has lost is their only record, and is never replaced.
#ifndef UFM_RESULTS_FULLER_H
#define UFM_RESULTS_FULLER_H

#include "common/folder/journal.h"

// Gives results.h5 another name if it has such jobs, and tells the user. Only for the holder of the lease.
Status fuller_keep(const Journal *journal, Error *error);

// Names the folder's results file, current or kept, that has the most of the manifest's pending jobs, if any
// has.
Status fuller_warn(const Journal *journal, const Manifest *manifest, Error *error);

#endif
