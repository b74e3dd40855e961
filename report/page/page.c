#include "report/page/page.h"

#include "common/base/macros.h"
#include "common/job/convergence.h"
#include "report/page/assets.h"
#include "report/page/board.h"
#include "report/page/html.h"
#include "report/page/layout.h"
#include "report/page/model.h"
#include "report/page/model_charts.h"
#include "report/page/predictions.h"
#include "report/page/tables.h"
#include "report/page/winners.h"

// Bytes, of which the figures get what the sections before them leave. The last sections are short.
enum { PAGE_ROOM = 9300000 };

static const char VERDICT_RULE[] =
    "A cell sets two ways of training against each other, with every other setting the same, seed by seed. "
    "Its training error is lower, higher or equal (within 0.1%) only if at least two seeds have converged on "
    "both sides and every finished seed shows the same; brackets give the range of the ratio over seeds. "
    "Where both sides only predict the mean, nothing was learnt. The "
    "paper's hypothesis and each model's prediction are then judged apart, so a measured difference "
    "disagrees "
    "with a tie that the UFM predicts. Mean variance is that of the scaled targets.";

typedef enum {
    SECTION_MODEL, // it and the next five are only on the page of a model
    SECTION_PREDICTIONS,
    SECTION_IMPORTANCE,
    SECTION_INTERVALS,
    SECTION_PROGRESS,
    SECTION_MEMBERS,
    SECTION_ADVICE,
    SECTION_VERDICTS,
    SECTION_BOARD,
    SECTION_TARGETS,
    SECTION_SETTINGS,
    SECTION_MULTI_TASK,
    SECTION_PREPROCESSING,
    SECTION_CONVERGENCE,
    SECTION_COLLAPSE,
    SECTION_DATASETS,
    SECTION_PROVENANCE,
} Section;

static const struct {
    const char *id, *heading;
} SECTIONS[] = {{"model", "The model"},
                {"predictions", "Predicted against true"},
                {"importance", "The inputs that matter"},
                {"intervals", "Intervals"},
                {"progress", "Error against time"},
                {"members", "Members"},
                {"best", "What to use"},
                {"verdicts", "The paper's verdicts"},
                {"leaderboard", "Leaderboard"},
                {"targets", "The winner on the test rows"},
                {"settings", "Error by setting"},
                {"multi-task", "Multi-task or single-task"},
                {"preprocessing", "Whitening and normalizing"},
                {"convergence", "Convergence"},
                {"collapse", "Collapse"},
                {"datasets", "Datasets"},
                {"provenance", "Provenance"}};

Phrase page_job_summary(const Study *study) {
    JobTally tally = jobs_tally(study);
    Phrase states = tally.simply_done ? phrase_format("%d done", tally.simply_done) : (Phrase){""};
    phrase_append(&states, phrase_states(tally.states).text);
    return phrase_format("%s: %s", format_count(study->job_count, "job").text, states.text);
}

// Convergence matters to the paper's verdicts only, so the page's first line leaves it out.
static Phrase phrase_progress(const Study *study) {
    int others[STATE_COUNT] = {0}, done = 0;
    for (State state = 0; state < STATE_COUNT; state++) {
        if (state_is_done(state))
            done += study->state_counts[state];
        else
            others[state] = study->state_counts[state];
    }
    if (done == study->job_count)
        return phrase_format("%s, all done", format_count(done, "job").text);
    Phrase text = phrase_format("%s: %d done", format_count(study->job_count, "job").text, done);
    phrase_append(&text, phrase_states(others).text);
    return text;
}

static void put_top(const Study *study, Buffer *page) {
    const Array *name = results_find(study->results, "/", "name");
    Phrase title = phrase_format("%s", name && array_size(name) > 0 ? array_text(name, 0) : "ufmsweep");
    buffer_print(
        page,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n%s</style>\n",
        PAGE_CSS);
    html_element(page, "title", title.text);
    buffer_print(page, "</head>\n<body>\n");
    html_element(page, "h1", title.text);
    html_element(page, "p", phrase_progress(study).text);
}

static void put_verdicts(const PageContent *content, Buffer *page) {
    if (content->findings[HYPOTHESIS_MULTI_TASK].count + content->findings[HYPOTHESIS_PREPROCESSING].count ==
        0)
        return;
    html_element(page, "p", "These are about training error at equal settings, and not about what to use.");
    buffer_print(page, "<div class=\"cards\">\n");
    for (Hypothesis hypothesis = 0; hypothesis < HYPOTHESIS_COUNT; hypothesis++)
        findings_put_summary(&content->findings[hypothesis], page);
    buffer_print(page, "</div>\n");
    html_paragraph(page, "closeness",
                   findings_closeness(&content->answers->study, content->answers->setting_list).text);
    buffer_print(page,
                 "<p class=\"aside\">%s Every cell is in <a href=\"verdicts.csv\">verdicts.csv</a>.</p>\n",
                 VERDICT_RULE);
}

