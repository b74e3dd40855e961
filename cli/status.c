#include "cli/commands.h"

#include "cli/best.h"
#include "cli/watch.h"
#include "common/folder/folder.h"
#include "common/folder/models.h"
#include "common/job/hash.h"
#include "common/results/fuller.h"
#include "coordinator/progress.h"
#include "coordinator/slurm/queue.h"
#include "coordinator/summary.h"
#include "report/json.h"

#include <string.h>

enum { DIVERGED_SHOWN = 10, FAILED_SHOWN = 100 };

typedef struct {
    Manifest manifest;
    Journal journal;
    Tally tally;
    int models;
    bool running;
    Holder holder;
} View;

static const Record *record_of(const View *view, int row) {
    return ledger_find(&view->journal.ledger, view->manifest.jobs[row].id);
}

static const char *message_of(const View *view, int row) {
    Outcome outcome;
    outcome_decode(record_of(view, row)->outcome, &outcome);
    return outcome.message;
}

static json_t *describe_run(const View *view) {
    const Holder *holder = &view->holder;
    const Progress *progress = &holder->progress;
    if (!view->running)
        return json_null();
    return json_pack("{s:o, s:i, s:o, s:i, s:i, s:i, s:o, s:o}", "host", json_text(holder->host), "process",
                     holder->process, "slurm_job",
                     holder->slurm_job[0] ? json_text(holder->slurm_job) : json_null(), "workers",
                     progress->trainers, "busy_workers", progress->busy_trainers, "training",
                     progress->training, "steps_per_second", json_figure(progress->steps_per_second),
                     "seconds_left", json_figure(progress->seconds_left));
}

static json_t *describe(const View *view) {
    json_t *object =
               json_pack("{s:o, s:i}", "name", json_text(view->manifest.name), "jobs", view->tally.jobs),
           *failures = json_array();
    for (JobStatus status = 0; status < JOB_STATUS_COUNT; status++)
        json_object_set_new(object, job_status_name(status), json_integer(view->tally.by_status[status]));
    for (int row = 0; row < view->manifest.job_count; row++)
        if (record_of(view, row)->status == JOB_FAILED)
            json_array_append_new(failures,
                                  json_pack("{s:s, s:o}", "id", format_hash(view->manifest.jobs[row].id).text,
                                            "message", json_text(message_of(view, row))));
    json_object_set_new(object, "steps_saved", json_count(view->tally.steps_saved));
    json_object_set_new(object, "models", json_integer(view->models));
    json_object_set_new(object, "run", describe_run(view));
    json_object_set_new(object, "failures", failures);
    return object;
}

static Status print_field(const View *view, const Arguments *arguments, Error *error) {
    static const char *const fields[] = {"jobs",   "done",    "diverged",    "failed",
                                         "pruned", "pending", "steps_saved", "models"};
    int field = 0;
    TRY(option_choice(arguments, "--get", (TextList){fields, COUNT_OF(fields)}, &field, error));
    json_t *object = describe(view), *value = json_incref(json_object_get(object, fields[field]));
    json_decref(object);
    return json_print(value, error);
}

static void print_reasons(const View *view, JobStatus status, int most) {
    KeySet keys = manifest_varying_keys(&view->manifest) | KEY_BIT(KEY_DATASET);
    int shown = 0, count = view->tally.by_status[status];
    for (int row = 0; row < view->manifest.job_count && shown < most; row++) {
        Job job = manifest_job(&view->manifest, row);
        if (record_of(view, row)->status != status)
            continue;
        printf("%s %s (%s): %s\n", job_status_name(status), format_hash(job.id).text,
               manifest_describe_job(&view->manifest, &job, keys).text, message_of(view, row));
        shown++;
    }
    if (count > shown)
        printf("... and %d more %s; `ufmsweep export` gives them all\n", count - shown,
               job_status_name(status));
}

static void print_text(const View *view) {
    Buffer text = {0};
    summary_describe_tally(&view->tally, &text);
    if (view->running) {
        buffer_print(&text, "\n");
        progress_describe_run(&view->holder, &text);
    } else if (view->tally.by_status[JOB_PENDING] > 0) {
        buffer_print(&text, "\nNot running; `ufmsweep run` on this folder goes on from here");
    }
    printf("%s: %s\n", view->manifest.name, buffer_text(&text));
    buffer_free(&text);
    print_reasons(view, JOB_FAILED, FAILED_SHOWN);
    print_reasons(view, JOB_DIVERGED, DIVERGED_SHOWN);
}

static Status count_models(View *view, Error *error) {
    Map sound = {0};
    Status status = models_find_sound(&view->manifest, &view->journal, &sound, error);
    view->models = models_count(&view->manifest, &view->journal.ledger, &sound);
    map_free(&sound);
    return status;
}

static Status sum_up_watch(const View *view, Error *error) {
    if (view->tally.by_status[JOB_DONE] > 0)
        TRY(best_print_summary(&view->manifest, &view->journal.ledger, error));
    if (view->tally.by_status[JOB_PENDING] == 0)
        return STATUS_OK;
    fflush(stdout);
    error_write(error, "no run is left to watch, with %s pending",
                format_count(view->tally.by_status[JOB_PENDING], "job").text);
    return STATUS_RESUMABLE;
}

static Status show(const Arguments *arguments, View *view, Error *error) {
    const char *folder = arguments->operands[0];
    TRY(folder_load_manifest(folder, &view->manifest, error));
    view->running = lease_find_holder(folder, slurm_job_has_ended, &view->holder);
    TRY(journal_open(folder, false, &view->journal, error));
    view->tally = ledger_tally(&view->journal.ledger, &view->manifest);
    TRY(fuller_warn(&view->journal, &view->manifest, error));
    const char *field = option_text(arguments, "--get");
    if (field ? strcmp(field, "models") == 0 : option_given(arguments, "--json")) // it reads them all
        TRY(count_models(view, error));
    if (field)
        return print_field(view, arguments, error);
    if (option_given(arguments, "--json"))
        return json_print(describe(view), error);
    print_text(view);
    return option_given(arguments, "--watch") ? sum_up_watch(view, error) : STATUS_OK;
}

static Status run(const Arguments *arguments, Error *error) {
    if (option_given(arguments, "--watch")) {
        if (option_given(arguments, "--json") || option_given(arguments, "--get"))
            return BAD_INPUT(error, "--watch prints text for people; a script calls --json or --get again");
        TRY(watch_until_run_ends(arguments->operands[0], error));
    }
    View view = {0};
    Status status = show(arguments, &view, error);
    journal_close(&view.journal);
    manifest_free(&view.manifest);
    return status;
}

static const Option OPTIONS[] = {
    {"--watch", NULL,
     "keep showing progress, the running jobs' errors and the best so far, until the run ends", NULL},
    {"--json", NULL, "print JSON", NULL},
    {"--get", "FIELD",
     "print one number: jobs, done, diverged, failed, pruned, pending, steps_saved or models", NULL},
};

const Command STATUS_COMMAND = {"status",
                                "DIR [--watch|--json]",
                                "Show the progress of a running or stopped sweep, and why jobs failed.",
                                1,
                                1,
                                {OPTIONS, COUNT_OF(OPTIONS)},
                                .run = run};
