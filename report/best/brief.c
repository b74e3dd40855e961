#include "report/best/brief.h"

#include "common/base/command.h"
#include "common/base/macros.h"
#include "common/network/limits.h"
#include "report/best/extras.h"
#include "report/best/sheets.h"
#include "report/best/wording.h"
#include "report/escape.h"

#include <math.h>

// With these, it fits 24 lines.
enum { MOST_TARGETS = 6, MOST_REMARKS = 5, LONGEST_NAME = 50 };

static void put_line(Buffer *out, Phrase line) {
    wrap_for_terminal(out, "", line.text);
}

static Phrase phrase_name(const char *name) {
    return escape_for_terminal(NULL, name) > LONGEST_NAME ? phrase_format("%.*s...", LONGEST_NAME - 3, name)
                                                          : phrase_format("%s", name);
}

Phrase phrase_brief_errors(const Answer *answer, int most_targets) {
    bool is_tested = answer->predicted != NULL;
    int n = answer->dataset->n, rows = answer->dataset->rows[is_tested ? SPLIT_TEST : SPLIT_TRAIN];
    Phrase which = phrase_format(" (the %d worst of %d targets)", most_targets, n);
    return phrase_format(is_tested ? "On %s, which took no part in any choice%s:"
                                   : "On %s held out in turn, which also chose the model%s:",
                         format_count(rows, is_tested ? "test row" : "row").text,
                         n > most_targets ? which.text : "");
}

Sheet sheet_of_brief_errors(const Answer *answer, int most_targets) {
    bool is_tested = answer->predicted != NULL, has_ridge = is_tested && answer->ridge->model;
    double (*r2)(const Answer *, int) = is_tested ? answer_r2 : answer_validation_r2;
    int n = answer->dataset->n, order[MAX_TARGETS] = {0};
    Sheet sheet = {0};
    sheet_end_heading(&sheet,
                      (const char *[]){"target", "error (RMS)", "R²", has_ridge ? "ridge's R²" : NULL, NULL});
    order_targets(answer, r2, most_targets, order);
    for (const int *target = order; target < order + MIN(n, most_targets); target++) {
        TestScore score = answer->scores[*target];
        sheet_add(&sheet, phrase_name(answer->dataset->target_names.items[*target]).text);
        sheet_add(
            &sheet,
            phrase_number(sqrt(is_tested ? score.average : answer->predictor.validation_mse[*target])).text);
        sheet_add(&sheet, phrase_r2(r2(answer, *target)).text);
        if (has_ridge)
            sheet_add(&sheet, phrase_r2(score.variance > 0 ? 1 - score.ridge / score.variance : NAN).text);
        sheet_end_row(&sheet);
    }
    int scored = 0; // a constant target has no R², nor has one that the test rows lack
    for (int target = 0; target < n; target++)
        scored += !isnan(r2(answer, target));
    if (scored > 1)
        sheet_end_heading(&sheet, (const char *[]){phrase_format("mean of %d", scored).text, "",
                                                   phrase_r2(r2(answer, ALL_TARGETS)).text,
                                                   has_ridge ? "" : NULL, NULL});
    return sheet;
}

static void put_errors(const Answer *answer, Buffer *out) {
    put_line(out, phrase_brief_errors(answer, MOST_TARGETS));
    Sheet sheet = sheet_of_brief_errors(answer, MOST_TARGETS);
    sheet_to_text(&sheet, out);
    Phrase inputs = phrase_importance(answer);
    if (*inputs.text)
        put_line(out, inputs);
}

static void put_remarks(TextList remarks, Buffer *out) {
    for (int i = 0; i < MIN(remarks.count, MOST_REMARKS); i++)
        put_line(out, phrase_format("Data: %s.", remarks.items[i]));
    if (remarks.count > MOST_REMARKS)
        put_line(out, phrase_format("Data: and %d more, which `best` lists.", remarks.count - MOST_REMARKS));
}

// An open question is not worth its lines here.
static void put_clear_advice(const Answer *answer, Buffer *out) {
    for (const Key *key = ADVISED_KEYS; key < ADVISED_KEYS + COUNT_OF(ADVISED_KEYS); key++) {
        bool is_clear = false;
        for (const Duel *duel = answer->advice.duels; duel < answer->advice.duels + DUEL_COUNT; duel++)
            is_clear |= approach_key(duel->first) == *key && duel->result >= DUEL_FIRST_WINS;
        if (is_clear)
            put_line(out, phrase_advice(answer, *key));
    }
}

static void put_commands(const char *folder, Buffer *out) {
    Buffer quoted = {0};
    shell_quote(folder, &quoted);
    buffer_print(out, "\nNext: ufmsweep predict ");
    escape_for_terminal(out, buffer_text(&quoted));
    buffer_print(out,
                 " NEW.csv > predictions.csv\n`best` on the same folder has the ranking and the advice, and "
                 "`report` draws a page.\n");
    buffer_free(&quoted);
}

Status answers_print_brief(const Answers *answers, const char *search, Error *error) {
    const Answer *answer = answers->items;
    if (!answer->predictor.validation_mse)
        return FAIL(error,
                    "there is no model, as no setting has finished without a job that diverged or failed");
    Buffer out = {0};
    put_line(&out, phrase_format("The model has %s. %s", format_count(answer->member_count, "member").text,
                                 search));
    put_errors(answer, &out);
    put_remarks(answer->dataset->remarks, &out);
    put_clear_advice(answer, &out);
    put_commands(answers->source.journal->folder, &out);
    bool failed = out.failed;
    fputs(buffer_text(&out), stdout);
    buffer_free(&out);
    return failed ? NO_MEMORY(error) : STATUS_OK;
}
