#include "report/page/model.h"

#include "common/base/command.h"
#include "report/best/brief.h"
#include "report/best/sheets.h"
#include "report/page/html.h"
#include "report/page/winners.h"

enum { MOST_TARGETS = 12 };

bool page_is_of_a_model(const Answers *answers) {
    return answers->study.ensemble && answers->count == 1 && answers->items->predictor.validation_mse;
}

static void put_command(const char *folder, Buffer *page) {
    Buffer quoted = {0};
    shell_quote(folder, &quoted);
    buffer_print(page, "<p>Next: <code>ufmsweep predict ");
    html_text(page, buffer_text(&quoted));
    buffer_print(page, " NEW.csv &gt; predictions.csv</code></p>\n");
    buffer_free(&quoted);
}

void model_put_summary(const Answers *answers, Buffer *page) {
    const Answer *answer = answers->items;
    buffer_print(page, "<div class=\"card\">\n");
    html_paragraph(page, "lead", phrase_brief_errors(answer, MOST_TARGETS).text);
    Sheet errors = sheet_of_brief_errors(answer, MOST_TARGETS);
    sheet_to_html(&errors, MOST_TARGETS + 1, page);
    winners_put_caveats(answer, page);
    put_command(answers->source.journal->folder, page);
    buffer_print(page, "</div>\n");
    if (answer->dataset->n <= MOST_TARGETS)
        return;
    html_fold(page, "Every target", false);
    errors = sheet_of_brief_errors(answer, answer->dataset->n);
    sheet_to_html(&errors, answer->dataset->n + 1, page);
    buffer_print(page, "</details>\n");
}

void model_put_members(const Answers *answers, Buffer *page) {
    html_element(
        page, "p",
        "The model is this weighted sum, picked on the validation rows. Each setting's folds are averaged.");
    Sheet members = sheet_of_members(&answers->study, answers->items);
    sheet_to_html(&members, members.rows, page);
    winners_put_comparisons(answers->items, false, page);
}
