#include "coordinator/summary.h"

#include "common/base/macros.h"
#include "common/job/hash.h"

#include <math.h>
#include <string.h>

enum { MAX_LINES = 64, FIGURES = 3, MAX_COLUMNS = KEY_COUNT + 1 + FIGURES };

typedef struct {
    const Job *first;
    int seeds, done_seeds;
    double sums[FIGURES];
} Line;

typedef struct {
    Line lines[MAX_LINES];
    int count;
    Map places; // of every setting, shown or not
} Lines;

// A point's single-task jobs are neighbours, in the order of their targets.
static int jobs_of_point(const Manifest *manifest, const Job *job) {
    int count = job->target == ALL_TARGETS ? 1 : manifest_context(manifest, job).dataset->target_names.count;
    return MIN(count, (int)(manifest->jobs + manifest->job_count - job));
}

static void add_seed(Line *line, const Ledger *ledger, const Job *jobs, int count) {
    double sums[FIGURES] = {0};
    line->seeds++;
    for (int i = 0; i < count; i++) {
        const Record *record = ledger_find(ledger, jobs[i].id);
        if (record->status != JOB_DONE)
            return;
        Outcome outcome;
        outcome_decode(record->outcome, &outcome);
        sums[0] += outcome_mse(&outcome, SPLIT_TRAIN);
        sums[1] += outcome.ufm_mse;
        sums[2] += outcome_mse(&outcome, SPLIT_TEST);
    }
    line->done_seeds++;
    for (int i = 0; i < FIGURES; i++)
        line->sums[i] += sums[i];
}

static Status gather_lines(const Manifest *manifest, const Ledger *ledger, Lines *lines, Error *error) {
    for (const Job *job = manifest->jobs; job < manifest->jobs + manifest->job_count;
         job += jobs_of_point(manifest, job)) {
        Settings settings = job->settings;
        settings.of[KEY_SEED] = 0;
        uint64_t key = hash_bytes(0, &settings, sizeof settings);
        int place = map_get(&lines->places, key);
        if (place == MAP_ABSENT) {
            place = (int)lines->places.count;
            TRY(map_put(&lines->places, key, place, error));
        }
        if (place >= MAX_LINES)
            continue;
        if (place == lines->count)
            lines->lines[lines->count++].first = job;
        add_seed(&lines->lines[place], ledger, job, jobs_of_point(manifest, job));
    }
    return STATUS_OK;
}

// Puts the cells of the heading, or of a line, each followed by a zero byte.
static void put_cells(const Manifest *manifest, KeySet keys, const Line *line, Buffer *cells) {
    static const char *const headings[FIGURES] = {"train_mse", "ufm_mse", "test_mse"};
    for (Key key = 0; key < KEY_COUNT; key++)
        if (keys >> key & 1)
            buffer_print(cells, "%s%c",
                         line ? manifest_format_value(manifest, key, line->first->settings.of[key]).text
                              : key_info(key)->name,
                         0);
    if (line)
        buffer_print(cells, "%d of %d%c", line->done_seeds, line->seeds, 0);
    else
        buffer_print(cells, "seeds%c", 0);
    for (int i = 0; i < FIGURES; i++) {
        if (line && line->done_seeds > 0 && !isnan(line->sums[i]))
            buffer_print(cells, "%.4g%c", line->sums[i] / line->done_seeds, 0);
        else
            buffer_print(cells, "%s%c", line ? "-" : headings[i], 0);
    }
}

static int width_on_screen(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void print_aligned(const Buffer *cells, int columns, FILE *out) {
    int widths[MAX_COLUMNS] = {0}, column = 0;
    const char *end = cells->bytes + cells->size;
    for (const char *cell = cells->bytes; cell < end;
         cell += strlen(cell) + 1, column = (column + 1) % columns)
        widths[column] = MAX(widths[column], width_on_screen(cell));
    for (const char *cell = cells->bytes; cell < end;
         cell += strlen(cell) + 1, column = (column + 1) % columns) {
        if (column + 1 < columns)
            fprintf(out, "%s%*s", cell, widths[column] - width_on_screen(cell) + 2, "");
        else
            fprintf(out, "%s\n", cell);
    }
}

Status summary_print(const Manifest *manifest, const Ledger *ledger, FILE *out, Error *error) {
    Lines lines = {0};
    Status status = gather_lines(manifest, ledger, &lines, error);
    double hidden = (double)lines.places.count - lines.count;
    map_free(&lines.places);
    TRY(status);
    KeySet keys = (manifest_varying_keys(manifest) | KEY_BIT(KEY_DATASET)) & ~KEY_BIT(KEY_SEED);
    Buffer cells = {0};
    for (int i = -1; i < lines.count; i++)
        put_cells(manifest, keys, i < 0 ? NULL : &lines.lines[i], &cells);
    if (!cells.failed)
        print_aligned(&cells, __builtin_popcountll(keys) + 1 + FIGURES, out);
    buffer_free(&cells);
    if (hidden > 0)
        fprintf(out, "... and %s; `ufmsweep export` gives every job.\n",
                format_count(hidden, "more setting").text);
    fputs("Means over the seeds that are done, summed over targets. ufm_mse is the predicted train_mse.\n",
          out);
    return STATUS_OK;
}

void summary_describe_tally(const Tally *tally, Buffer *text) {
    buffer_print(text, "%s: %s done", format_count(tally->jobs, "job").text,
                 format_count(tally->by_status[JOB_DONE], "").text);
    static const JobStatus others[] = {JOB_PRUNED, JOB_DIVERGED, JOB_FAILED, JOB_PENDING};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (tally->by_status[others[i]])
            buffer_print(text, ", %s %s", format_count(tally->by_status[others[i]], "").text,
                         job_status_name(others[i]));
}

void summary_describe_outlook(const Outlook *outlook, const Ledger *ledger, Buffer *text) {
    int from_start = outlook->to_train - outlook->from_state;
    if (outlook->from_state > 0 && from_start > 0)
        buffer_print(text, " (%s going on from a saved state, %s from the start)",
                     format_count(outlook->from_state, "").text, format_count(from_start, "").text);
    else if (outlook->to_train > 0 && ledger->count > 0)
        buffer_print(text, from_start ? " (from the start)" : " (going on from a saved state)");
    if (outlook->models > 0)
        buffer_print(text, ", %s to write", format_count(outlook->models, "model").text);
    if (outlook->for_models > 0)
        buffer_print(text, " (%s by training again, for want of a state)",
                     format_count(outlook->for_models, "").text);
}
