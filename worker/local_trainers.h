// A rank's trainer processes. They are started and killed on order. All else is relayed, as are their
// deaths; what follows from a death is for the coordinator to decide.
#ifndef UFM_WORKER_LOCAL_TRAINERS_H
#define UFM_WORKER_LOCAL_TRAINERS_H

#include "common/message/channel.h"
#include "common/message/placement.h"

#include <sys/types.h>

typedef struct {
    const TrainerPlace *place;
    pid_t id; // zero when there is none
    Channel channel;
} TrainerProcess;

typedef struct {
    Arena arena;
    TrainerProcess *processes;
    struct pollfd *interests;
    int count, first_trainer;
} LocalTrainers;

// Starts nothing yet.
Status local_trainers_open(const Placement *placement, int rank, LocalTrainers *local, Error *error);
Link local_trainers_link(LocalTrainers *local);

// Ends every trainer, and waits for it.
void local_trainers_close(LocalTrainers *local);

#endif
