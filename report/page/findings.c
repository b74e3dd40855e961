#include "report/page/findings.h"

#include "report/page/html.h"
#include "report/sheet.h"

#include <math.h>
#include <string.h>

enum { MAX_CELLS_ON_PAGE = 1000, MAX_CELLS_UNFOLDED = 60, MAX_CELLS_IN_TERMINAL = 60 };

Status findings_gather(const Study *study, SettingList setting_list, Hypothesis hypothesis, Arena *arena,
                       Findings *findings, Error *error) {
    *findings = (Findings){study, hypothesis, ARENA_NEW(arena, Comparison, setting_list.count), 0};
    if (!findings->cells)
        return NO_MEMORY(error);
    for (int i = 0; i < setting_list.count; i++)
        findings->count += cell_judge(study, setting_list, hypothesis, &setting_list.items[i],
                                      &findings->cells[findings->count]);
    return STATUS_OK;
}

static const char *why_none(Hypothesis hypothesis) {
    return hypothesis == HYPOTHESIS_MULTI_TASK
               ? "Not tested: no setting has both task multi and task single, on several targets."
               : "Not tested: no setting has both preprocessing none and whiten or normalize.";
}

static const char *what_is_compared(Hypothesis hypothesis) {
    return hypothesis == HYPOTHESIS_MULTI_TASK ? "multi-task over summed single-task"
                                               : "preprocessed over raw";
}

typedef enum { CLAIM_PAPER, CLAIM_UFM, CLAIM_LINEAR } Claim;

static const char *const CLAIMANTS[] = {"The paper", "The UFM", "The linear network"};

static Verdict verdict_on(const Comparison *cell, Claim claim) {
    if (claim == CLAIM_PAPER)
        return cell->on_paper;
    return claim == CLAIM_UFM ? cell->ufm.verdict : cell->linear.verdict;
}

// Results of older releases have no `linear_mse`, and neither have jobs to which it does not apply.
static Claim last_claim(const Findings *findings) {
    for (int i = 0; i < findings->count; i++)
        if (findings->cells[i].linear.order != ORDER_UNKNOWN)
            return CLAIM_LINEAR;
    return CLAIM_UFM;
}

static Phrase tally(const Findings *findings, Claim claim) {
    int counts[VERDICT_COUNT] = {0};
    for (int i = 0; i < findings->count; i++)
        counts[verdict_on(&findings->cells[i], claim)]++;
    Phrase text = phrase_format("%s: agrees in %d, disagrees in %d, cannot be told in %d of %s",
                                CLAIMANTS[claim], counts[VERDICT_AGREES], counts[VERDICT_DISAGREES],
                                counts[VERDICT_UNTOLD], format_count(findings->count, "cell").text);
    if (counts[VERDICT_NOTHING_LEARNT] == 0)
        return text;
    return phrase_format("%s; in %d, nothing was learnt", text.text, counts[VERDICT_NOTHING_LEARNT]);
}

Phrase findings_closeness(const Study *study, SettingList setting_list) {
    Closeness ufm = model_closeness(study, setting_list, MEASURE_UFM);
    Closeness linear = model_closeness(study, setting_list, MEASURE_LINEAR);
    if (linear.count == 0)
        return (Phrase){""};
    return phrase_format("The training error is within a factor of two of the linear network's in %d of %s, "
                         "and of the UFM's in %d of %d.",
                         linear.close, format_count(linear.count, "converged setting").text, ufm.close,
                         ufm.count);
}

static Phrase seed_tally(const Findings *findings) {
    int counts[STATE_COUNT] = {0};
    for (const Comparison *cell = findings->cells; cell < findings->cells + findings->count; cell++)
        for (State state = 0; state < STATE_COUNT; state++)
            counts[state] += cell->seed_counts[state];
    return phrase_format("Their seeds: %s", phrase_states(counts).text);
}

void findings_put_summary(const Findings *findings, Buffer *page) {
    if (findings->count == 0)
        return;
    buffer_print(page, "<div class=\"card\">\n");
    html_element(page, "b", hypothesis_statement(findings->hypothesis));
    for (Claim claim = 0; claim <= last_claim(findings); claim++)
        html_element(page, "p", tally(findings, claim).text);
    html_element(page, "p", seed_tally(findings).text);
    buffer_print(page, "</div>\n");
}

// The keys that tell the cells apart.
static KeySet cell_keys(const Findings *findings) {
    KeySet keys = 0;
    for (int i = 1; i < findings->count; i++)
        keys |=
            settings_differences(&findings->cells[0].setting->values, &findings->cells[i].setting->values);
    keys &= SETTING_KEYS & findings->study->axes;
    return findings->hypothesis == HYPOTHESIS_PREPROCESSING ? keys | KEY_BIT(KEY_PREPROCESSING) : keys;
}

