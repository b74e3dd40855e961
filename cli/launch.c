#include "cli/launch.h"

#include "cli/commands.h"
#include "common/base/signals.h"
#include "coordinator/remote_trainers.h"
#include "worker/local_trainers.h"
#include "worker/rank.h"

static Status lead(const Arguments *arguments, SweepOptions *options, Coordinate coordinate, void *context,
                   Ranks *ranks, const Placement *placement, Error *error) {
    LocalTrainers local = {0};
    RunHosts hosts = {ranks, placement, local_trainers_link(&local), false};
    options->reading_deadline = options->run.started_at + options->run.time_limit;
    Status status = local_trainers_open(placement, ranks->rank, &local, error);
    if (status == STATUS_OK)
        status = coordinate(arguments, options, &hosts, context, error);
    local_trainers_close(&local);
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

Status launch_ranks(const Arguments *arguments, SweepOptions *options, Coordinate coordinate, void *context,
                    Error *error) {
    stop_signals_catch();
    Ranks ranks;
    TRY(ranks_join(&ranks, error));
    Placement placement;
    Status status = place_trainers(&ranks, options->trainers, &placement, error);
    if (status == STATUS_OK && ranks.rank == 0)
        status = lead(arguments, options, coordinate, context, &ranks, &placement, error);
    else if (status == STATUS_OK)
        work(&ranks, &placement, options->run.silence_limit);
    arena_free(&placement.arena);
    watchdog_set(options->run.silence_limit);
    ranks_leave(&ranks);
    watchdog_set(0);
    return status;
}
