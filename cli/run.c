#include "cli/commands.h"

#include "answer/keeping.h"
#include "cli/best.h"
#include "cli/launch.h"
#include "coordinator/plan/fit.h"

static Status coordinate(const Arguments *arguments, SweepOptions *options, RunHosts *hosts, void *context,
                         Error *error) {
    (void)context;
    Plan plan = {0};
    Status status = sweep_options_plan(arguments, options, &plan, error);
    if (status == STATUS_OK) {
        fit_warn(&plan.manifest, hosts->placement);
        status = run_sweep(&plan, &options->run, hosts, error);
    }
    plan_free(&plan);
    return status;
}

static Status keep_ensemble(const Manifest *manifest, Journal *journal, bool keeps_losers, Error *error) {
    return answer_keep(manifest, journal, (Keeping){.keeps_losers = keeps_losers}, error);
}

static Status run(const Arguments *arguments, Error *error) {
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    options.run.print_summary = best_print_summary;
    options.run.keep_ensemble = keep_ensemble;
    return launch_ranks(arguments, &options, coordinate, NULL, error);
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
