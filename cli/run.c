#include "cli/commands.h"

#include "cli/sweep_options.h"
#include "common/message/signals.h"
#include "coordinator/fit.h"
#include "coordinator/ranks.h"
#include "worker/pool.h"
#include "worker/rank.h"

static Status coordinate(const Arguments *arguments, SweepOptions *options, Team *team, const Roster *roster,
                         Error *error) {
    Plan plan;
    Pool pool = {0};
    Staff staff = {team, roster, pool_link(&pool), false};
    options->reading_deadline = options->run.started_at + options->run.time_limit;
    Status status = sweep_options_plan(arguments, options, &plan, error);
    if (status == STATUS_OK) {
        fit_warn(&plan.manifest, roster);
        status = pool_open(roster, team->rank, &pool, error);
    }
    if (status == STATUS_OK)
        status = run_sweep(&plan, &options->run, &staff, error);
    pool_close(&pool);
    plan_free(&plan);
    Error ignored;
    if (staff.rank_lost || ranks_order_all(team, (Message){.kind = ORDER_LEAVE}, &ignored) != STATUS_OK)
        team_abort(report_status(status, error));
    return status;
}

static void work(Team *team, const Roster *roster, double silence_limit) {
    Error error;
    if (rank_serve(team, roster, silence_limit, &error) == STATUS_OK)
        return;
    tell_user("rank %d ends the run: %s; what is recorded is safe, so run again", team->rank, error.text);
    team_abort(EXIT_RESUMABLE);
}

static Status run(const Arguments *arguments, Error *error) {
    stop_signals_catch();
    SweepOptions options;
    TRY(sweep_options_read(arguments, &options, error));
    Team team;
    TRY(team_join(&team, error));
    Roster roster;
    Status status = seats_assign(&team, options.seats, &roster, error);
    if (status == STATUS_OK && team.rank == 0)
        status = coordinate(arguments, &options, &team, &roster, error);
    else if (status == STATUS_OK)
        work(&team, &roster, options.run.silence_limit);
    arena_free(&roster.arena);
    watchdog_set(options.run.silence_limit);
    team_leave(&team);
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
    .takes_sweep_options = true,
    .run = run};
