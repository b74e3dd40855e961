#include "report/page/tables.h"

#include "common/base/macros.h"
#include "common/base/version.h"
#include "report/page/html.h"
#include "report/sheet.h"
#include "report/verdict.h"

#include <math.h>
#include <string.h>

enum { MAX_TABLE_ROWS = 200, MAX_LISTED_CORRELATIONS = 10, MAX_LISTED_DEVICES = 8 };

// A single value of the results as text. These only describe, so a file may lack them.
static Phrase fact(const Study *study, const char *group, const char *name) {
    const Array *array = results_find(study->results, group, name);
    if (!array || array_size(array) == 0)
        return phrase_number(NAN);
    return array->type == ARRAY_TEXT ? phrase_format("%s", array_text(array, 0))
                                     : phrase_format("%.12g", array_number(array, 0));
}

static void add_spectrum(Sheet *sheet, const StudyDataset *dataset) {
    double mean_variance = 0;
    for (int i = 0; i < dataset->n; i++)
        mean_variance += dataset->covariance[i * dataset->n + i] / dataset->n;
    double values[] = {dataset->n,
                       dataset->eigenvalues[dataset->n - 1],
                       dataset->correlation_eigenvalues[dataset->n - 1],
                       dataset->eigenvalues[0],
                       dataset->correlation_eigenvalues[0],
                       mean_variance};
    for (int i = 0; i < COUNT_OF(values); i++)
        sheet_add(sheet, phrase_format("%.4g", values[i]).text);
}

static Phrase phrase_correlations(const StudyDataset *dataset) {
    Phrase list = {""};
    Spread range = {0};
    int n = dataset->n, pairs = n * (n - 1) / 2;
    const double *covariance = dataset->covariance;
    for (int i = 0; i < n; i++) {
        for (int j = i + 1; j < n; j++) {
            double correlation = covariance[i * n + j] / sqrt(covariance[i * n + i] * covariance[j * n + j]);
            spread_add(&range, correlation);
            if (pairs <= MAX_LISTED_CORRELATIONS)
                phrase_append(&list, phrase_number(correlation).text);
        }
    }
    if (pairs > MAX_LISTED_CORRELATIONS)
        return phrase_format("%d pairs, from %.3g to %.3g", pairs, range.least, range.most);
    return pairs ? list : phrase_number(NAN);
}

static Phrase phrase_inputs(const Study *study, const char *group) {
    if (!results_find(study->results, group, "image_height"))
        return fact(study, group, "inputs");
    return phrase_format("images of %s × %s", fact(study, group, "image_height").text,
                         fact(study, group, "image_width").text);
}

static void add_facts(Sheet *sheet, const Study *study, int dataset, const char *const *names) {
    sheet_add(sheet, study->names[KEY_DATASET].items[dataset]);
    for (; *names; names++)
        sheet_add(sheet, fact(study, study->datasets[dataset].group, *names).text);
}

void tables_put_datasets(const Study *study, Buffer *page) {
    Sheet spectra = {0}, sizes = {0};
    sheet_end_heading(&spectra, (const char *[]){"dataset", "n", "λ min", "λ̃ min", "λ max", "λ̃ max",
                                                 "mean variance", NULL});
    sheet_end_heading(&sizes, (const char *[]){"dataset", "training rows", "test rows", "inputs", "n",
                                               "target correlations", NULL});
    for (int i = 0; i < study->names[KEY_DATASET].count; i++) {
        sheet_add(&spectra, study->names[KEY_DATASET].items[i]);
        add_spectrum(&spectra, &study->datasets[i]);
        sheet_end_row(&spectra);
        add_facts(&sizes, study, i, (const char *[]){"train_rows", "test_rows", NULL});
        sheet_add(&sizes, phrase_inputs(study, study->datasets[i].group).text);
        sheet_add(&sizes, phrase_format("%d", study->datasets[i].n).text);
        sheet_add(&sizes, phrase_correlations(&study->datasets[i]).text);
        sheet_end_row(&sizes);
    }
    html_element(page, "h3", "Spectra, as the paper's Table 1");
    html_element(
        page, "p",
        "Of the n training targets, before any target_scale: λ are the eigenvalues of their covariance "
        "and λ̃ those of their correlation matrix.");
    sheet_to_html(&spectra, MAX_TABLE_ROWS, page);
    html_element(page, "h3", "Sizes and correlations, as the paper's Table 4");
    sheet_to_html(&sizes, MAX_TABLE_ROWS, page);
}

static void add_job(Sheet *sheet, const Study *study, const StudyJob *job) {
    sheet_add(sheet, job->id);
    sheet_add_settings(sheet, study, &job->settings, study->axes);
    sheet_add(sheet, job->target == ALL_TARGETS ? "all" : phrase_format("%d", job->target).text);
    sheet_add(sheet, is_simply_done(job) ? "done" : state_name(job->state));
    sheet_add(sheet, *job->doubt && !is_simply_done(job) ? job->doubt : job->message);
    sheet_end_row(sheet);
}

static Sheet start_job_sheet(const Study *study) {
    Sheet sheet = {0};
    sheet_add(&sheet, "id");
    sheet_add_key_names(&sheet, study->axes);
    sheet_end_heading(&sheet, (const char *[]){"target", "state", "reason", NULL});
    return sheet;
}

