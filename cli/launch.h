// Gives each rank its part in a run: rank 0 plans and coordinates, and the others train.
#ifndef UFM_CLI_LAUNCH_H
#define UFM_CLI_LAUNCH_H

#include "cli/sweep_options.h"

typedef Status (*MakePlan)(const Arguments *arguments, const Placement *placement, SweepOptions *options,
                           Plan *plan, Error *error);

// Collective. Only rank 0 calls `make_plan`.
Status launch_sweep(const Arguments *arguments, MakePlan make_plan, SweepOptions *options, Error *error);

#endif
