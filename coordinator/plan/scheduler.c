#include "coordinator/plan/scheduler.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

// A core gains nothing from a pack but fewer messages and syncs, and half a second of work is enough for
// that.
static const double CPU_PACK_WORK = 2e10;
// With less arithmetic in a step than this, a GPU mostly waits for its kernels to start.
static const double GPU_STEP_WORK = 4e9;
static const double GPU_MEMORY_SHARE = 0.8;

static bool comes_before(const Unit *a, const Unit *b) {
    if (a->work != b->work)
        return a->work > b->work;
    if (a->pack_key != b->pack_key)
        return a->pack_key < b->pack_key;
    return a->pack_limit != b->pack_limit ? a->pack_limit < b->pack_limit : a->row < b->row;
}

static void push(Scheduler *scheduler, Unit unit) {
    int place = scheduler->count++;
    for (; place > 0 && comes_before(&unit, &scheduler->heap[(place - 1) / 2]); place = (place - 1) / 2)
        scheduler->heap[place] = scheduler->heap[(place - 1) / 2];
    scheduler->heap[place] = unit;
    scheduler->work += unit.work;
}

Status scheduler_add(Scheduler *scheduler, Unit unit, Error *error) {
    if (scheduler->count == scheduler->capacity) {
        Unit *heap = realloc(scheduler->heap, sizeof unit * (2 * (size_t)scheduler->capacity + 64));
        if (!heap)
            return NO_MEMORY(error);
        scheduler->heap = heap;
        scheduler->capacity = 2 * scheduler->capacity + 64;
    }
    push(scheduler, unit);
    return STATUS_OK;
}

static Unit pop(Scheduler *scheduler) {
    Unit *heap = scheduler->heap, first = heap[0], last = heap[--scheduler->count];
    int place = 0;
    for (int child = 1; child < scheduler->count; place = child, child = 2 * child + 1) {
        child += child + 1 < scheduler->count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &last))
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    scheduler->work = scheduler->count ? fmax(scheduler->work - first.work, 0) : 0;
    return first;
}

static int pack_size(const Scheduler *scheduler, Taker taker) {
    const Unit *unit = &scheduler->heap[0];
    double size = scheduler->work / (2 * taker.trainers) / unit->work;
    if (taker.multiprocessors == 0) {
        size = fmin(size, CPU_PACK_WORK / unit->work);
    } else {
        size = taker.trainers == 1 ? MAX_PACK_SIZE : fmax(size, ceil(GPU_STEP_WORK / unit->step_work));
        size = fmin(size, GPU_MEMORY_SHARE * taker.memory / unit->memory);
    }
    size = fmin(size, ceil((double)scheduler->count / taker.waiting));
    return (int)fmax(fmin(size, unit->pack_limit), 1);
}

static bool next_may_join(const Scheduler *scheduler, const Unit *unit) {
    return scheduler->count > 0 && scheduler->heap[0].pack_key == unit->pack_key &&
           scheduler->heap[0].pack_limit == unit->pack_limit;
}

int scheduler_take(Scheduler *scheduler, Taker taker, Unit *pack) {
    if (scheduler->count == 0)
        return 0;
    int size = pack_size(scheduler, taker), count = 0;
    do
        pack[count++] = pop(scheduler);
    while (count < size && next_may_join(scheduler, pack));
    // A GPU takes members in waves. Where another pack is to follow anyway, a part of a wave goes with that.
    int wave = taker.multiprocessors;
    while (wave > 0 && count > wave && count % wave != 0 && next_may_join(scheduler, pack))
        push(scheduler, pack[--count]);
    return count;
}

void scheduler_free(Scheduler *scheduler) {
    free(scheduler->heap);
    *scheduler = (Scheduler){0};
}
