// The one table of cases that every path of every back end must pass.
#ifndef UFM_TESTS_WORKER_ENGINE_CONFORMANCE_H
#define UFM_TESTS_WORKER_ENGINE_CONFORMANCE_H

#include "worker/engine/path.h"

typedef struct {
    const Path *path;
    void *backend;          // as the path expects it
    bool is_gpu;            // it may round differently in another pack, and may keep denormals
    bool has_tensor_cores;  // it may round to tf32, and its plain path stores bfloat16
    const int64_t *replays; // counts the recorded steps that it has replayed, if it is a path that does
} Subject;

// Runs the cases whose names contain `filter`, printing a line for each, and returns an exit status.
// A case is skipped if the path does not accept its pack. The slowest run only if their names begin so.
int run_conformance(const Subject *subject, const char *filter);

#endif
