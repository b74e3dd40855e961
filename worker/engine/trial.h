// A few steps of a made-up problem that has the shape of a given pack of MLPs: its members, layers,
// activation, optimiser, precision and sizes of batch, which are what kernels are chosen by.
#ifndef UFM_ENGINE_TRIAL_H
#define UFM_ENGINE_TRIAL_H

#include "worker/engine/operations.h"
#include "worker/engine/path.h"

// Compares a path with the plain one on `judge`, tensor by tensor. If they differ, `error` says where.
Status trial_compare(const PackSpec *like, const Path *path, Backend *backend, Backend *judge, bool *agree,
                     Error *error);

// The device's time for a step of the whole pack. On a CPU it is good only for comparing paths.
Status trial_time(const PackSpec *like, const Path *path, Backend *backend, double *seconds, Error *error);

#endif
