#include "report/report.h"

#include "report/page/gnuplot.h"
#include "report/page/page.h"
#include "report/page/tables.h"

static Status print_verdicts(const PageContent *content, FILE *out, Error *error) {
    Buffer text = {0};
    buffer_print(&text, "%s.\n", page_job_summary(&content->answers->study).text);
    JobTally tally = jobs_tally(&content->answers->study);
    if (tally.states[STATE_UNCONVERGED] > 0)
        buffer_print(&text,
                     "Verdicts need converged jobs: running with more epochs takes the others further.\n");
    for (Hypothesis hypothesis = 0; hypothesis < HYPOTHESIS_COUNT && tally.seeking_a_minimum > 0;
         hypothesis++)
        findings_put_text(&content->findings[hypothesis], &text);
    Phrase closeness = findings_closeness(&content->answers->study, content->answers->setting_list);
    if (*closeness.text)
        buffer_print(&text, "\n%s\n", closeness.text);
    bool failed = text.failed;
    fputs(buffer_text(&text), out);
    fflush(out);
    buffer_free(&text);
    return failed ? NO_MEMORY(error) : STATUS_OK;
}

static Status write_csv_files(const PageContent *content, Output *output, Error *error) {
    Buffer verdicts = {0}, convergence = {0};
    findings_put_csv(content->findings, &verdicts);
    tables_put_convergence_csv(&content->answers->study, &convergence);
    Status status = output_write(output, "verdicts.csv", &verdicts, error);
    if (status == STATUS_OK)
        status = output_write(output, "convergence.csv", &convergence, error);
    buffer_free(&verdicts);
    buffer_free(&convergence);
    return status;
}

static Status write_page(const PageContent *content, Output *output, Error *error) {
    Buffer page = {0};
    Gallery gallery = {output, .has_gnuplot = gnuplot_is_installed()};
    Status status = page_compose(content, &gallery, &page, error);
    if (status == STATUS_OK)
        status = output_write(output, "index.html", &page, error);
    buffer_free(&page);
    TRY(status);
    if (gallery_lacks_gnuplot(&gallery))
        tell_user("warning: %s", GNUPLOT_ADVICE);
    tell_user("the report is %s", output_path(output, "index.html").text);
    *error = gallery.drawing_error;
    return gallery.drawing_status;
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

Status report_write(Answers *answers, const char *folder, FILE *out, Error *error) {
    PageContent content = {.answers = answers};
    for (Hypothesis hypothesis = 0; hypothesis < HYPOTHESIS_COUNT; hypothesis++)
        TRY(findings_gather(&answers->study, answers->setting_list, hypothesis, &answers->study.arena,
                            &content.findings[hypothesis], error));
    TRY(print_verdicts(&content, out, error));
    return write_files(&content, folder, error);
}
