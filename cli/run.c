#include "cli/commands.h"

#include "cli/best.h"
#include "cli/sweep_options.h"
#include "common/base/signals.h"
#include "coordinator/plan/fit.h"
#include "coordinator/remote_trainers.h"
#include "worker/local_trainers.h"
#include "worker/rank.h"

static Status coordinate(const Arguments *arguments, SweepOptions *options, Ranks *ranks,
                         const Placement *placement, Error *error) {
    Plan plan;
    LocalTrainers local = {0};
    RunHosts hosts = {ranks, placement, local_trainers_link(&local), false};
    options->reading_deadline = options->run.started_at + options->run.time_limit;
    Status status = sweep_options_plan(arguments, options, &plan, error);
    if (status == STATUS_OK) {
        fit_warn(&plan.manifest, placement);
        status = local_trainers_open(placement, ranks->rank, &local, error);
    }
    if (status == STATUS_OK)
        status = run_sweep(&plan, &options->run, &hosts, error);
    local_trainers_close(&local);
    plan_free(&plan);
    Error ignored;
    if (hosts.rank_lost || order_worker_ranks(ranks, (Message){.kind = ORDER_LEAVE}, &ignored) != STATUS_OK)
        ranks_abort(exit_status(status, error));
    return status;
}

static void work(Ranks *ranks, const Placement *placement, double silence_limit) {
    Error error;
    if (rank_serve(ranks, placement, silence_limit, &error) == STATUS_OK)
        return;
    tell_user("rank %d ends the run: %s; what is recorded is safe, so run again", ranks->rank, error.text);
    ranks_abort(EXIT_RESUMABLE);
}

static Status run(const Arguments *arguments, Error *error) {
    stop_signals_catch();
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    options.run.print_summary = best_print_summary;
    Ranks ranks;
    TRY(ranks_join(&ranks, error));
    Placement placement;
    Status status = place_trainers(&ranks, options.trainers, &placement, error);
    if (status == STATUS_OK && ranks.rank == 0)
        status = coordinate(arguments, &options, &ranks, &placement, error);
    else if (status == STATUS_OK)
        work(&ranks, &placement, options.run.silence_limit);
    arena_free(&placement.arena);
    watchdog_set(options.run.silence_limit);
    ranks_leave(&ranks);
    watchdog_set(0);
    return status;
}

const Command RUN_COMMAND = {
    "run",
    "SWEEP|DIR [OPTION...]",
    "Train the jobs that the output folder lacks, and write its results.h5.\n"
    "The same command resumes. Under mpirun or srun, rank 0 coordinates and the other ranks train.",
    1,
    1,
    .shared = {&SWEEP_OPTIONS},
    .run = run};
