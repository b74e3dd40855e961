// Each thread has a stretch of the items, the same in every round, so that their data stays in its cache.
// When that is done it takes from the others'. A round ends with its last item and waits for no thread as
// such, so one that has lost its core holds up little. Waiting threads poll for a moment, and then sleep.
#include "worker/engine/cpu/threads.h"

#include "common/base/clock.h"
#include "worker/engine/cpu/denormals.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const double POLLING_SECONDS = 200e-6; // a few times what it costs to sleep and be woken

enum { APART = 128 }; // bytes between counters that different threads write

typedef struct {
    _Alignas(APART) atomic_int unclaimed; // the last ones of its stretch
    int end;
    pthread_t handle;
} Thread;

// A count that threads wait for.
typedef struct {
    _Alignas(APART) atomic_ullong count;
    atomic_int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t reached;
} Signal;

// Only a thread that has claimed an item reads the work, which cannot change until that item is done.
struct Threads {
    Signal begun, finished; // rounds
    atomic_int unfinished, numbered;
    atomic_bool ending;
    int count, started;
    ItemWork *work;
    const void *argument;
    Thread each[];
};

static unsigned long long raise_signal(Signal *signal) {
    unsigned long long count = ++signal->count;
    if (signal->sleepers > 0) {
        pthread_mutex_lock(&signal->lock);
        pthread_cond_broadcast(&signal->reached);
        pthread_mutex_unlock(&signal->lock);
    }
    return count;
}

// A helper offers its core to other work meanwhile. The caller must not, as the next round needs it.
static void await_signal(Signal *signal, unsigned long long count, bool yields) {
    for (double until = clock_now() + POLLING_SECONDS; signal->count < count && clock_now() < until;)
        if (yields)
            sched_yield();
    if (signal->count >= count)
        return;
    pthread_mutex_lock(&signal->lock);
    signal->sleepers++;
    while (signal->count < count)
        pthread_cond_wait(&signal->reached, &signal->lock);
    signal->sleepers--;
    pthread_mutex_unlock(&signal->lock);
}

static bool claim_item(Thread *owner, int *item) {
    for (int left = owner->unclaimed; left > 0;)
        if (atomic_compare_exchange_weak(&owner->unclaimed, &left, left - 1)) {
            *item = owner->end - left;
            return true;
        }
    return false;
}

static void do_items(Threads *threads, int thread) {
    int done = 0;
    for (int i = 0; i < threads->count; i++)
        for (int item; claim_item(&threads->each[(thread + i) % threads->count], &item); done++)
            threads->work(threads->argument, item);
    if (done > 0 && atomic_fetch_sub(&threads->unfinished, done) == done)
        raise_signal(&threads->finished);
}

static void *help(void *opaque) {
    Threads *threads = opaque;
    flush_denormals();
    int thread = ++threads->numbered;
    for (unsigned long long seen = 0;;) {
        await_signal(&threads->begun, seen + 1, true);
        seen = threads->begun.count;
        if (threads->ending)
            return NULL;
        do_items(threads, thread);
    }
}

void threads_each(Threads *threads, ItemWork *work, const void *argument, int items) {
    if (items == 0)
        return;
    threads->work = work;
    threads->argument = argument;
    threads->unfinished = items;
    for (int i = 0, begin = 0; i < threads->count; i++) {
        int end = (items * (i + 1) + threads->count - 1) / threads->count;
        threads->each[i].end = end;
        threads->each[i].unclaimed = end - begin;
        begin = end;
    }
    unsigned long long round = raise_signal(&threads->begun);
    do_items(threads, 0);
    await_signal(&threads->finished, round, false);
}

typedef struct {
    Work *work;
    const void *argument;
    size_t items, shares;
} Sharing;

static void do_share(const void *opaque, int share) {
    const Sharing *sharing = opaque;
    sharing->work(sharing->argument, (Share){share, sharing->items * share / sharing->shares,
                                             sharing->items * (share + 1) / sharing->shares});
}

void threads_run(Threads *threads, Work *work, const void *argument, size_t items) {
    threads_each(threads, do_share, &(Sharing){work, argument, items, threads->count}, threads->count);
}

Status threads_start(int count, Threads **threads, Error *error) {
    size_t size = sizeof(Threads) + count * sizeof(Thread);
    Threads *team = aligned_alloc(APART, size);
    if (!team)
        return NO_MEMORY(error);
    memset(team, 0, size);
    *team = (Threads){.begun = {.lock = PTHREAD_MUTEX_INITIALIZER, .reached = PTHREAD_COND_INITIALIZER},
                      .finished = {.lock = PTHREAD_MUTEX_INITIALIZER, .reached = PTHREAD_COND_INITIALIZER},
                      .count = count};
    for (team->started = 1; team->started < count; team->started++) {
        int failure = pthread_create(&team->each[team->started].handle, NULL, help, team);
        if (failure) {
            threads_stop(team);
            return FAIL(error, "cannot start %d threads: %s", count, strerror(failure));
        }
    }
    *threads = team;
    return STATUS_OK;
}

void threads_stop(Threads *threads) {
    if (!threads)
        return;
    threads->ending = true;
    raise_signal(&threads->begun);
    for (int i = 1; i < threads->started; i++)
        pthread_join(threads->each[i].handle, NULL);
    free(threads);
}
