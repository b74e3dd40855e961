// The trainers of a run, and where each sits. Every rank has the same roster.
#ifndef UFM_MESSAGE_ROSTER_H
#define UFM_MESSAGE_ROSTER_H

#include "common/base/arena.h"
#include "common/base/training.h"

#include <stdbool.h>

typedef struct {
    int rank;
    int turn; // its place among its rank's seats
    DeviceKind kind;
    int gpu; // among those that its rank sees
    const char *host;
    const char *device; // "GPU 0 (NVIDIA H100, GPU-…)", or why it is a CPU
    int cores;          // that its rank may use
    bool lacks_cores;   // they are too few for the rank's trainers, though the machine has more
    double memory;      // the limit on its rank, in bytes; infinite if there is none
} Seat;

// In the order of the ranks; a seat's position is its worker number.
typedef struct {
    Arena arena;
    Seat *seats;
    int count;
    bool cpu_will_do; // if none of the GPUs turns out to work
} Roster;

#endif
