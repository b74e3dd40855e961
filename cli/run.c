#include "cli/commands.h"

#include "cli/best.h"
#include "cli/launch.h"

static Status make_plan(const Arguments *arguments, const Placement *placement, SweepOptions *options,
                        Plan *plan, Error *error) {
    (void)placement;
    return sweep_options_plan(arguments, options, plan, error);
}

static Status run(const Arguments *arguments, Error *error) {
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    options.run.print_summary = best_print_summary;
    return launch_sweep(arguments, make_plan, &options, error);
}

const Command RUN_COMMAND = {
    "run",
    "SWEEP|DIR [OPTION...]",
    "Train the jobs that the output folder lacks, and write its results.h5.\n"
    "The same command resumes. Under mpirun or srun, rank 0 coordinates and the other ranks train.",
    1,
    1,
    .shared = {&SWEEP_OPTIONS},
    .on_all_ranks = true,
    .run = run};