void tables_put_doubtful_jobs(const Study *study, Buffer *page) {
    static const State worst_first[] = {STATE_FAILED, STATE_DIVERGED, STATE_UNCONVERGED};
    JobTally tally = jobs_tally(study);
    int unconverged = tally.states[STATE_UNCONVERGED];
    int count = tally.states[STATE_FAILED] + tally.states[STATE_DIVERGED] + unconverged;
    if (count == 0)
        return;
    Sheet sheet = start_job_sheet(study);
    for (int i = 0; i < COUNT_OF(worst_first); i++)
        for (const StudyJob *job = study->jobs; job < study->jobs + study->job_count; job++)
            if (job->state == worst_first[i] && !is_simply_done(job))
                add_job(&sheet, study, job);
    Phrase summary =
        phrase_format("%s that %s", format_count(count, "job").text,
                      unconverged ? "failed, diverged or had not converged" : "failed or diverged");
    html_fold(page, summary.text, false);
    sheet_to_html(&sheet, MAX_TABLE_ROWS, page);
    buffer_print(page, "</details>\n");
}

void tables_put_convergence_csv(const Study *study, Buffer *csv) {
    Sheet sheet = start_job_sheet(study);
    for (int i = 0; i < study->job_count; i++)
        add_job(&sheet, study, &study->jobs[i]);
    sheet_to_csv(&sheet, csv);
}

// The first few different values in a column of /jobs.
static Phrase phrase_distinct(const Study *study, const char *name) {
    const Array *column = results_find(study->results, "/jobs", name);
    Phrase list = {""}, seen[MAX_LISTED_DEVICES];
    int count = 0;
    for (size_t row = 0; column && row < column->shape[0] * column->shape[1]; row++) {
        Phrase value = column->type == ARRAY_TEXT ? phrase_format("%s", array_text(column, row))
                                                  : phrase_number(array_number(column, row));
        int at = 0;
        while (at < count && strcmp(seen[at].text, value.text) != 0)
            at++;
        if (at == MAX_LISTED_DEVICES)
            return phrase_format("%s and others", list.text);
        if (at == count) {
            seen[count++] = value;
            phrase_append(&list, value.text);
        }
    }
    return list;
}

static double training_seconds(const Study *study) {
    const Array *column = results_find(study->results, "/jobs", "seconds");
    Spread seconds = {0};
    for (size_t row = 0; column && row < column->shape[0] * column->shape[1]; row++)
        spread_add(&seconds, array_number(column, row));
    return seconds.sum;
}

static void add_pair(Sheet *sheet, const char *name, const char *value) {
    sheet_add(sheet, name);
    sheet_add(sheet, value);
    sheet_end_row(sheet);
}

static void put_origins(const Study *study, Buffer *page) {
    static const char *const attributes[] = {"version",     "commit",       "grid_digest",
                                             "mpi_version", "hdf5_version", "blas_version"};
    Sheet sheet = {0};
    add_pair(&sheet, "item", "value");
    for (int i = 0; i < COUNT_OF(attributes); i++)
        add_pair(&sheet, attributes[i], fact(study, "/", attributes[i]).text);
    add_pair(&sheet, "revision of the numerics", phrase_distinct(study, "revision").text);
    add_pair(&sheet, "devices", phrase_distinct(study, "device").text);
    add_pair(&sheet, "time of all jobs", format_duration(training_seconds(study)).text);
    add_pair(&sheet, "report written by",
             phrase_format("ufmsweep %s (%s)", PROGRAM_VERSION, PROGRAM_COMMIT).text);
    sheet_to_html(&sheet, MAX_TABLE_ROWS, page);
}

static void put_sources(const Study *study, Buffer *page) {
    Sheet sheet = {0};
    sheet_end_heading(&sheet, (const char *[]){"dataset", "source", "test source", "digest", "left out",
                                               "fixed settings", NULL});
    for (int i = 0, row = 0; i < study->names[KEY_DATASET].count; i++) {
        while (study->jobs[row].settings.of[KEY_DATASET] != i) // datasets are numbered as they appear
            row++;
        KeySet fixed = ALL_KEYS & ~study->axes & ~KEY_BIT(KEY_DATASET);
        add_facts(&sheet, study, i, (const char *[]){"source", "test_source", "digest", "left_out", NULL});
        sheet_add(&sheet, phrase_settings(study, &study->jobs[row].settings, fixed).text);
        sheet_end_row(&sheet);
    }
    sheet_to_html(&sheet, MAX_TABLE_ROWS, page);
}

static void put_sweep_text(const Study *study, const char *name, const char *heading, Buffer *page) {
    const Array *text = results_find(study->results, "/sweep", name);
    if (!text || array_size(text) == 0 || !*array_text(text, 0))
        return;
    html_element(page, "h3", heading);
    html_element(page, "pre", array_text(text, 0));
}

void tables_put_provenance(const Study *study, Buffer *page) {
    put_origins(study, page);
    put_sources(study, page);
    put_sweep_text(study, "text", "The sweep file", page);
    put_sweep_text(study, "overrides", "Changed with --set", page);
}
