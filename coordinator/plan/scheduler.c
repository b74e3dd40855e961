#include "coordinator/plan/scheduler.h"

#include <math.h>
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

static void count_work(Scheduler *scheduler, const Unit *unit, double work) {
    scheduler->work = fmax(scheduler->work + work, 0);
    if (unit->may_end_early)
        scheduler->work_that_may_end_early = fmax(scheduler->work_that_may_end_early + work, 0);
}

static void make_empty(Scheduler *scheduler) {
    *scheduler = (Scheduler){scheduler->heap, .capacity = scheduler->capacity};
}

static void push(Scheduler *scheduler, Unit unit) {
    int place = scheduler->count++;
    for (; place > 0 && comes_before(&unit, &scheduler->heap[(place - 1) / 2]); place = (place - 1) / 2)
        scheduler->heap[place] = scheduler->heap[(place - 1) / 2];
    scheduler->heap[place] = unit;
    count_work(scheduler, &unit, unit.work);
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
    count_work(scheduler, &first, -first.work);
    if (scheduler->count == 0)
        make_empty(scheduler); // of what rounding has left in the sums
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

static bool may_join(const Unit *a, const Unit *b) {
    return a->pack_key == b->pack_key && a->pack_limit == b->pack_limit;
}

// Fills the pack with its like from all over the queue, and returns whether more of them stay behind.
static bool gather_by_key(Scheduler *scheduler, int size, Unit *pack, int *count) {
    int queued = scheduler->count;
    bool more_wait = false;
    make_empty(scheduler);
    for (int i = 0; i < queued; i++) {
        Unit unit = scheduler->heap[i];
        if (may_join(&unit, pack) && *count < size) {
            pack[(*count)++] = unit;
        } else {
            more_wait |= may_join(&unit, pack);
            push(scheduler, unit); // the new heap grows over the part of the old one that has been read
        }
    }
    return more_wait;
}

// The queue is in the order of work, which mixes keys whose jobs are about as long, such as those of folds
// that differ by a row. A GPU takes as long for a few members as for many, so it is worth searching the
// queue.
int scheduler_take(Scheduler *scheduler, Taker taker, Unit *pack) {
    if (scheduler->count == 0)
        return 0;
    int size = pack_size(scheduler, taker), count = 0;
    do
        pack[count++] = pop(scheduler);
    while (count < size && scheduler->count > 0 && may_join(&scheduler->heap[0], pack));
    if (taker.multiprocessors == 0)
        return count;
    bool more_wait = gather_by_key(scheduler, size, pack, &count);
    // A GPU takes members in waves. Where another pack is to follow anyway, a part of a wave goes with that.
    int wave = taker.multiprocessors;
    while (more_wait && count > wave && count % wave != 0)
        push(scheduler, pack[--count]);
    return count;
}

void scheduler_free(Scheduler *scheduler) {
    free(scheduler->heap);
    *scheduler = (Scheduler){0};
}
