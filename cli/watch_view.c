#include "cli/watch_view.h"

#include "common/base/macros.h"
#include "common/folder/folder.h"
#include "common/folder/journal.h"
#include "common/job/hash.h"
#include "common/results/derive.h"
#include "coordinator/progress.h"
#include "coordinator/summary.h"
#include "report/best/wording.h"
#include "report/escape.h"
#include "report/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BAR_COLUMNS = 28, DATASETS_SHOWN = 4, MOST_JOBS_RANKED = 100000, LINES_AROUND_JOBS = 3 };

static void put_line(Buffer *text, const char *line) {
    escape_for_terminal(text, line);
    buffer_print(text, "\n");
}

static void put_progress(const Manifest *manifest, const Ledger *ledger, const Holder *holder, Buffer *text) {
    Tally tally = ledger_tally(ledger, manifest);
    progress_draw_bar(holder->progress.fraction, BAR_COLUMNS, text);
    escape_for_terminal(text, manifest->name);
    buffer_print(text, ": ");
    summary_describe_tally(&tally, text);
    buffer_print(text, "\n");
    progress_describe_run(holder, text);
    buffer_print(text, "\n");
}

static void put_winner(const Study *study, const Answer *answer, Buffer *text) {
    const RatedSetting *winner = answer->ranking.winner;
    Measure basis = answer->ranking.basis;
    if (!winner)
        return;
    KeySet keys = (ranking_keys(&answer->ranking) | KEY_BIT(KEY_ARCHITECTURE)) & ~winner->mixed_keys;
    put_line(text, phrase_format("Best so far for %s: %s %s, with %d of %s", answer->name,
                                 measure_words(basis), phrase_average(winner->errors[basis]).text,
                                 winner->done, format_count(winner->repeats, "repeat").text)
                       .text);
    put_line(text, phrase_format("  %s", phrase_settings(study, &winner->setting->values, keys).text).text);
}

static Status put_winners(const Manifest *manifest, const Ledger *ledger, Buffer *text, Error *error) {
    if (manifest->job_count > MOST_JOBS_RANKED) {
        put_line(text, "Too many jobs to rank here: `ufmsweep best` does.");
        return STATUS_OK;
    }
    Answers answers = {.count = 0};
    size_t start = text->size;
    Status status = results_derive(manifest, ledger, &answers.results, error);
    if (status == STATUS_OK)
        status = answers_rank("the folder", &answers, error);
    for (int i = 0; status == STATUS_OK && i < MIN(answers.count, DATASETS_SHOWN); i++)
        put_winner(&answers.study, &answers.items[i], text);
    if (answers.count > DATASETS_SHOWN)
        buffer_print(text, "... and %s; `ufmsweep best` has them all\n",
                     format_count(answers.count - DATASETS_SHOWN, "more dataset").text);
    if (text->size == start)
        put_line(text, "No best so far: no setting has a finished result yet");
    answers_free(&answers);
    return status;
}

// The errors come first, since a narrow terminal cuts the end of a line off.
static void add_job(Sheet *sheet, const Manifest *manifest, const LiveJob *live, KeySet keys) {
    static const Split order[] = {SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_TEST};
    Job job = manifest_job(manifest, live->row);
    double scale = job.settings.of[KEY_TARGET_SCALE];
    sheet_add(sheet, phrase_format("%" PRId64 "/%d",
                                   live->step / job_batches(&job, manifest_context(manifest, &job).dataset),
                                   setting_int(&job.settings, KEY_EPOCHS))
                         .text);
    for (int i = 0; i < COUNT_OF(order); i++)
        sheet_add(sheet, phrase_average((Average){live->mse[order[i]] / (scale * scale), NAN}).text);
    sheet_add(sheet, format_hash(job.id).text);
    sheet_add(sheet, manifest_describe_job(manifest, &job, keys).text);
    sheet_end_row(sheet);
}

static void put_jobs(const Manifest *manifest, const Progress *progress, int most, Buffer *text) {
    KeySet keys = manifest_varying_keys(manifest);
    Sheet sheet = {0};
    sheet_end_heading(
        &sheet, (const char *[]){"epoch", "train_mse", "validation_mse", "test_mse", "id", "job", NULL});
    int shown = 0;
    for (const LiveJob *live = progress->live; live < progress->live + progress->live_count && shown < most;
         live++) {
        if (live->row >= manifest->job_count || manifest->jobs[live->row].id != live->id)
            continue; // another run has changed the grid meanwhile
        add_job(&sheet, manifest, live, keys);
        shown++;
    }
    buffer_print(text, "\n");
    sheet_to_text(&sheet, text);
    if (progress->training > shown)
        buffer_print(text, "  ... and %d more\n", progress->training - shown);
}

static int count_lines(const Buffer *text) {
    int count = 0;
    for (const char *at = buffer_text(text); (at = strchr(at, '\n')); at++)
        count++;
    return count;
}

static Status compose(const Manifest *manifest, const Ledger *ledger, const Holder *holder, int most_lines,
                      Buffer *text, Error *error) {
    put_progress(manifest, ledger, holder, text);
    buffer_print(text, "\n");
    TRY(put_winners(manifest, ledger, text, error));
    if (holder->progress.live_count > 0)
        put_jobs(manifest, &holder->progress, most_lines - count_lines(text) - LINES_AROUND_JOBS, text);
    return text->failed ? NO_MEMORY(error) : STATUS_OK;
}

Status watch_view_compose(const char *folder, const Holder *holder, int most_lines, Buffer *text,
                          Error *error) {
    Manifest manifest = {0};
    Journal journal = {0};
    Status status = folder_load_manifest(folder, &manifest, error);
    if (status == STATUS_OK)
        status = journal_open(folder, false, &journal, error);
    if (status == STATUS_OK)
        status = compose(&manifest, &journal.ledger, holder, most_lines, text, error);
    journal_close(&journal);
    manifest_free(&manifest);
    return status;
}
