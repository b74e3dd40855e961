#include "report/best/print.h"

#include "common/base/macros.h"
#include "common/results/export.h"
#include "report/best/columns.h"
#include "report/best/extras.h"
#include "report/best/json.h"
#include "report/best/paper.h"
#include "report/best/sheets.h"
#include "report/best/wording.h"
#include "report/escape.h"

#include <limits.h>
#include <string.h>

enum { SUMMARY_ROWS = 64, TARGETS_IN_TERMINAL = 24 };

// In LaTeX the sentences are comments, so that a paper takes in the tables alone.
typedef struct {
    AnswerFormat format;
    Buffer out;
} Printer;

static void put_sentence(Printer *printer, const char *text) {
    if (!*text)
        return;
    if (printer->format != FORMAT_MARKDOWN) {
        wrap_for_terminal(&printer->out, printer->format == FORMAT_LATEX ? "% " : "", text);
        return;
    }
    escape_for_markdown(&printer->out, text);
    buffer_print(&printer->out, "\n\n");
}

static void put_sentences(Printer *printer, Sentences sentences) {
    for (int i = 0; i < sentences.count; i++)
        put_sentence(printer, sentences.items[i].text);
}

static void put_gap(Printer *printer) {
    buffer_print(&printer->out, "%s", printer->format == FORMAT_MARKDOWN ? "" : "\n");
}

static void put_sheet(Printer *printer, Sheet sheet) {
    if (sheet.rows == 0)
        return;
    if (printer->format == FORMAT_TEXT)
        sheet_to_text(&sheet, &printer->out);
    else if (printer->format == FORMAT_LATEX)
        sheet_to_latex(&sheet, &printer->out);
    else
        sheet_to_markdown(&sheet, &printer->out);
    buffer_print(&printer->out, "%s", printer->format == FORMAT_TEXT ? "" : "\n");
}

static void put_board(Printer *printer, const Study *study, const Answer *answer, int most_rows) {
    BoardColumns columns = {0};
    board_widen(&columns, &answer->ranking);
    Sheet sheet = board_start(&columns);
    board_add(&sheet, &columns, study, &answer->ranking, most_rows);
    sheet.first_row_wins = answer->ranking.winner != NULL;
    put_sentence(printer, phrase_format("Dataset %s: %s", answer->name, phrase_ranking(answer).text).text);
    put_sheet(printer, sheet);
    if (answer->ranking.count > most_rows)
        put_sentence(printer, phrase_format("... and %d more; `ufmsweep best --top N` shows them.",
                                            answer->ranking.count - most_rows)
                                  .text);
}

static void put_winner(Printer *printer, const Study *study, const Answer *answer) {
    put_sentence(printer, phrase_winner(study, answer).text);
    put_sheet(printer, sheet_of_parts(study, answer));
    Sheet members = sheet_of_members(study, answer);
    put_sentence(printer,
                 members.rows ? "The model is this weighted sum, picked on the validation rows:" : "");
    put_sheet(printer, members);
    put_sentence(printer, phrase_importance(answer).text);
    put_sentences(printer, answer_warnings(answer));
    for (int i = 0; i < answer->dataset->remarks.count; i++)
        put_sentence(printer, phrase_format("Data: %s.", answer->dataset->remarks.items[i]).text);
    int most_targets = printer->format == FORMAT_TEXT ? TARGETS_IN_TERMINAL : INT_MAX;
    Sheet scores = sheet_of_scores(answer, most_targets);
    if (scores.rows == 0)
        return;
    put_gap(printer);
    Phrase which =
        phrase_format(", the %d of %d targets with the lowest R²", most_targets, answer->dataset->n);
    put_sentence(printer, phrase_format("On the %s%s:",
                                        format_count(answer->dataset->rows[SPLIT_TEST], "test row").text,
                                        answer->dataset->n > most_targets ? which.text : "")
                              .text);
    put_sheet(printer, scores);
    put_sentences(printer, answer_score_notes(answer));
    put_sentence(printer, phrase_coverage(answer).text);
}

