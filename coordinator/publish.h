// Writes an output folder's results.h5 under a temporary name and renames it, since an HDF5 writer that is
// killed leaves a file that nothing can read.
#ifndef UFM_COORDINATOR_PUBLISH_H
#define UFM_COORDINATOR_PUBLISH_H

#include "common/message/ranks.h"
#include "coordinator/held_folder.h"

// With `ranks`, all of them write, and rank 0 alone if that fails. Without, this process does.
Status publish_results(const Manifest *manifest, const HeldFolder *held, Ranks *ranks, double silence_limit,
                       Error *error);

#endif
