#include "report/report.h"

#include "common/folder/folder.h"
#include "common/results/derive.h"
#include "report/page/gnuplot.h"
#include "report/page/page.h"
#include "report/page/tables.h"

static Status analyse(const char *source, const Results *results, PageContent *content, Error *error) {
    Study *study = &content->study;
    Status status = study_read(results, study, error);
    if (status == STATUS_BAD_INPUT)
        error_add_context(error, "%s is damaged, or not a results file of ufmsweep", source);
    TRY(status);
    TRY(variants_group(study, &study->arena, &content->variants, error));
    for (Hypothesis hypothesis = 0; hypothesis < HYPOTHESIS_COUNT; hypothesis++)
        TRY(findings_gather(study, content->variants, hypothesis, &study->arena,
                            &content->findings[hypothesis], error));
    return STATUS_OK;
}

static Status print_verdicts(const PageContent *content, FILE *out, Error *error) {
    Buffer text = {0};
    buffer_print(&text, "%s.\n", page_job_summary(&content->study).text);
    if (content->study.state_counts[STATE_UNCONVERGED] > 0)
        buffer_print(&text,
                     "Verdicts need converged jobs: running with more epochs takes the others further.\n");
    for (Hypothesis hypothesis = 0; hypothesis < HYPOTHESIS_COUNT; hypothesis++)
        findings_put_text(&content->findings[hypothesis], &text);
    bool failed = text.failed;
    fputs(buffer_text(&text), out);
    fflush(out);
    buffer_free(&text);
    return failed ? NO_MEMORY(error) : STATUS_OK;
}

static Status write_csv_files(const PageContent *content, Output *output, Error *error) {
    Buffer verdicts = {0}, convergence = {0};
    findings_put_csv(content->findings, &verdicts);
    tables_put_convergence_csv(&content->study, &convergence);
    Status status = output_write(output, "verdicts.csv", &verdicts, error);
    if (status == STATUS_OK)
        status = output_write(output, "convergence.csv", &convergence, error);
    buffer_free(&verdicts);
    buffer_free(&convergence);
    return status;
}

static Status write_page(const PageContent *content, Output *output, Error *error) {
    Buffer page = {0};
    Gallery gallery = {output, &page, .has_gnuplot = gnuplot_is_installed()};
    Status status = page_compose(content, &gallery, error);
    if (status == STATUS_OK)
        status = output_write(output, "index.html", &page, error);
    buffer_free(&page);
    TRY(status);
    if (!gallery.has_gnuplot)
        tell_user("warning: %s", GNUPLOT_ADVICE);
    tell_user("the report is %s", output_path(output, "index.html").text);
    *error = gallery.drawing_error;
    return gallery.drawing_status;
}

static FilePath default_folder(const char *source) {
    return folder_path(path_is_folder(source) ? source : path_parent(source).text, "report");
}

static Status write_files(const PageContent *content, const char *folder, Error *error) {
    Output output;
    Status status = output_open(folder, &output, error);
    if (status == STATUS_FAILURE)
        error_write(error, "%s; -o FOLDER writes the report elsewhere", error->text);
    if (status == STATUS_OK)
        status = write_csv_files(content, &output, error);
    if (status == STATUS_OK)
        status = write_page(content, &output, error);
    output_close(&output);
    return status;
}

Status report_write(const char *folder_or_file, const char *destination, FILE *out, Error *error) {
    Results results = {0};
    PageContent content = {0};
    Status status = results_load(folder_or_file, &results, error);
    if (status == STATUS_OK)
        status = analyse(folder_or_file, &results, &content, error);
    if (status == STATUS_OK)
        status = print_verdicts(&content, out, error);
    if (status == STATUS_OK)
        status =
            write_files(&content, destination ? destination : default_folder(folder_or_file).text, error);
    arena_free(&content.study.arena);
    results_free(&results);
    return status;
}
