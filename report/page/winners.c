#include "report/page/winners.h"

#include "common/base/macros.h"
#include "report/best/extras.h"
#include "report/best/sheets.h"
#include "report/best/wording.h"
#include "report/page/html.h"
#include "report/page/predictions.h"
#include "report/page/scatter.h"
#include "report/verdict.h"

#include <math.h>

enum { MOST_DATASETS = 16, MOST_ROWS = 200 };

static int shown_datasets(const Answers *answers) {
    return MIN(answers->count, MOST_DATASETS);
}

static void put_sheet(Sheet sheet, Buffer *page) {
    if (sheet.rows > 0)
        sheet_to_html(&sheet, MOST_ROWS, page);
}

static void put_sentences(Sentences sentences, const char *style, Buffer *page) {
    for (int i = 0; i < sentences.count; i++)
        html_sentence(page, style, sentences.items[i].text);
}

static void put_dataset_name(const Answers *answers, const Answer *answer, Buffer *page) {
    if (answers->count > 1)
        html_element(page, "h3", answer->name);
}

static void put_question(const Answer *answer, Key key, Buffer *page) {
    html_paragraph(page, "question", advice_question(key));
    html_sentence(page, "reply", phrase_advice(answer, key).text);
}

void winners_put_comparisons(const Answer *answer, bool open, Buffer *page) {
    Sheet duels = sheet_of_duels(answer);
    if (duels.rows == 0)
        return;
    for (int i = 0; i < COUNT_OF(ADVISED_KEYS); i++)
        if (advice_compares(&answer->advice, ADVISED_KEYS[i]))
            put_question(answer, ADVISED_KEYS[i], page);
    html_fold(page, "The comparisons", open);
    put_sheet(duels, page);
    html_paragraph(page, "aside", phrase_method(answer).text);
    bool theory_applies = seeks_a_minimum(&answer->ranking.winner->setting->values);
    for (int i = 0; i < COUNT_OF(ADVISED_KEYS) && theory_applies; i++)
        html_paragraph(page, "aside", phrase_theory(answer, ADVISED_KEYS[i]).text);
    buffer_print(page, "</details>\n");
}

void winners_put_caveats(const Answer *answer, Buffer *page) {
    put_sentences(answer_warnings(answer), "note", page);
    for (int i = 0; i < answer->dataset->remarks.count; i++) {
        buffer_print(page, "<p class=\"remark\">Data: ");
        html_text(page, answer->dataset->remarks.items[i]);
        buffer_print(page, ".</p>\n");
    }
}

static void put_card(const Answers *answers, const Answer *answer, Buffer *page) {
    buffer_print(page, "<div class=\"card\">\n");
    put_dataset_name(answers, answer, page);
    html_paragraph(page, "lead", phrase_winner(&answers->study, answer).text);
    put_sheet(sheet_of_parts(&answers->study, answer), page);
    html_sentence(page, "reason", phrase_reason(answer).text);
    winners_put_caveats(answer, page);
    winners_put_comparisons(answer, answers->count == 1, page);
    buffer_print(page, "</div>\n");
}

void winners_put_advice(const Answers *answers, Buffer *page) {
    int cards = 0;
    for (int i = 0; i < shown_datasets(answers); i++) {
        if (answers->items[i].ranking.winner) {
            put_card(answers, &answers->items[i], page);
            cards++;
        }
    }
    if (cards && answers->count > MOST_DATASETS)
        buffer_print(page,
                     "<p class=\"note\">Left out, here and in the charts: %s. <code>ufmsweep best</code> has "
                     "them all.</p>\n",
                     format_count(answers->count - MOST_DATASETS, "more dataset").text);
}

void winners_put_targets(const Answers *answers, Buffer *page) {
    for (const Answer *answer = answers->items; answer < answers->items + shown_datasets(answers); answer++) {
        Sheet scores = sheet_of_scores(answer, MOST_ROWS - 1);
        if (scores.rows == 0)
            continue;
        put_dataset_name(answers, answer, page);
        put_sheet(scores, page);
        put_sentences(answer_score_notes(answer), "aside", page);
        html_sentence(page, "aside", phrase_coverage(answer).text);
        html_paragraph(page, "aside", phrase_importance(answer).text);
        if (answer->predicted)
            predictions_put(answer, shown_datasets(answers), page);
    }
}

void winners_put_settings(const Answers *answers, Buffer *page) {
    int datasets = 0;
    for (const Answer *answer = answers->items; answer < answers->items + shown_datasets(answers); answer++) {
        const Ranking *ranking = &answer->ranking;
        if (ranking->field.count < 2 || isnan(ranking->rated_list->errors[ranking->basis].mean))
            continue;
        if (datasets++ == 0)
            html_element(page, "p",
                         "A dot is a setting: orange for the best, and grey for one that was pruned or is "
                         "not complete. "
                         "The other keys vary too, so read each chart by its lowest dots. Errors far above "
                         "that of predicting the mean lie at the top edge.");
        put_dataset_name(answers, answer, page);
        scatter_put_settings(&answers->study, answer, shown_datasets(answers), page);
    }
}