static Phrase ratio_range(Spread ratio) {
    if (ratio.count == 0 || strcmp(phrase_number(ratio.least).text, phrase_number(ratio.most).text) == 0)
        return phrase_number(spread_mean(ratio));
    return phrase_format("%.3g–%.3g", ratio.least, ratio.most);
}

static void add_verdicts(Sheet *sheet, const Comparison *cell, Claim last) {
    static const Tone tones[] = {TONE_GOOD, TONE_BAD, TONE_FAINT, TONE_FAINT};
    for (Claim claim = 0; claim <= last; claim++)
        sheet_add_toned(sheet, tones[verdict_on(cell, claim)], verdict_name(verdict_on(cell, claim)));
}

static void add_forecast(Sheet *sheet, Forecast forecast, bool in_full) {
    Phrase text = phrase_format("%s (%.3g)", order_name(forecast.order), forecast.ratio);
    bool with_ratio = in_full && forecast.order != ORDER_EQUAL && isfinite(forecast.ratio);
    sheet_add(sheet, with_ratio ? text.text : order_name(forecast.order));
}

static void add_measurement(Sheet *sheet, const Measurement *measured) {
    Phrase text = phrase_format("%s (%s)", measured->finding, ratio_range(measured->ratio).text);
    sheet_add(sheet, measured->ratio.count ? text.text : measured->finding);
}

// "2/3", and what became of seeds that have no result.
static Phrase converged_seeds(const Comparison *cell) {
    int seeds = 0, unfinished[STATE_COUNT] = {0};
    for (State state = 0; state < STATE_COUNT; state++) {
        seeds += cell->seed_counts[state];
        unfinished[state] = state_is_done(state) ? 0 : cell->seed_counts[state];
    }
    Phrase text = phrase_format("%d/%d", cell->seed_counts[STATE_CONVERGED], seeds);
    phrase_append(&text, phrase_states(unfinished).text);
    return text;
}

static void add_claim_headings(Sheet *sheet, Claim last, bool in_full) {
    sheet_add(sheet, in_full ? "paper claims" : "paper");
    sheet_add(sheet, in_full ? "UFM predicts" : "UFM");
    if (last == CLAIM_LINEAR)
        sheet_add(sheet, in_full ? "linear predicts" : "linear");
    sheet_add_all(sheet, (const char *[]){"measured", "on paper", "on UFM", NULL});
    if (last == CLAIM_LINEAR)
        sheet_add(sheet, "on linear");
    sheet_add(sheet, in_full ? "converged seeds" : "converged");
    if (in_full)
        sheet_add(sheet, "on test rows");
    sheet_end_row(sheet);
}

static Sheet cell_sheet(const Findings *findings, bool in_full) {
    Sheet sheet = {0};
    KeySet keys = cell_keys(findings);
    bool with_variance = findings->hypothesis == HYPOTHESIS_PREPROCESSING;
    sheet_add_key_names(&sheet, keys);
    if (with_variance)
        sheet_add(&sheet, in_full ? "mean variance" : "variance");
    Claim last = last_claim(findings);
    add_claim_headings(&sheet, last, in_full);
    for (const Comparison *cell = findings->cells; cell < findings->cells + findings->count; cell++) {
        sheet_add_settings(&sheet, findings->study, &cell->setting->values, keys);
        if (with_variance)
            sheet_add(&sheet, phrase_number(cell->mean_variance).text);
        sheet_add(&sheet, order_name(cell->claimed));
        add_forecast(&sheet, cell->ufm, in_full);
        if (last == CLAIM_LINEAR)
            add_forecast(&sheet, cell->linear, in_full);
        add_measurement(&sheet, &cell->measured[SPLIT_TRAIN]);
        add_verdicts(&sheet, cell, last);
        sheet_add(&sheet, converged_seeds(cell).text);
        if (in_full)
            add_measurement(&sheet, &cell->measured[SPLIT_TEST]);
        sheet_end_row(&sheet);
    }
    return sheet;
}

static bool tells_anything(const Findings *findings) {
    for (const Comparison *cell = findings->cells; cell < findings->cells + findings->count; cell++)
        if (cell->on_paper != VERDICT_UNTOLD || cell->ufm.verdict != VERDICT_UNTOLD)
            return true;
    return false;
}

