// Applies plan/lending.h to the trainers of a run on CPUs that was not given a number of threads.
#ifndef UFM_COORDINATOR_LOANS_H
#define UFM_COORDINATOR_LOANS_H

#include "coordinator/dispatcher.h"

// The idle trainer that is to take the next pack, or -1 if the pack is to wait for one that is starting.
// `idle` is the first idle one.
int loans_choose_taker(Dispatcher *dispatcher, int idle);

// Tells each busy trainer whose number of threads is to change.
void loans_review(Dispatcher *dispatcher);

#endif
