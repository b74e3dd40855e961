#include "report/best/sheets.h"

#include "common/base/macros.h"
#include "common/network/limits.h"
#include "report/best/wording.h"

#include <math.h>

static const Measure BOARD_ORDER[] = {MEASURE_TRAIN, MEASURE_UFM, MEASURE_VALIDATION, MEASURE_TEST};

void board_widen(BoardColumns *columns, const Ranking *ranking) {
    columns->keys |= ranking_keys(ranking);
    columns->has_relative |= ranking_is_relative(ranking);
    for (int i = 0; i < ranking->count; i++)
        for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
            columns->has_error[measure] |= !isnan(ranking->rated_list[i].errors[measure].mean);
}

Sheet board_start(const BoardColumns *columns) {
    Sheet sheet = {0};
    sheet_add(&sheet, "rank");
    sheet_add_key_names(&sheet, columns->keys);
    sheet_add(&sheet, "repeats");
    if (columns->has_relative)
        sheet_add(&sheet, "relative");
    for (int i = 0; i < COUNT_OF(BOARD_ORDER); i++)
        if (columns->has_error[BOARD_ORDER[i]])
            sheet_add(&sheet, measure_name(BOARD_ORDER[i]));
    sheet_end_row(&sheet);
    return sheet;
}

static Phrase phrase_repeats(const RatedSetting *rated) {
    if (rated->completeness == SETTING_PRUNED)
        return phrase_format("pruned at epoch %.0f", rated->pruned_at);
    Phrase text = phrase_format("%d of %d", rated->done, rated->repeats);
    phrase_append(&text, rated->completeness == SETTING_BROKEN ? rated_status(rated) : "");
    return text;
}

void board_add(Sheet *sheet, const BoardColumns *columns, const Study *study, const Ranking *ranking,
               int most_rows) {
    for (int row = 0; row < MIN(ranking->count, most_rows); row++) {
        const RatedSetting *rated = &ranking->rated_list[row];
        sheet_add(sheet, phrase_format("%d", row + 1).text);
        for (Key key = 0; key < KEY_COUNT; key++)
            if (columns->keys & KEY_BIT(key))
                sheet_add(sheet, rated->mixed_keys & KEY_BIT(key)
                                     ? "by target"
                                     : phrase_value(study, &rated->setting->values, key).text);
        sheet_add(sheet, phrase_repeats(rated).text);
        if (columns->has_relative)
            sheet_add(sheet, phrase_average(rated->scores[ranking->basis]).text);
        for (int i = 0; i < COUNT_OF(BOARD_ORDER); i++) {
            Average error = rated->errors[BOARD_ORDER[i]];
            if (BOARD_ORDER[i] == MEASURE_UFM) // a prediction, which no seed changes
                error.deviation = NAN;
            if (columns->has_error[BOARD_ORDER[i]])
                sheet_add(sheet, phrase_average(error).text);
        }
        sheet_end_row(sheet);
    }
}

Sheet sheet_of_parts(const Study *study, const Answer *answer) {
    Sheet sheet = {0};
    const RatedSetting *winner = answer->ranking.winner;
    if (!winner || !winner->parts)
        return sheet;
    sheet_add(&sheet, "target");
    sheet_add_key_names(&sheet, winner->mixed_keys);
    sheet_end_heading(&sheet, (const char *[]){measure_name(answer->ranking.basis), NULL});
    for (int target = 0; target < winner->targets; target++) {
        RatedSetting part = setting_rate(study, winner->parts[target], target);
        sheet_add(&sheet, answer->dataset->target_names.items[target]);
        sheet_add_settings(&sheet, study, &part.setting->values, winner->mixed_keys);
        sheet_add(&sheet, phrase_average(part.errors[answer->ranking.basis]).text);
        sheet_end_row(&sheet);
    }
    return sheet;
}

Sheet sheet_of_members(const Study *study, const Answer *answer) {
    Sheet sheet = {0};
    if (!answer->predictor.validation_mse)
        return sheet;
    sheet_end_heading(&sheet, (const char *[]){"weight", "setting", NULL});
    KeySet keys = ranking_keys(&answer->ranking) | KEY_BIT(KEY_ARCHITECTURE);
    for (const AnswerMember *member = answer->members; member < answer->members + answer->member_count;
         member++) {
        sheet_add(&sheet, phrase_format("%.2f", member->weight).text);
        sheet_add(&sheet, member->setting ? phrase_settings(study, &member->setting->values, keys).text
                                          : "ridge regression");
        sheet_end_row(&sheet);
    }
    return sheet;
}

