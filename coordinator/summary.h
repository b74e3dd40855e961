// A sweep's jobs, counted in words.
#ifndef UFM_COORDINATOR_SUMMARY_H
#define UFM_COORDINATOR_SUMMARY_H

#include "coordinator/plan/backlog.h"

// "40 jobs: 38 done, 1 diverged, 1 pending"
void summary_describe_tally(const Tally *tally, Buffer *text);

// " (from the start), 3 models to write", to follow the number of jobs to train.
void summary_describe_outlook(const Outlook *outlook, const Ledger *ledger, Buffer *text);

#endif
