// The closing table of a run: measured errors beside predicted ones.
#ifndef UFM_COORDINATOR_SUMMARY_H
#define UFM_COORDINATOR_SUMMARY_H

#include "coordinator/plan/backlog.h"

#include <stdio.h>

// A line for each setting, with the mean over its seeds. A seed's single-task jobs are summed, and count
// only if all of them are done.
Status summary_print(const Manifest *manifest, const Ledger *ledger, FILE *out, Error *error);

// "40 jobs: 38 done, 1 diverged, 1 pending"
void summary_describe_tally(const Tally *tally, Buffer *text);

// " (from the start), 3 models to write", to follow the number of jobs to train.
void summary_describe_outlook(const Outlook *outlook, const Ledger *ledger, Buffer *text);

#endif