static Status put_plot(const PageContent *content, PlotKind kind, Gallery *gallery, Error *error) {
    Subject subject = plot_subject(&content->answers->study, content->answers->setting_list, kind);
    return layout_plot(&subject, gallery, error);
}

static Status put_convergence(const PageContent *content, Gallery *gallery, Error *error) {
    const Study *study = &content->answers->study;
    if (study->state_counts[STATE_MISSING] == study->job_count || jobs_tally(study).seeking_a_minimum == 0)
        return STATUS_OK;
    html_element(gallery->page, "p", page_job_summary(study).text);
    buffer_print(gallery->page,
                 "<p>%s Every job is in <a href=\"convergence.csv\">convergence.csv</a>.</p>\n",
                 CONVERGENCE_RULE);
    tables_put_doubtful_jobs(study, gallery->page);
    return put_plot(content, PLOT_CURVES, gallery, error);
}

static Status put_section(const PageContent *content, Section section, Gallery *gallery, Error *error) {
    const Answers *answers = content->answers;
    Buffer *page = gallery->page;
    switch (section) {
    case SECTION_MODEL:
        model_put_summary(answers, page);
        break;
    case SECTION_PREDICTIONS:
        if (answers->items->predicted)
            predictions_put(answers->items, 1, page);
        break;
    case SECTION_IMPORTANCE:
        model_put_importance(answers->items, page);
        break;
    case SECTION_INTERVALS:
        model_put_coverage(answers->items, page);
        break;
    case SECTION_PROGRESS:
        model_put_progress(&answers->study, answers->items, page);
        break;
    case SECTION_MEMBERS:
        model_put_members(answers, page);
        break;
    case SECTION_ADVICE:
        winners_put_advice(answers, page);
        break;
    case SECTION_VERDICTS:
        put_verdicts(content, page);
        break;
    case SECTION_BOARD:
        board_put(answers, page);
        if (jobs_tally(&answers->study).seeking_a_minimum == 0) // or they are listed under Convergence
            tables_put_doubtful_jobs(&answers->study, page);
        break;
    case SECTION_TARGETS:
        winners_put_targets(answers, page);
        break;
    case SECTION_SETTINGS:
        winners_put_settings(answers, page);
        return page_is_of_a_model(answers) ? STATUS_OK : put_plot(content, PLOT_ERROR, gallery, error);
    case SECTION_MULTI_TASK:
        findings_put_table(&content->findings[HYPOTHESIS_MULTI_TASK], page);
        return put_plot(content, PLOT_MULTI_TASK, gallery, error);
    case SECTION_PREPROCESSING:
        findings_put_table(&content->findings[HYPOTHESIS_PREPROCESSING], page);
        TRY(put_plot(content, PLOT_CROSSOVER, gallery, error));
        return put_plot(content, PLOT_PREPROCESSING, gallery, error);
    case SECTION_CONVERGENCE:
        return put_convergence(content, gallery, error);
    case SECTION_COLLAPSE:
        return put_plot(content, PLOT_COLLAPSE, gallery, error);
    case SECTION_DATASETS:
        tables_put_datasets(&answers->study, page);
        break;
    case SECTION_PROVENANCE:
        tables_put_provenance(&answers->study, page);
        break;
    }
    return STATUS_OK;
}

// A model's own sections take the place of those on the single best setting, and of the paper's tables.
static bool section_applies(const Answers *answers, Section section) {
    if (page_is_of_a_model(answers))
        return section != SECTION_ADVICE && section != SECTION_TARGETS && section != SECTION_DATASETS;
    return section >= SECTION_ADVICE;
}

// A section with nothing to say gets neither a heading nor a link.
static Status add_section(const PageContent *content, Section section, Gallery *gallery, Buffer *links,
                          Buffer *body, Error *error) {
    Buffer text = {0};
    gallery->page = &text;
    gallery->room = PAGE_ROOM - MIN(body->size, (size_t)PAGE_ROOM);
    Status status = put_section(content, section, gallery, error);
    gallery->page = NULL;
    if (text.size > 0) {
        buffer_print(links, "<a href=\"#%s\">%s</a>\n", SECTIONS[section].id, SECTIONS[section].heading);
        html_section(body, SECTIONS[section].id, SECTIONS[section].heading);
    }
    html_move(body, &text);
    return status;
}

Status page_compose(const PageContent *content, Gallery *gallery, Buffer *page, Error *error) {
    Buffer body = {0};
    Status status = STATUS_OK;
    put_top(&content->answers->study, page);
    buffer_print(page, "<nav>\n");
    for (int section = 0; status == STATUS_OK && section < COUNT_OF(SECTIONS); section++)
        if (section_applies(content->answers, (Section)section))
            status = add_section(content, (Section)section, gallery, page, &body, error);
    buffer_print(page, "</nav>\n");
    if (gallery_lacks_gnuplot(gallery))
        html_sentence(page, "note", GNUPLOT_ADVICE);
    html_move(page, &body);
    buffer_print(page, "</body>\n</html>\n");
    return status;
}