void order_targets(const Answer *answer, double (*r2)(const Answer *, int), int most_targets, int *order) {
    for (int target = 0; target < answer->dataset->n; target++) {
        int at = target;
        for (; answer->dataset->n > most_targets && at > 0 &&
               r2(answer, target) < fmin(r2(answer, order[at - 1]), 2);
             at--)
            order[at] = order[at - 1];
        order[at] = target;
    }
}

// Or the heading, for no name.
static void add_score(Sheet *sheet, const Answer *answer, const char *name, TestScore score, double r2) {
    bool averaged = answer->ranking.winner->done > 1 && answer->predicted;
    const struct {
        const char *heading;
        bool shown;
        Phrase figure;
    } columns[] = {
        {"test MSE", true,
         phrase_average((Average){answer->predicted ? score.average : score.networks, NAN})},
        {"R²", true, phrase_r2(r2)},
        {"one repeat", averaged && !answer->predictor.validation_mse,
         phrase_average((Average){score.networks, NAN})},
        {"ridge regression", answer->ridge && answer->ridge->model,
         phrase_average((Average){score.ridge, NAN})},
        {"predicting the mean", answer->truth != NULL, phrase_average((Average){score.constant, NAN})}};
    sheet_add(sheet, name ? name : "target");
    for (int i = 0; i < COUNT_OF(columns); i++)
        if (columns[i].shown)
            sheet_add(sheet, name ? columns[i].figure.text : columns[i].heading);
    sheet_end_row(sheet);
}

Sheet sheet_of_scores(const Answer *answer, int most_targets) {
    Sheet sheet = {0};
    int n = answer->dataset->n, order[MAX_TARGETS] = {0};
    if (isnan(answer->total.networks))
        return sheet;
    add_score(&sheet, answer, NULL, answer->total, NAN);
    order_targets(answer, answer_r2, most_targets, order);
    for (const int *target = order; target < order + MIN(n, most_targets); target++)
        add_score(&sheet, answer, answer->dataset->target_names.items[*target], answer->scores[*target],
                  answer_r2(answer, *target));
    if (n > 1)
        add_score(&sheet, answer, phrase_format("all %d", n).text, answer->total,
                  ranking_is_relative(&answer->ranking) ? answer_r2(answer, ALL_TARGETS)
                                                        : score_r2(answer->total));
    return sheet;
}

static void add_duel(Sheet *sheet, const Answer *answer, const Duel *duel, bool with_ufm) {
    const RatedSetting *const *best = answer->advice.best;
    sheet_add(sheet, phrase_format("%s / %s", approach_name(duel->first), approach_name(duel->second)).text);
    sheet_add(sheet, phrase_format("%.4g / %.4g", ranked_figure(&answer->ranking, best[duel->first]).mean,
                                   ranked_figure(&answer->ranking, best[duel->second]).mean)
                         .text);
    sheet_add(sheet, phrase_number(duel->ratio).text);
    sheet_add(sheet, isnan(duel->interval.least)
                         ? phrase_number(NAN).text
                         : phrase_format("%.3g to %.3g", duel->interval.least, duel->interval.most).text);
    sheet_add_toned(sheet, duel->result >= DUEL_FIRST_WINS ? TONE_GOOD : TONE_FAINT, duel_result_name(duel));
    if (with_ufm)
        sheet_add(sheet, phrase_number(duel->ufm_ratio).text);
    sheet_end_row(sheet);
}

Sheet sheet_of_duels(const Answer *answer) {
    Sheet sheet = {0};
    const Duel *duels = answer->advice.duels;
    bool with_ufm = false;
    for (int i = 0; i < DUEL_COUNT; i++)
        with_ufm |= !isnan(duels[i].ufm_ratio);
    for (int i = 0; i < DUEL_COUNT; i++) {
        if (duels[i].result == DUEL_NOT_COMPARED)
            continue;
        if (sheet.rows == 0)
            sheet_end_heading(&sheet, (const char *[]){"best with best",
                                                       ranking_is_relative(&answer->ranking)
                                                           ? "relative"
                                                           : measure_name(answer->ranking.basis),
                                                       "ratio", "interval", "finding",
                                                       with_ufm ? "UFM's ratio of train_mse" : NULL, NULL});
        add_duel(&sheet, answer, &duels[i], with_ufm);
    }
    return sheet;
}
