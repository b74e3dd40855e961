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

#include <math.h>
#include <string.h>

static const double SHORTEST_MARGIN = 1.5, LONGEST_MARGIN = 120, SECONDS_TO_WRITE_A_ROW = 1e-5;

enum { PLACE_LINES = 32 };

// A tenth of the time is kept for stopping: half of that for the trainers' checkpoints, and half for the
// results.
static void set_deadlines(Run *run, int rows, DispatchOptions *dispatch_options) {
    const RunOptions *options = run->options;
    double asked_at = clock_now(); // Slurm can take seconds to answer
    if (run->ends_at == 0)
        run->ends_at = fmin(options->started_at + options->time_limit, asked_at + slurm_seconds_left());
    double end = run->ends_at;
    double span = fmax(end - options->started_at, 0), writing = SECONDS_TO_WRITE_A_ROW * rows;
    double margin = fmin(fmin(fmax(span / 10, SHORTEST_MARGIN), LONGEST_MARGIN), span / 2);
    dispatch_options->stop_at = end - margin - writing;
    dispatch_options->abandon_at = end - margin / 2 - writing;
}

static bool share_a_line(const TrainerPlace *a, const TrainerPlace *b) {
    return strcmp(a->host, b->host) == 0 && strcmp(a->device, b->device) == 0 &&
           (a->kind == DEVICE_CPU || a->rank == b->rank);
}

void run_tell_of_places(const Run *run) {
    const Placement *placement = run->hosts->placement;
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
            tell_user("%s on %s: %s on the CPU%s", ranks.text, place->host,
                      format_count(end - first, "trainer").text,
                      run->options->is_search ? "" : path_format(" (%s)", place->device).text);
    }
    if (lines > PLACE_LINES)
        tell_user("and more: %s in all", format_count(placement->count, "trainer").text);
}

static Status tell_of_start(const Run *run, const Manifest *manifest, Error *error) {
    const HeldFolder *held = &run->held;
    bool save_models = run->options->save_models;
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
        run_tell_of_places(run);
    return STATUS_OK;
}

static Status dispatch_on_hosts(Run *run, const Manifest *manifest, const DispatchOptions *dispatch_options,
                                Error *error) {
    RunHosts *hosts = run->hosts;
    if (hosts->ranks->size == 1)
        return dispatch(manifest, &run->held, hosts->placement, hosts->own_trainers, dispatch_options,
                        &run->result, error);
    RemoteTrainers remote;
    TRY(remote_trainers_open(hosts->ranks, hosts->placement, run->options->silence_limit, &remote, error));
    Status status = dispatch(manifest, &run->held, hosts->placement, remote_trainers_link(&remote),
                             dispatch_options, &run->result, error);
    hosts->rank_lost = remote.any_lost;
    remote_trainers_close(&remote);
    Error ignored;
    order_worker_ranks(hosts->ranks, (Message){.kind = ORDER_WAIT}, &ignored);
    return status;
}

// An ensemble is picked from states, so they are kept until it has been.
Status run_train(Run *run, const Manifest *manifest, double give_up_at, Error *error) {
    const RunOptions *options = run->options;
    FilePath folder = path_absolute(run->held.folder);
    DispatchOptions dispatch_options = {{folder.text, options->checkpoint_every, options->save_models,
                                         options->keep_state || manifest->ensemble,
                                         .threads = options->threads},
                                        .give_up_at = give_up_at,
                                        .silence_limit = options->silence_limit,
                                        .is_quiet = options->is_search};
    set_deadlines(run, manifest->job_count, &dispatch_options);
    int trained_before = run->result.trained;
    Status status = dispatch_on_hosts(run, manifest, &dispatch_options, error);
    run->result.trained += trained_before;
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
    if (result.stopped_early) {
        error_write(error, "stopped early; the same command%s goes on from here",
                    options->earlier.rerun.count > 0 ? ", without --rerun," : "");
        return STATUS_RESUMABLE;
    }
    if (tally.by_status[JOB_FAILED] > 0)
        return FAIL(error, "%s failed; `ufmsweep status` says why, and --retry-failed runs them again",
                    format_count(tally.by_status[JOB_FAILED], "job").text);
    return options->save_models ? check_models(manifest, held, tally.by_status[JOB_DONE], error) : STATUS_OK;
}

Status run_open(const RunOptions *options, RunHosts *hosts, Run *run, Error *error) {
    *run = (Run){options, hosts, .held = {.folder = options->folder}};
    TRY(earlier_work_check(&options->earlier, error));
    return held_folder_open(options->folder, &run->held, error);
}

void run_close(Run *run) {
    held_folder_close(&run->held);
}

Status run_adopt(Run *run, Plan *plan, Error *error) {
    const RunOptions *options = run->options;
    TRY(held_folder_adopt(&run->held, plan, &options->earlier, error));
    if (options->save_models)
        TRY(models_renew(&plan->manifest, &run->held.journal, &run->held.lease, error));
    return images_provide(plan, &run->held, options->save_models, error);
}

Status run_publish(Run *run, const Manifest *manifest, Error *error) {
    const RunHosts *hosts = run->hosts;
    Ranks *writers = hosts && hosts->ranks->size > 1 && !hosts->rank_lost ? hosts->ranks : NULL;
    return publish_results(manifest, &run->held, writers, run->options->silence_limit, error);
}

// The results are written after a failure too, since what was recorded before it still holds.
Status run_finish(Run *run, const Manifest *manifest, Status status, Error *error) {
    HeldFolder *held = &run->held;
    if (status == STATUS_OK && !run->result.stopped_early && !run->options->keep_state)
        status = held_folder_drop_final_states(held, error);
    if (!lease_is_held(&held->lease))
        return status == STATUS_OK ? FAIL(error, "another run has taken over %s", held->folder) : status;
    held_folder_tidy(held);
    Error later;
    Status published = run_publish(run, manifest, status == STATUS_OK ? error : &later);
    TRY(status);
    TRY(published);
    return sum_up(manifest, held, run->options, run->result, error);
}

static Status train_and_finish(Run *run, Plan *plan, Error *error) {
    const Manifest *manifest = &plan->manifest;
    const RunOptions *options = run->options;
    TRY(run_adopt(run, plan, error));
    TRY(tell_of_start(run, manifest, error));
    Status status = run_train(run, manifest, INFINITY, error);
    if (status == STATUS_OK && manifest->ensemble && !run->result.stopped_early && options->keep_ensemble)
        status = options->keep_ensemble(manifest, &run->held.journal, options->save_models, error);
    return run_finish(run, manifest, status, error);
}

Status run_sweep(Plan *plan, const RunOptions *options, RunHosts *hosts, Error *error) {
    Run run;
    Status status = run_open(options, hosts, &run, error);
    if (status == STATUS_OK)
        status = train_and_finish(&run, plan, error);
    run_close(&run);
    return status;
}