static void put_preprocessing_by_task(Printer *printer, const Study *study, const Answer *answer) {
    Sheet sheet = sheet_of_preprocessing_by_task(study, answer);
    if (sheet.rows == 0)
        return;
    put_sentence(printer, phrase_format("The %s of each preprocessing and task, at its own best setting:",
                                        ranked_figure_words(&answer->ranking).text)
                              .text);
    put_sheet(printer, sheet);
}

static void put_advice(Printer *printer, const Answer *answer) {
    for (const Key *key = ADVISED_KEYS; key < ADVISED_KEYS + COUNT_OF(ADVISED_KEYS); key++)
        put_sentence(printer,
                     phrase_format("%s %s", advice_question(*key), phrase_advice(answer, *key).text).text);
    Sheet duels = sheet_of_duels(answer);
    if (duels.rows == 0)
        return;
    put_sheet(printer, duels);
    put_sentence(printer, phrase_method(answer).text);
    put_sentence(printer, phrase_theory(answer, KEY_PREPROCESSING).text);
    put_sentence(printer, phrase_theory(answer, KEY_TASK).text);
}

static Status flush_printer(Printer *printer, Error *error) {
    bool failed = printer->out.failed;
    fputs(buffer_text(&printer->out), stdout);
    buffer_free(&printer->out);
    return failed ? NO_MEMORY(error) : STATUS_OK;
}

static Status print_csv(const Answers *answers, Error *error) {
    for (const Answer *answer = answers->items; answer < answers->items + answers->count; answer++) {
        Sentences warnings = answer_warnings(answer);
        for (int i = 0; i < warnings.count; i++)
            tell_user("%s: %s", answer->name, warnings.items[i].text);
    }
    Results table = {0};
    Status status = columns_of_settings(answers, true, &table, error);
    if (status == STATUS_OK)
        export_csv(&table, stdout);
    results_free(&table);
    return status;
}

Status answers_print(const Answers *answers, AnswerFormat format, int most_rows, Error *error) {
    if (format == FORMAT_JSON)
        return answers_print_json(answers, error);
    if (format == FORMAT_CSV)
        return print_csv(answers, error);
    Printer printer = {.format = format};
    for (const Answer *answer = answers->items; answer < answers->items + answers->count; answer++) {
        if (answer > answers->items)
            put_gap(&printer);
        put_board(&printer, &answers->study, answer, most_rows);
        put_gap(&printer);
        put_winner(&printer, &answers->study, answer);
        put_gap(&printer);
        if (format == FORMAT_LATEX)
            put_preprocessing_by_task(&printer, &answers->study, answer);
        put_advice(&printer, answer);
    }
    return flush_printer(&printer, error);
}

Status answers_print_summary(const Answers *answers, Error *error) {
    BoardColumns columns = {.keys = KEY_BIT(KEY_DATASET) | (answers->study.axes & SETTING_KEYS)};
    int datasets = MIN(answers->count, SUMMARY_ROWS), rated_list = 0;
    bool all_validate = true;
    for (int i = 0; i < answers->count; i++) {
        board_widen(&columns, &answers->items[i].ranking);
        rated_list += answers->items[i].ranking.count;
        all_validate &= answers->items[i].ranking.basis == MEASURE_VALIDATION;
    }
    Sheet sheet = board_start(&columns);
    for (int i = 0; i < datasets; i++)
        board_add(&sheet, &columns, &answers->study, &answers->items[i].ranking,
                  rated_list <= SUMMARY_ROWS ? rated_list : SUMMARY_ROWS / datasets);
    int hidden = rated_list - (sheet.rows - 1);
    Printer printer = {.format = FORMAT_TEXT};
    put_sheet(&printer, sheet);
    if (hidden > 0)
        put_sentence(&printer, phrase_format("... and %s; `ufmsweep export` gives every job.",
                                             format_count(hidden, "more setting").text)
                                   .text);
    put_sentence(
        &printer,
        phrase_format("Means ± deviations over seeds and folds, summed over targets, in the data's units. %s"
                      "Ranked by %svalidation error%s; `ufmsweep best` gives the advice.",
                      columns.has_error[MEASURE_UFM] ? "ufm_mse is the predicted train_mse. " : "",
                      columns.has_relative ? "relative " : "",
                      all_validate ? "" : " or, without any, by test error, which flatters the first")
            .text);
    return flush_printer(&printer, error);
}
