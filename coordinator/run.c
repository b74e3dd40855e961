#include "coordinator/run.h"

#include "common/folder/folder.h"
#include "common/folder/models.h"
#include "coordinator/dispatch.h"
#include "coordinator/images.h"
#include "coordinator/plan/backlog.h"
#include "coordinator/publish.h"
#include "coordinator/remote_trainers.h"
#include "coordinator/slurm/queue.h"
#include "coordinator/summary.h"

#include <string.h>

static const double SHORTEST_MARGIN = 1.5, LONGEST_MARGIN = 120, SECONDS_TO_WRITE_A_ROW = 1e-5;

enum { PLACE_LINES = 32 };

// A tenth of the time is kept for stopping: half of that for the trainers' checkpoints, and half for the
// results.
static void set_deadlines(const RunOptions *options, int rows, DispatchOptions *dispatch_options) {
    double asked_at = clock_now(); // Slurm can take seconds to answer
    double end = fmin(options->started_at + options->time_limit, asked_at + slurm_seconds_left());
    double span = fmax(end - options->started_at, 0), writing = SECONDS_TO_WRITE_A_ROW * rows;
    double margin = fmin(fmin(fmax(span / 10, SHORTEST_MARGIN), LONGEST_MARGIN), span / 2);
    dispatch_options->stop_at = end - margin - writing;
    dispatch_options->abandon_at = end - margin / 2 - writing;
}

static bool share_a_line(const TrainerPlace *a, const TrainerPlace *b) {
    return strcmp(a->host, b->host) == 0 && strcmp(a->device, b->device) == 0 &&
           (a->kind == DEVICE_CPU || a->rank == b->rank);
}

static void tell_of_places(const Placement *placement) {
    int lines = 0;
    for (int first = 0, end; first < placement->count; first = end) {
        const TrainerPlace *place = &placement->places[first];
        for (end = first + 1; end < placement->count && share_a_line(place, &placement->places[end]);)
            end++;
        int last_rank = placement->places[end - 1].rank;
        FilePath ranks = last_rank > place->rank ? path_format("ranks %d-%d", place->rank, last_rank)
                                                 : path_format("rank %d", place->rank);
        if (place->kind == DEVICE_CUDA)
            tell_user("%s on %s: %s on %s", ranks.text, place->host,
                      format_count(end - first, "trainer").text, place->device);
        else if (lines++ < PLACE_LINES)
            tell_user("%s on %s: %s on the CPU (%s)", ranks.text, place->host,
                      format_count(end - first, "trainer").text, place->device);
    }
    if (lines > PLACE_LINES)
        tell_user("and more: %s in all", format_count(placement->count, "trainer").text);
}

static Status tell_of_start(const Manifest *manifest, const HeldFolder *held, bool save_models,
                            const Placement *placement, Error *error) {
    Map models = {0};
    Status status = save_models ? models_list(held->folder, &models, error) : STATUS_OK;
    Outlook outlook = backlog_outlook(manifest, &held->journal.ledger, save_models ? &models : NULL);
    map_free(&models);
    TRY(status);
    Buffer details = {0};
    summary_describe_outlook(&outlook, &held->journal.ledger, &details);
    tell_user("%s: %s, %s to train%s, in %s", manifest->name, format_count(manifest->job_count, "job").text,
              format_count(outlook.to_train, "").text, buffer_text(&details), held->folder);
    buffer_free(&details);
    if (outlook.to_train > 0)
        tell_of_places(placement);
    return STATUS_OK;
}

static Status train(const Manifest *manifest, HeldFolder *held, const RunOptions *options, RunHosts *hosts,
                    DispatchResult *result, Error *error) {
    FilePath folder = path_absolute(held->folder);
    DispatchOptions dispatch_options = {{folder.text, options->checkpoint_every, options->save_models,
                                         options->keep_state, .threads = options->threads},
                                        .budget_ends_at = options->started_at + options->budget,
                                        .silence_limit = options->silence_limit};
    set_deadlines(options, manifest->job_count, &dispatch_options);
    if (hosts->ranks->size == 1)
        return dispatch(manifest, held, hosts->placement, hosts->own_trainers, &dispatch_options, result,
                        error);
    RemoteTrainers remote;
    TRY(remote_trainers_open(hosts->ranks, hosts->placement, options->silence_limit, &remote, error));
    Status status = dispatch(manifest, held, hosts->placement, remote_trainers_link(&remote),
                             &dispatch_options, result, error);
    hosts->rank_lost = remote.any_lost;
    remote_trainers_close(&remote);
    Error ignored;
    order_worker_ranks(hosts->ranks, (Message){.kind = ORDER_WAIT}, &ignored);
    return status;
}

