// Refuses jobs that cannot be trained as they are written, naming the line and the mend.
#ifndef UFM_COORDINATOR_PLAN_CHECK_H
#define UFM_COORDINATOR_PLAN_CHECK_H

#include "common/job/job.h"
#include "common/sweep/sweep.h"
#include "common/ufm/spectrum.h"

// `point` has the sweep's numbers for its references. This comes first: the others count on its rows.
Status check_held_out_rows(const Sweep *sweep, const Settings *point, const DatasetInfo *dataset,
                           Error *error);

// `spectrum` is that of all targets, in the rows that the job trains on.
Status check_job(const Sweep *sweep, const Settings *point, const Job *job, JobContext context,
                 const Spectrum *spectrum, Error *error);

#endif