void findings_put_table(const Findings *findings, Buffer *page) {
    if (findings->count == 0)
        return;
    Phrase summary =
        phrase_format("Verdicts of %s: the training error, %s", format_count(findings->count, "cell").text,
                      what_is_compared(findings->hypothesis));
    Sheet sheet = cell_sheet(findings, true);
    html_fold(page, summary.text, findings->count <= MAX_CELLS_UNFOLDED && tells_anything(findings));
    sheet_to_html(&sheet, MAX_CELLS_ON_PAGE, page);
    buffer_print(page, "</details>\n");
}

void findings_put_text(const Findings *findings, Buffer *text) {
    buffer_print(text, "\n%s\n", hypothesis_statement(findings->hypothesis));
    if (findings->count == 0) {
        buffer_print(text, "  %s\n", why_none(findings->hypothesis));
        return;
    }
    if (findings->count <= MAX_CELLS_IN_TERMINAL) {
        Sheet sheet = cell_sheet(findings, false);
        buffer_print(text, "The training error, %s, with the range over seeds:\n",
                     what_is_compared(findings->hypothesis));
        sheet_to_text(&sheet, text);
    } else {
        buffer_print(text, "Too many cells to list here; verdicts.csv has them all.\n%s.\n",
                     seed_tally(findings).text);
    }
    for (Claim claim = 0; claim <= last_claim(findings); claim++)
        buffer_print(text, "%s.\n", tally(findings, claim).text);
}

static void add_exact(Sheet *sheet, double value) {
    sheet_add(sheet, isfinite(value) ? format_exact(value).text : "");
}

// Scripts count on the places of the first release's columns, so later keys and states come last.
#define FIRST_KEYS (SETTING_KEYS & (KEY_BIT(LAST_KEY_OF_EVERY_FILE + 1) - 1))
#define LATER_KEYS (SETTING_KEYS & ~FIRST_KEYS)

static void add_exact_settings(Sheet *sheet, const Study *study, const Settings *settings, KeySet keys) {
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (keys & KEY_BIT(key) && key_info(key)->kind == VALUE_REAL)
            add_exact(sheet, setting_number(settings, key));
        else
            sheet_add_settings(sheet, study, settings, KEY_BIT(key) & keys);
    }
}

static void add_exact_forecast(Sheet *sheet, Forecast forecast) {
    sheet_add(sheet, forecast.order ? order_name(forecast.order) : "");
    add_exact(sheet, forecast.ratio);
}

static void add_csv_row(Sheet *sheet, const Findings *findings, const Comparison *cell) {
    add_exact(sheet, findings->hypothesis + 1);
    add_exact_settings(sheet, findings->study, &cell->setting->values, FIRST_KEYS);
    add_exact(sheet, cell->mean_variance);
    sheet_add(sheet, cell->claimed ? order_name(cell->claimed) : "");
    add_exact_forecast(sheet, cell->ufm);
    add_verdicts(sheet, cell, CLAIM_UFM);
    for (const Measurement *measured = cell->measured; measured < cell->measured + DATA_SPLITS; measured++) {
        sheet_add(sheet, measured->finding);
        add_exact(sheet, measured->ratio.count ? measured->ratio.least : NAN);
        add_exact(sheet, measured->ratio.count ? measured->ratio.most : NAN);
    }
    for (State state = 0; state < STATE_COUNT; state++)
        if (state != STATE_PRUNED)
            add_exact(sheet, cell->seed_counts[state]);
    add_exact(sheet, cell->seed_counts[STATE_PRUNED]);
    add_exact_settings(sheet, findings->study, &cell->setting->values, LATER_KEYS);
    add_exact_forecast(sheet, cell->linear);
    sheet_add(sheet, verdict_name(cell->linear.verdict));
    sheet_end_row(sheet);
}

void findings_put_csv(const Findings findings[HYPOTHESIS_COUNT], Buffer *csv) {
    Sheet sheet = {0};
    sheet_add(&sheet, "hypothesis");
    sheet_add_key_names(&sheet, FIRST_KEYS);
    sheet_add_all(&sheet,
                  (const char *[]){"mean_variance", "paper_claims", "ufm_predicts", "ufm_ratio", "on_paper",
                                   "on_ufm", "measured", "least_ratio", "most_ratio", "test_measured",
                                   "test_least_ratio", "test_most_ratio", "converged", "not_converged",
                                   "missing", "failed", "diverged", "pruned", NULL});
    sheet_add_key_names(&sheet, LATER_KEYS);
    sheet_end_heading(&sheet, (const char *[]){"linear_predicts", "linear_ratio", "on_linear", NULL});
    for (Hypothesis hypothesis = 0; hypothesis < HYPOTHESIS_COUNT; hypothesis++)
        for (int i = 0; i < findings[hypothesis].count; i++)
            add_csv_row(&sheet, &findings[hypothesis], &findings[hypothesis].cells[i]);
    sheet_to_csv(&sheet, csv);
}
