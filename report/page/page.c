#include "report/page/page.h"

#include "common/base/macros.h"
#include "common/job/convergence.h"
#include "report/page/html.h"
#include "report/page/layout.h"
#include "report/page/tables.h"

static const char STYLE_SHEET[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2126;background:#fff;max-width:76rem;margin:0 auto;"
    "padding:1.5rem}\n"
    "h1{margin:0;overflow-wrap:anywhere}h2{margin-top:2.6rem;border-bottom:1px solid #ccd2d8}\n"
    "h3{margin:1.6rem 0 .3rem}p,figcaption{max-width:54rem}p{margin:.5rem 0}a{color:#00609a}\n"
    "nav a{margin-right:1.1rem;display:inline-block}figcaption a{margin-left:.4rem}\n"
    ".cards{display:flex;flex-wrap:wrap;gap:1rem;margin:1.2rem 0}\n"
    ".card{flex:1 1 22rem;background:#f3f6f8;border-radius:6px;padding:.9rem 1.1rem}.card p{margin:.3rem 0}\n"
    ".note{background:#fff4d9;border-left:4px solid #e69f00;padding:.4rem .8rem}\n"
    ".sheet{overflow-x:auto;margin:.7rem 0}\n"
    "table{border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "th,td{text-align:left;vertical-align:top;padding:.2rem .55rem;border-bottom:1px solid #e3e7ea}\n"
    "th{border-bottom-color:#59636c;vertical-align:bottom}details td{white-space:nowrap}\n"
    ".good{background:#d5eaf7}.bad{background:#fbdcc4;font-weight:600}.faint{color:#667079}\n"
    "summary{cursor:pointer;font-weight:600;margin-top:1rem}figure{margin:1.2rem "
    "0}img{max-width:100%;zoom:1.2}\n"
    "figcaption{font-size:13px;color:#4a535b;overflow-wrap:anywhere}\n"
    "pre{background:#f3f6f8;padding:.8rem;overflow-x:auto;font-size:13px}\n";

static const char VERDICT_RULE[] =
    "A cell sets two ways of training against each other, with every other setting the same, seed by seed. "
    "Its training error is lower, higher or equal (within 0.1%) only if at least two seeds have converged on "
    "both sides and every finished seed shows the same; brackets give the range of the ratio over seeds. The "
    "paper's hypothesis and the UFM's prediction are then judged apart, so a measured difference disagrees "
    "with a tie that the UFM predicts. Mean variance is that of the scaled targets.";

typedef enum {
    SECTION_MULTI_TASK,
    SECTION_PREPROCESSING,
    SECTION_BEST,
    SECTION_CONVERGENCE,
    SECTION_COLLAPSE,
    SECTION_DATASETS,
    SECTION_PROVENANCE,
} Section;

static const struct {
    const char *id, *heading;
} SECTIONS[] = {{"multi-task", "Multi-task or single-task"},
                {"preprocessing", "Whitening and normalizing"},
                {"best", "Best settings"},
                {"convergence", "Convergence"},
                {"collapse", "Collapse"},
                {"datasets", "Datasets"},
                {"provenance", "Provenance"}};

Phrase page_job_summary(const Study *study) {
    return phrase_format("%s: %s", format_count(study->job_count, "job").text,
                         phrase_states(study->state_counts).text);
}

static void put_top(const PageContent *content, const Gallery *gallery) {
    Buffer *page = gallery->page;
    const Array *name = results_find(content->study.results, "/", "name");
    Phrase title = phrase_format("%s", name && array_size(name) > 0 ? array_text(name, 0) : "ufmsweep");
    buffer_print(
        page,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n%s</style>\n",
        STYLE_SHEET);
    html_element(page, "title", title.text);
    buffer_print(page, "</head>\n<body>\n");
    html_element(page, "h1", title.text);
    html_element(page, "p", page_job_summary(&content->study).text);
    buffer_print(page, "<nav>\n");
    for (int i = 0; i < COUNT_OF(SECTIONS); i++)
        buffer_print(page, "<a href=\"#%s\">%s</a>\n", SECTIONS[i].id, SECTIONS[i].heading);
    buffer_print(page, "</nav>\n");
    if (!gallery->has_gnuplot)
        buffer_print(page, "<p class=\"note\">%s</p>\n", GNUPLOT_ADVICE);
    buffer_print(page, "<div class=\"cards\">\n");
    for (Hypothesis hypothesis = 0; hypothesis < HYPOTHESIS_COUNT; hypothesis++)
        findings_put_summary(&content->findings[hypothesis], page);
    buffer_print(page, "</div>\n<p>%s Every cell is in <a href=\"verdicts.csv\">verdicts.csv</a>.</p>\n",
                 VERDICT_RULE);
}

static Status put_plot(const PageContent *content, PlotKind kind, Gallery *gallery, Error *error) {
    Subject subject = plot_subject(&content->study, content->variants, kind);
    return layout_plot(&subject, gallery, error);
}

static Status put_section(const PageContent *content, Section section, Gallery *gallery, Error *error) {
    const Study *study = &content->study;
    Buffer *page = gallery->page;
    switch (section) {
    case SECTION_MULTI_TASK:
        findings_put_table(&content->findings[HYPOTHESIS_MULTI_TASK], page);
        return put_plot(content, PLOT_MULTI_TASK, gallery, error);
    case SECTION_PREPROCESSING:
        findings_put_table(&content->findings[HYPOTHESIS_PREPROCESSING], page);
        TRY(put_plot(content, PLOT_CROSSOVER, gallery, error));
        return put_plot(content, PLOT_PREPROCESSING, gallery, error);
    case SECTION_BEST:
        tables_put_best(study, content->variants, page);
        return put_plot(content, PLOT_ERROR, gallery, error);
    case SECTION_CONVERGENCE:
        buffer_print(page, "<p>%s Every job is in <a href=\"convergence.csv\">convergence.csv</a>.</p>\n",
                     CONVERGENCE_RULE);
        tables_put_doubtful_jobs(study, page);
        return put_plot(content, PLOT_CURVES, gallery, error);
    case SECTION_COLLAPSE:
        return put_plot(content, PLOT_COLLAPSE, gallery, error);
    case SECTION_DATASETS:
        tables_put_datasets(study, page);
        break;
    case SECTION_PROVENANCE:
        tables_put_provenance(study, page);
        break;
    }
    return STATUS_OK;
}

Status page_compose(const PageContent *content, Gallery *gallery, Error *error) {
    put_top(content, gallery);
    for (int section = 0; section < COUNT_OF(SECTIONS); section++) {
        html_section(gallery->page, SECTIONS[section].id, SECTIONS[section].heading);
        size_t empty_size = gallery->page->size;
        TRY(put_section(content, (Section)section, gallery, error));
        if (gallery->page->size == empty_size)
            html_element(gallery->page, "p", "No finished job has these figures.");
    }
    buffer_print(gallery->page, "</body>\n</html>\n");
    return STATUS_OK;
}
