// Once no job waits, a rank's idle cores go to its wide networks as further threads. A core can be lent only
// within its rank, so wide networks are first spread over the ranks. Like the scheduler, this knows no clock.
#ifndef UFM_COORDINATOR_PLAN_LENDING_H
#define UFM_COORDINATOR_PLAN_LENDING_H

typedef enum { LOAD_UNUSED, LOAD_STARTING, LOAD_READY, LOAD_BUSY } LoadState;

// A trainer on a CPU. In an array, those of a rank are neighbours.
typedef struct {
    int rank, rank_cores;
    LoadState state;
    double work;      // in its hands
    int most_threads; // that this work has use for
    int threads;      // set by lend_cores
} TrainerLoad;

// The trainer for the next wide network: one of the rank with the least work for each trainer. It is ready if
// that rank has one that is, and otherwise worth waiting for. Returns -1 if none is ready or starting.
int least_loaded_trainer(const TrainerLoad *loads, int count);

// Doubles the threads of whichever trainer would finish last, while its rank has idle cores for that.
void lend_cores(TrainerLoad *loads, int count);

#endif
