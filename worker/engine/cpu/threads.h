// A few threads that do the items of one piece of work at a time. The caller is the first of them.
#ifndef UFM_ENGINE_CPU_THREADS_H
#define UFM_ENGINE_CPU_THREADS_H

#include "common/base/error.h"

#include <stddef.h>

typedef struct Threads Threads;

Status threads_start(int count, Threads **threads, Error *error);
void threads_stop(Threads *threads);

typedef void ItemWork(const void *argument, int item);

// Calls `work` once for each item, on whichever thread comes to it first, and waits.
void threads_each(Threads *threads, ItemWork *work, const void *argument, int items);

// Items [begin, end), which may be none. There are as many shares as threads, and `thread` numbers them.
typedef struct {
    int thread;
    size_t begin, end;
} Share;

typedef void Work(const void *argument, Share share);

// Calls `work` once for each share, and waits. The shares depend on the two counts alone.
void threads_run(Threads *threads, Work *work, const void *argument, size_t items);

#endif
