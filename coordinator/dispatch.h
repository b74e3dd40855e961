// The coordinator's loop: hands packs to trainers as they come free, and records their news.
#ifndef UFM_COORDINATOR_DISPATCH_H
#define UFM_COORDINATOR_DISPATCH_H

#include "coordinator/dispatcher.h"
#include "coordinator/held_folder.h"

typedef struct {
    int trained; // rows that got an outcome in this run
    bool stopped_early, out_of_budget;
} DispatchResult;

// Returns when nothing is left or the run has stopped. A failure is the run's own, such as a full disk: a
// job's failure is recorded, and is none.
Status dispatch(const Manifest *manifest, HeldFolder *held, const Placement *placement, Link link,
                const DispatchOptions *options, DispatchResult *result, Error *error);

#endif
