// Gives each rank its part in a run: rank 0 plans and coordinates, and the others train.
#ifndef UFM_CLI_LAUNCH_H
#define UFM_CLI_LAUNCH_H

#include "cli/sweep_options.h"

typedef Status (*Coordinate)(const Arguments *arguments, SweepOptions *options, RunHosts *hosts,
                             void *context, Error *error);

// Collective. Only rank 0 calls `coordinate`.
Status launch_ranks(const Arguments *arguments, SweepOptions *options, Coordinate coordinate, void *context,
                    Error *error);

#endif
