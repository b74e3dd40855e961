#include "coordinator/run.h"

#include "common/store/folder.h"
#include "coordinator/backlog.h"
#include "coordinator/dispatch.h"
#include "coordinator/images.h"
#include "coordinator/models.h"
#include "coordinator/publish.h"
#include "coordinator/ranks.h"
#include "coordinator/slurm.h"
#include "coordinator/summary.h"

#include <string.h>

static const double SHORTEST_MARGIN = 1.5, LONGEST_MARGIN = 120, SECONDS_TO_WRITE_A_ROW = 1e-5;

enum { SEAT_LINES = 32 };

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

static bool share_a_line(const Seat *a, const Seat *b) {
    return strcmp(a->host, b->host) == 0 && strcmp(a->device, b->device) == 0 &&
           (a->kind == DEVICE_CPU || a->rank == b->rank);
}

static void tell_of_seats(const Roster *roster) {
    int lines = 0;
    for (int first = 0, end; first < roster->count; first = end) {
        const Seat *seat = &roster->seats[first];
        for (end = first + 1; end < roster->count && share_a_line(seat, &roster->seats[end]);)
            end++;
        int last_rank = roster->seats[end - 1].rank;
        FilePath ranks = last_rank > seat->rank ? path_format("ranks %d-%d", seat->rank, last_rank)
                                                : path_format("rank %d", seat->rank);
        if (seat->kind == DEVICE_CUDA)
            tell_user("%s on %s: %s on %s", ranks.text, seat->host, format_count(end - first, "trainer").text,
                      seat->device);
        else if (lines++ < SEAT_LINES)
            tell_user("%s on %s: %s on the CPU (%s)", ranks.text, seat->host,
                      format_count(end - first, "trainer").text, seat->device);
    }
    if (lines > SEAT_LINES)
        tell_user("and more: %s in all", format_count(roster->count, "trainer").text);
}

static Status tell_of_start(const Manifest *manifest, const Books *books, bool save_models,
                            const Roster *roster, Error *error) {
    Map models = {0};
    Status status = save_models ? models_list(books->folder, &models, error) : STATUS_OK;
    Outlook outlook = backlog_outlook(manifest, &books->journal.ledger, save_models ? &models : NULL);
    map_free(&models);
    TRY(status);
    Buffer details = {0};
    summary_describe_outlook(&outlook, &books->journal.ledger, &details);
    tell_user("%s: %s, %s to train%s, in %s", manifest->name, format_count(manifest->job_count, "job").text,
              format_count(outlook.to_train, "").text, buffer_text(&details), books->folder);
    buffer_free(&details);
    if (outlook.to_train > 0)
        tell_of_seats(roster);
    return STATUS_OK;
}

static Status train(const Manifest *manifest, Books *books, const RunOptions *options, Staff *staff,
                    DispatchResult *result, Error *error) {
    FilePath folder = path_absolute(books->folder);
    DispatchOptions dispatch_options = {{folder.text, options->checkpoint_every, options->save_models,
                                         options->keep_state, .threads = options->threads},
                                        .silence_limit = options->silence_limit};
    set_deadlines(options, manifest->job_count, &dispatch_options);
    if (staff->team->size == 1)
        return dispatch(manifest, books, staff->roster, staff->own_trainers, &dispatch_options, result,
                        error);
    Ranks ranks;
    TRY(ranks_open(staff->team, staff->roster, options->silence_limit, &ranks, error));
    Status status =
        dispatch(manifest, books, staff->roster, ranks_link(&ranks), &dispatch_options, result, error);
    staff->rank_lost = ranks.any_lost;
    ranks_close(&ranks);
    Error ignored;
    ranks_order_all(staff->team, (Message){.kind = ORDER_WAIT}, &ignored);
    return status;
}

// A done job stays done when its trainer is lost over its model, so only the missing file shows that.
static Status check_models(const Manifest *manifest, const Books *books, int done, Error *error) {
    Map ids = {0};
    Status status = models_list(books->folder, &ids, error);
    int models = models_count(manifest, &books->journal.ledger, &ids);
    map_free(&ids);
    TRY(status);
    if (models == done)
        return STATUS_OK;
    return FAIL(error, "%s could not be written; the same command tries again",
                format_count(done - models, "model").text);
}

static Status sum_up(const Manifest *manifest, const Books *books, const RunOptions *options,
                     DispatchResult result, Error *error) {
    Tally tally = ledger_tally(&books->journal.ledger, manifest);
    if (tally.by_status[JOB_DONE] > 0)
        TRY(summary_print(manifest, &books->journal.ledger, stdout, error));
    fflush(stdout);
    Buffer counts = {0};
    summary_describe_tally(&tally, &counts);
    tell_user("%s; %s trained now, in %s; results in %s", buffer_text(&counts),
              format_count(result.trained, "").text, format_duration(clock_now() - options->started_at).text,
              folder_path(books->folder, FOLDER_RESULTS).text);
    buffer_free(&counts);
    if (result.stopped_early) {
        error_write(error, "stopped early; the same command%s goes on from here",
                    options->requests.rerun.count > 0 ? ", without --rerun," : "");
        return STATUS_RESUMABLE;
    }
    if (tally.by_status[JOB_FAILED] > 0)
        return FAIL(error, "%s failed; `ufmsweep status` says why, and --retry-failed runs them again",
                    format_count(tally.by_status[JOB_FAILED], "job").text);
    return options->save_models ? check_models(manifest, books, tally.by_status[JOB_DONE], error) : STATUS_OK;
}

// The results are written after a failure too, since what was recorded before it still holds.
static Status run_in_books(const Manifest *manifest, Books *books, const RunOptions *options, Staff *staff,
                           Error *error) {
    TRY(tell_of_start(manifest, books, options->save_models, staff->roster, error));
    DispatchResult result = {0};
    Status status = train(manifest, books, options, staff, &result, error);
    if (status == STATUS_OK && !result.stopped_early && !options->keep_state)
        status = books_drop_final_states(books, error);
    if (!lease_is_held(&books->lease))
        return status == STATUS_OK ? FAIL(error, "another run has taken over %s", books->folder) : status;
    books_tidy(books);
    Error later;
    Team *writers = staff->team->size > 1 && !staff->rank_lost ? staff->team : NULL;
    Status published = publish_results(manifest, books, writers, options->silence_limit,
                                       status == STATUS_OK ? error : &later);
    TRY(status);
    TRY(published);
    return sum_up(manifest, books, options, result, error);
}

Status run_sweep(Plan *plan, const RunOptions *options, Staff *staff, Error *error) {
    Books books;
    Status status = books_open(options->folder, plan, &options->requests, &books, error);
    if (status == STATUS_OK && options->save_models)
        status = models_drop_damaged(&plan->manifest, &books, error);
    if (status == STATUS_OK)
        status = images_provide(plan, &books, options->save_models, error);
    if (status == STATUS_OK)
        status = run_in_books(&plan->manifest, &books, options, staff, error);
    books_close(&books);
    return status;
}
