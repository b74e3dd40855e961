// The trainers of a run, and where each runs. Every rank has the same placement.
#ifndef UFM_MESSAGE_PLACEMENT_H
#define UFM_MESSAGE_PLACEMENT_H

#include "common/base/arena.h"
#include "common/network/training.h"

#include <stdbool.h>

typedef struct {
    int rank;
    int turn; // its position among its rank's trainers
    DeviceKind kind;
    int gpu; // among those that its rank sees
    const char *host;
    const char *device; // "GPU 0 (NVIDIA H100, GPU-…)", or why it is a CPU
    int cores;          // that its rank may use
    bool lacks_cores;   // they are too few for the rank's trainers, though the machine has more
    double memory;      // the limit on its rank, in bytes; infinite if there is none
} TrainerPlace;

// In the order of the ranks; a trainer's position here is its number.
typedef struct {
    Arena arena;
    TrainerPlace *places;
    int count;
    bool cpu_will_do; // if none of the GPUs turns out to work
} Placement;

#endif
