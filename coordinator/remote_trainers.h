// The coordinator's link to trainers on other ranks. Heartbeats go both ways, so that a rank that has fallen
// silent is noticed even when it has nothing to say.
#ifndef UFM_COORDINATOR_REMOTE_TRAINERS_H
#define UFM_COORDINATOR_REMOTE_TRAINERS_H

#include "common/message/heartbeat.h"
#include "common/message/message.h"
#include "common/message/placement.h"
#include "common/message/ranks.h"

typedef struct {
    Buffer outbox;
    double heard_at;
    bool lost;
} Peer;

typedef struct {
    Ranks *ranks;
    const Placement *placement;
    double silence_limit, beat_at;
    WakingClock clock;
    Peer *peers;   // by rank
    bool any_lost; // then no collective call can end, and the ranks must be aborted
} RemoteTrainers;

Status remote_trainers_open(Ranks *ranks, const Placement *placement, double silence_limit,
                            RemoteTrainers *remote, Error *error);
Link remote_trainers_link(RemoteTrainers *remote);

// Sends an order to every worker rank.
Status order_worker_ranks(Ranks *ranks, Message order, Error *error);
void remote_trainers_close(RemoteTrainers *remote);

#endif
