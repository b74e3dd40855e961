// A worker rank: it relays between the coordinator and its own trainers, and never trains.
#ifndef UFM_WORKER_RANK_H
#define UFM_WORKER_RANK_H

#include "common/message/placement.h"
#include "common/message/ranks.h"

// Returns when the coordinator says that the run is over. After a failure the caller must abort the ranks.
Status rank_serve(Ranks *ranks, const Placement *placement, double silence_limit, Error *error);

#endif
