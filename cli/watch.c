#include "cli/watch.h"

#include "cli/watch_view.h"
#include "common/base/clock.h"
#include "common/base/macros.h"
#include "common/folder/folder.h"
#include "common/folder/journal.h"
#include "coordinator/progress.h"
#include "coordinator/slurm/queue.h"
#include "coordinator/slurm/script.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double LOOK_SECONDS = 0.25, REDRAW_SECONDS = 1;
static const double START_SECONDS = 2;      // for a run that was started just before
static const double SLURM_SECONDS = 10;     // between questions, since a site's controller serves everybody
static const double SHARE_OF_A_CORE = 0.01; // a large sweep is shown less often

enum { LINES_IN_LOG = 24 };

typedef struct {
    const char *folder;
    double started_at, next_view_at, asked_of_holder_at, asked_of_queue_at;
    int lines_drawn;
    bool has_seen_run, holder_has_ended, is_queued;
} Watcher;

// Lines are cut and not wrapped, so that their number is known. The terminal is left as it was found, in one
// write, so Ctrl-C needs no handler.
static void redraw(Watcher *watcher, const char *text, Screen screen) {
    Buffer out = {0};
    if (watcher->lines_drawn > 0)
        buffer_print(&out, "\033[%dA", watcher->lines_drawn);
    buffer_print(&out, "\r\033[J\033[?7l");
    const char *end = text;
    for (watcher->lines_drawn = 0; *end && watcher->lines_drawn < screen.rows - 1; watcher->lines_drawn++)
        end = strchr(end, '\n') + 1;
    buffer_print(&out, "%.*s\033[?7h", (int)(end - text), text);
    (void)!write(STDOUT_FILENO, buffer_text(&out), out.size);
    buffer_free(&out);
}

static Status show(Watcher *watcher, const char *text, Error *error) {
    Screen screen = screen_of(STDOUT_FILENO);
    if (screen.rows > 0)
        redraw(watcher, text, screen);
    else if (*text)
        printf("%s\n", text);
    return fflush(stdout) == 0 ? STATUS_OK : FAIL_ERRNO(error, "cannot write to standard output");
}

static Status show_run(Watcher *watcher, const Holder *holder, Error *error) {
    Screen screen = screen_of(STDOUT_FILENO);
    clock_t start = clock();
    Buffer text = {0};
    Status status = watch_view_compose(watcher->folder, holder, screen.rows ? screen.rows - 1 : LINES_IN_LOG,
                                       &text, error);
    if (status == STATUS_OK)
        status = show(watcher, buffer_text(&text), error);
    buffer_free(&text);
    double now = clock_now(), cost = (double)(clock() - start) / CLOCKS_PER_SEC;
    bool is_early = now - watcher->started_at < START_SECONDS && isnan(holder->progress.steps_per_second);
    double interval = screen.rows || is_early ? REDRAW_SECONDS : log_interval(now - watcher->started_at);
    watcher->next_view_at = now + fmax(interval, cost / SHARE_OF_A_CORE);
    return status;
}

static bool may_ask_slurm(double *asked_at) {
    if (clock_now() - *asked_at < SLURM_SECONDS)
        return false;
    *asked_at = clock_now();
    return true;
}

static bool never_ended(const char *cluster, const char *job) {
    (void)cluster;
    (void)job;
    return false;
}

// Slurm is asked only about a holder that has fallen silent, and then until a successor has the folder.
static bool find_run(Watcher *watcher, Holder *holder) {
    if (!lease_find_holder(watcher->folder, never_ended, holder))
        return false;
    if (clock_calendar() - holder->beat_at < SLURM_SECONDS)
        return true;
    if (may_ask_slurm(&watcher->asked_of_holder_at))
        watcher->holder_has_ended = !lease_find_holder(watcher->folder, slurm_job_has_ended, &(Holder){0});
    return !watcher->holder_has_ended;
}

// A folder that cannot be read counts as complete, which ends the watch with the reason.
static bool has_pending_jobs(const char *folder) {
    Manifest manifest = {0};
    Journal journal = {0};
    Error ignored;
    bool pending = folder_load_manifest(folder, &manifest, &ignored) == STATUS_OK &&
                   journal_open(folder, false, &journal, &ignored) == STATUS_OK &&
                   ledger_tally(&journal.ledger, &manifest).by_status[JOB_PENDING] > 0;
    journal_close(&journal);
    manifest_free(&manifest);
    return pending;
}

static Status wait_for_slurm(Watcher *watcher, Error *error) {
    FilePath script = folder_path(watcher->folder, SCRIPT_NAME);
    bool was_queued = watcher->is_queued;
    if (!path_exists(script.text) || !may_ask_slurm(&watcher->asked_of_queue_at))
        return STATUS_OK;
    watcher->is_queued = (was_queued || has_pending_jobs(watcher->folder)) && slurm_has_job_of(script.text);
    return watcher->is_queued && !was_queued ? show(watcher, "Waiting for its Slurm job\n", error)
                                             : STATUS_OK;
}

Status watch_until_run_ends(const char *folder, Error *error) {
    Watcher watcher = {folder, .started_at = clock_now(), .asked_of_holder_at = -INFINITY,
                       .asked_of_queue_at = -INFINITY};
    for (;; clock_sleep(LOOK_SECONDS)) {
        Holder holder;
        if (find_run(&watcher, &holder)) {
            if (folder_has_manifest(folder) && (watcher.is_queued || clock_now() >= watcher.next_view_at))
                TRY(show_run(&watcher, &holder, error));
            watcher.has_seen_run = true;
            watcher.is_queued = false;
            watcher.asked_of_queue_at = -INFINITY;
            continue;
        }
        TRY(wait_for_slurm(&watcher, error));
        if (!watcher.is_queued && (watcher.has_seen_run || clock_now() - watcher.started_at > START_SECONDS))
            return show(&watcher, "", error);
    }
}
