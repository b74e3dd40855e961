// The queue of jobs to train, and the cutting of packs from it: longest jobs first, and packs that shrink
// with the work that is left, so that all trainers finish together. It knows no clock and no trainer by name.
#ifndef UFM_COORDINATOR_PLAN_SCHEDULER_H
#define UFM_COORDINATOR_PLAN_SCHEDULER_H

#include "common/base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_PACK_SIZE = 256 };

// One id to train, however many rows share it.
typedef struct {
    int row, row_count;
    uint64_t pack_key; // units with the same key can share a pack, and differ little in their costs
    int64_t first_step, last_step;
    bool may_end_early; // by its `stop`
    double work;        // what is left of it
    int pause_epoch;    // of halving; 0 if it runs to its end
    float step_work, memory;
    int16_t pack_limit; // lowered when its packs crash, until the culprit is alone
    int16_t crashes;    // while it was alone
} Unit;

// A zeroed Scheduler is empty.
typedef struct {
    Unit *heap;
    int count, capacity;
    double work, work_that_may_end_early; // the second is a part of the first
} Scheduler;

typedef struct {
    int multiprocessors;   // of a GPU; 0 for a core
    double memory;         // free bytes on a GPU
    int trainers, waiting; // in all, and of them those without work, this one included
} Taker;

Status scheduler_add(Scheduler *scheduler, Unit unit, Error *error);

// Fills `pack`, which has room for MAX_PACK_SIZE, and returns its size: zero only if the queue is empty.
int scheduler_take(Scheduler *scheduler, Taker taker, Unit *pack);
void scheduler_free(Scheduler *scheduler);

#endif