// A done job stays done when its trainer is lost over its model, so only the missing file shows that.
static Status check_models(const Manifest *manifest, const HeldFolder *held, int done, Error *error) {
    Map ids = {0};
    Status status = models_list(held->folder, &ids, error);
    int models = models_count(manifest, &held->journal.ledger, &ids);
    map_free(&ids);
    TRY(status);
    if (models == done)
        return STATUS_OK;
    return FAIL(error, "%s could not be written; the same command tries again",
                format_count(done - models, "model").text);
}

static Status sum_up(const Manifest *manifest, const HeldFolder *held, const RunOptions *options,
                     DispatchResult result, Error *error) {
    Tally tally = ledger_tally(&held->journal.ledger, manifest);
    if (tally.by_status[JOB_DONE] > 0 && options->print_summary)
        TRY(options->print_summary(manifest, &held->journal.ledger, error));
    fflush(stdout);
    Buffer counts = {0};
    summary_describe_tally(&tally, &counts);
    tell_user("%s; %s trained now, in %s; results in %s", buffer_text(&counts),
              format_count(result.trained, "").text, format_duration(clock_now() - options->started_at).text,
              folder_path(held->folder, FOLDER_RESULTS).text);
    buffer_free(&counts);
    if (result.stopped_early && result.out_of_budget) {
        tell_user(
            "note: training was slower than foreseen, so the answer is from the jobs that are done; the same "
            "command goes on from here");
    } else if (result.stopped_early) {
        error_write(error, "stopped early; the same command%s goes on from here",
                    options->earlier.rerun.count > 0 ? ", without --rerun," : "");
        return STATUS_RESUMABLE;
    }
    if (tally.by_status[JOB_FAILED] > 0)
        return FAIL(error, "%s failed; `ufmsweep status` says why, and --retry-failed runs them again",
                    format_count(tally.by_status[JOB_FAILED], "job").text);
    return options->save_models ? check_models(manifest, held, tally.by_status[JOB_DONE], error) : STATUS_OK;
}

// The results are written after a failure too, since what was recorded before it still holds.
static Status run_in_held_folder(const Manifest *manifest, HeldFolder *held, const RunOptions *options,
                                 RunHosts *hosts, Error *error) {
    TRY(tell_of_start(manifest, held, options->save_models, hosts->placement, error));
    DispatchResult result = {0};
    Status status = train(manifest, held, options, hosts, &result, error);
    if (status == STATUS_OK && !result.stopped_early && !options->keep_state)
        status = held_folder_drop_final_states(held, error);
    if (!lease_is_held(&held->lease))
        return status == STATUS_OK ? FAIL(error, "another run has taken over %s", held->folder) : status;
    held_folder_tidy(held);
    Error later;
    Ranks *writers = hosts->ranks->size > 1 && !hosts->rank_lost ? hosts->ranks : NULL;
    Status published = publish_results(manifest, held, writers, options->silence_limit,
                                       status == STATUS_OK ? error : &later);
    TRY(status);
    TRY(published);
    return sum_up(manifest, held, options, result, error);
}

Status run_sweep(Plan *plan, const RunOptions *options, RunHosts *hosts, Error *error) {
    HeldFolder held;
    Status status = held_folder_open(options->folder, plan, &options->earlier, &held, error);
    if (status == STATUS_OK && options->save_models)
        status = models_drop_damaged(&plan->manifest, &held.journal, &held.lease, error);
    if (status == STATUS_OK)
        status = images_provide(plan, &held, options->save_models, error);
    if (status == STATUS_OK)
        status = run_in_held_folder(&plan->manifest, &held, options, hosts, error);
    held_folder_close(&held);
    return status;
}
