// `status --watch`. It only reads the folder, and the run does not know of it.
#ifndef UFM_CLI_WATCH_H
#define UFM_CLI_WATCH_H

#include "common/base/error.h"

// Redraws a view on a terminal, and prints one now and then elsewhere. It returns once no run holds the
// folder, and no Slurm job of `submit` is yet to take it.
Status watch_until_run_ends(const char *folder, Error *error);

#endif
