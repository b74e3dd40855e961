// Shares a machine's GPUs, or else its cores, among its working ranks.
#ifndef UFM_WORKER_PLACING_H
#define UFM_WORKER_PLACING_H

#include "common/message/placement.h"
#include "common/message/ranks.h"

enum { MAX_TRAINERS_A_RANK = 4096, MAX_GPUS = 64 };

typedef enum { USE_ANY_DEVICE, USE_CPU, USE_CUDA } DeviceChoice;

typedef struct {
    DeviceChoice device;
    int trainers; // trainers for each working rank; 0 for one on each GPU or core that it gets
    int threads;  // the cores that such a default trainer is to have; 0 for one
} TrainerRequest;

// Collective. If any rank lacks what was asked for, all fail with its reason. Free the placement's arena in
// any case.
Status place_trainers(const Ranks *ranks, TrainerRequest request, Placement *placement, Error *error);

// The GPUs or cores that a rank can see, by numbers that mean the same on all ranks of the machine.
typedef struct {
    const uint64_t *ids;
    int count;
    bool *granted; // set by share_claims
} Claim;

// Gives each thing to one rank that sees it, evenly. A rank left without then shares the least used one it
// sees.
Status share_claims(Claim *claims, int count, Error *error);

#endif
