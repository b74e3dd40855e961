// The paths that run a model over a back end's operations. Their `backend` argument is a Backend.
// They differ only in how they take steps.
#ifndef UFM_ENGINE_PLAIN_H
#define UFM_ENGINE_PLAIN_H

#include "worker/engine/path.h"

// One operation after another.
extern const Path plain_path;

// Records a step for each size of batch, and takes every step by replaying one. Needs the back end's
// recording operations.
extern const Path graph_path;

// Leaves whole steps to the back end's train_on_chip.
extern const Path persistent_path;

#endif
