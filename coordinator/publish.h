// Writes an output folder's results.h5 under a temporary name and renames it, since an HDF5 writer that is
// killed leaves a file that nothing can read.
#ifndef UFM_COORDINATOR_PUBLISH_H
#define UFM_COORDINATOR_PUBLISH_H

#include "common/message/team.h"
#include "coordinator/books.h"

// With a team, all of its ranks write, and rank 0 alone if that fails. Without one, this process does.
Status publish_results(const Manifest *manifest, const Books *books, Team *team, double silence_limit,
                       Error *error);

#endif
