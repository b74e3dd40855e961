#include "report/best/wording.h"

#include <math.h>

static const char *const APPROACH_WORDS[APPROACH_COUNT] = {
    "raw targets", "whitened targets", "normalized targets", "one network for all targets",
    "one network for each target"};

const char *measure_words(Measure measure) {
    static const char *const words[] = {"training error", "test error", "validation error", "UFM's error"};
    return words[measure];
}

const char *approach_name(Approach approach) {
    static const char *const names[] = {"raw", "whitened", "normalized", "multi-task", "single-task"};
    return names[approach];
}

const char *rated_status(const RatedSetting *rated) {
    static const char *const names[] = {"done", "unfinished", "pruned", NULL, "pending"};
    return rated->completeness == SETTING_BROKEN ? state_name(rated->worst) : names[rated->completeness];
}

const char *duel_result_name(const Duel *duel) {
    static const char *const names[] = {"not compared", "too few repeats to tell", "no clear difference",
                                        "lower", "higher"};
    return names[duel->result];
}

KeySet ranking_keys(const Ranking *ranking) {
    KeySet keys = 0;
    for (int i = 1; i < ranking->field.count; i++)
        keys |= settings_differences(&ranking->field.items[0]->values, &ranking->field.items[i]->values);
    return keys & SETTING_KEYS;
}

Phrase phrase_average(Average average) {
    if (isnan(average.mean))
        return phrase_number(NAN);
    return isnan(average.deviation) ? phrase_format("%.4g", average.mean)
                                    : phrase_format("%.4g ± %.2g", average.mean, average.deviation);
}

Phrase phrase_r2(double r2) {
    if (isnan(r2))
        return phrase_number(r2);
    return r2 > 0.99995 && r2 < 1 ? phrase_format("%.6f", r2) : phrase_format(r2 > -10 ? "%.4f" : "%.3g", r2);
}

bool ranking_is_relative(const Ranking *ranking) {
    const RatedSetting *first = ranking->rated_list;
    return first->targets > 1 && first->setting->values.of[KEY_SCORE] == SCORE_RELATIVE;
}

Average ranked_figure(const Ranking *ranking, const RatedSetting *rated) {
    return (ranking_is_relative(ranking) ? rated->scores : rated->errors)[ranking->basis];
}

Phrase ranked_figure_words(const Ranking *ranking) {
    return phrase_format("%s%s", ranking_is_relative(ranking) ? "relative " : "",
                         measure_words(ranking->basis));
}

Phrase phrase_ranking(const Answer *answer) {
    if (ranking_count(&answer->ranking, SETTING_UNSTARTED) == answer->ranking.count)
        return phrase_format("%s, none with a result.", format_count(answer->ranking.count, "setting").text);
    if (ranking_is_relative(&answer->ranking))
        return phrase_format(
            "%s by %s: each target's MSE over its variance, averaged. The MSEs are in the data's "
            "units, summed over targets; ± is the deviation over repeats.",
            format_count(answer->ranking.field.count, "setting").text,
            ranked_figure_words(&answer->ranking).text);
    return phrase_format(
        "%s by %s: the MSE in the data's units, summed over targets, ± its deviation over repeats.",
        format_count(answer->ranking.field.count, "setting").text, measure_words(answer->ranking.basis));
}

Phrase phrase_winner(const Study *study, const Answer *answer) {
    const RatedSetting *winner = answer->ranking.winner;
    if (!winner && ranking_unfinished(&answer->ranking) > 0)
        return phrase_format("There is no winner yet.");
    if (!winner)
        return phrase_format(
            "There is no winner: no setting has finished without a job that diverged, failed or was pruned.");
    KeySet keys = (ranking_keys(&answer->ranking) | KEY_BIT(KEY_ARCHITECTURE)) & ~winner->mixed_keys;
    Phrase settings = phrase_settings(study, &winner->setting->values, keys);
    phrase_append(&settings, winner->parts ? "with the other settings chosen for each target" : "");
    return phrase_format("%s: %s.", winner->completeness == SETTING_COMPLETE ? "Best" : "Best so far",
                         settings.text);
}

Phrase phrase_reason(const Answer *answer) {
    const Ranking *ranking = &answer->ranking;
    TestScore total = answer->total;
    Phrase reason = phrase_format(
        "Its %s, %s, is the lowest of %s.", ranked_figure_words(ranking).text,
        phrase_average(ranked_figure(ranking, ranking->winner)).text,
        format_count(ranking_count(ranking, ranking->winner->completeness),
                     ranking->winner->completeness == SETTING_COMPLETE ? "complete setting" : "setting")
            .text);
    if (!answer->predicted)
        return reason;
    if (ranking_is_relative(ranking))
        return phrase_format(
            "%s On the test rows, what `predict` gives has an R² of %.4g, averaged over targets.",
            reason.text, answer_r2(answer, ALL_TARGETS));
    return phrase_format("%s On the test rows, what `predict` gives has an error of %.4g (R² %.4g), against "
                         "%.4g for predicting the mean.",
                         reason.text, total.average, score_r2(total), total.constant);
}

const char *advice_question(Key key) {
    return key == KEY_TASK ? "One network or several?" : "Whiten or normalize?";
}

static const Duel *find_duel(const Advice *advice, Approach a, Approach b) {
    const Duel *duel = advice->duels;
    while (!(duel->first == a && duel->second == b) && !(duel->first == b && duel->second == a))
        duel++;
    return duel;
}

// The approaches to one question that have a complete setting, the best first.
static int list_approaches(const Answer *answer, Key key, Approach *list) {
    const RatedSetting *const *best = answer->advice.best;
    Measure basis = answer->ranking.basis;
    int count = 0;
    for (Approach approach = 0; approach < APPROACH_COUNT; approach++) {
        if (approach_key(approach) != key || !best[approach])
            continue;
        int at = count++;
        for (; at > 0 && best[approach]->scores[basis].mean < best[list[at - 1]]->scores[basis].mean; at--)
            list[at] = list[at - 1];
        list[at] = approach;
    }
    return count;
}

static const char *why_not_compared(const Answer *answer, Key key) {
    if (answer->ranking.winner && answer->ranking.basis == MEASURE_TRAIN)
        return "no rows are held out";
    if (key == KEY_TASK)
        return answer->dataset->n == 1
                   ? "there is one target"
                   : "it takes a complete setting on both sides of `task: [multi, single]`";
    return "it takes complete settings with at least two of `preprocessing: [none, whiten, normalize]`";
}

static void add_word(Phrase *list, const char *word) {
    *list = phrase_format("%s%s%s", list->text, *list->text ? " and " : "", word);
}

static Phrase phrase_choice(const Answer *answer, Key key) {
    Approach list[APPROACH_COUNT];
    int count = list_approaches(answer, key, list);
    if (count < 2)
        return phrase_format("Not compared: %s.", why_not_compared(answer, key));
    Phrase beaten = {""}, level = {""};
    bool too_few = false;
    for (int i = 1; i < count; i++) {
        DuelResult result = find_duel(&answer->advice, list[0], list[i])->result;
        add_word(result >= DUEL_FIRST_WINS ? &beaten : &level, APPROACH_WORDS[list[i]]);
        too_few |= result == DUEL_TOO_FEW;
    }
    const char *leader = APPROACH_WORDS[list[0]];
    if (!*level.text)
        return phrase_format("Use %s: the error is clearly lower than with %s.", leader, beaten.text);
    if (*beaten.text)
        return phrase_format("Use %s rather than %s; there is no clear difference from %s.", leader,
                             beaten.text, level.text);
    return phrase_format(
        "%s: the lowest error was with %s, but that may be chance.",
        too_few ? "Too few repeats to tell (`folds: 5` gives enough)" : "No clear difference", leader);
}

Phrase phrase_advice(const Answer *answer, Key key) {
    Phrase choice = phrase_choice(answer, key);
    int task = answer->advice.only_task;
    if (key == KEY_TASK || task < 0 || !advice_compares(&answer->advice, key) ||
        task == answer->ranking.winner->setting->values.of[KEY_TASK])
        return choice;
    return phrase_format("%s This holds for %s networks, and the winner is of the other kind.", choice.text,
                         approach_name(task == TASK_MULTI ? APPROACH_MULTI : APPROACH_SINGLE));
}

Phrase phrase_theory(const Answer *answer, Key key) {
    for (const Duel *duel = answer->advice.duels; duel < answer->advice.duels + DUEL_COUNT; duel++) {
        if (approach_key(duel->first) != key || duel->result == DUEL_NOT_COMPARED)
            continue;
        if (key == KEY_TASK)
            return phrase_format(
                "The UFM, on training error at equal weight decay: one network is never worse.");
        if (duel->second == APPROACH_RAW && !isnan(duel->ufm_small_decay_ratio))
            return phrase_format(
                "The UFM, on training error at an equal, small weight decay: either preprocessing "
                "multiplies it by the %stargets' mean variance, %.3g.",
                answer->advice.best[APPROACH_RAW]->setting->values.of[KEY_TARGET_SCALE] == 1 ? "" : "scaled ",
                duel->ufm_small_decay_ratio);
    }
    return (Phrase){""};
}

Phrase phrase_method(const Answer *answer) {
    const Advice *advice = &answer->advice;
    Phrase method =
        phrase_format("Each side is at its own best setting%s.",
                      advice->only_task < 0             ? ""
                      : advice->only_task == TASK_MULTI ? ", the preprocessings among multi-task networks"
                                                        : ", the preprocessings among single-task networks");
    if (advice->units < 2)
        return method;
    return phrase_format("%s The intervals are paired over %s, and hold together with %.0f%% confidence.",
                         method.text, format_count(advice->units, advice->by_folds ? "fold" : "seed").text,
                         100 * (1 - ADVICE_RISK));
}

static void say(Sentences *sentences, Phrase sentence) {
    sentences->items[sentences->count++] = sentence;
}

static void warn_of_basis(const Ranking *ranking, Sentences *warnings) {
    if (ranking->basis == MEASURE_TEST)
        say(warnings,
            phrase_format(
                "There are no validation rows, so the test rows choose the winner, which flatters its test "
                "error. `folds: 5` or `validation: 0.2` makes the choice honest."));
    if (ranking->basis == MEASURE_TRAIN && ranking->winner)
        say(warnings, phrase_format("No rows are held out, so this says nothing about new data."));
    if (ranking->basis == MEASURE_VALIDATION &&
        ranking_keys(ranking) & (KEY_BIT(KEY_VALIDATION) | KEY_BIT(KEY_FOLDS)))
        say(warnings,
            phrase_format("The settings hold out different rows, so their validation errors are not strictly "
                          "comparable. One that holds out none cannot win, and the advice compares only "
                          "those that hold out the winner's."));
}

Sentences answer_warnings(const Answer *answer) {
    const Ranking *ranking = &answer->ranking;
    Sentences warnings = {.count = 0};
    int unfinished = ranking_unfinished(ranking);
    int broken = ranking_count(ranking, SETTING_BROKEN);
    if (unfinished > 0)
        say(&warnings,
            phrase_format("The sweep is partial, with %d of %s unfinished, so the answer may change.",
                          unfinished, format_count(ranking->field.count, "setting").text));
    if (ranking->winner && ranking->winner->completeness != SETTING_COMPLETE)
        say(&warnings, phrase_format("No setting is complete yet: the best so far has %d of its %d repeats.",
                                     ranking->winner->done, ranking->winner->repeats));
    if (broken > 0)
        say(&warnings, phrase_format("%s cannot win, for a job that diverged or failed.",
                                     format_count(broken, "setting").text));
    warn_of_basis(ranking, &warnings);
    return warnings;
}

// The ratio of their test errors, by the sweep's score.
static double ridge_over_winner(const Answer *answer) {
    double ridge = 0, winner = 0;
    for (const TestScore *score = answer->scores; score < answer->scores + answer->dataset->n; score++) {
        double unit = ranking_is_relative(&answer->ranking) ? score->variance : 1;
        ridge += score->variance > 0 ? score->ridge / unit : 0;
        winner += score->variance > 0 ? (answer->predicted ? score->average : score->networks) / unit : 0;
    }
    return ridge / winner;
}

Sentences answer_score_notes(const Answer *answer) {
    Sentences notes = {.count = 0};
    int repeats = answer->ranking.winner->done;
    if (answer->predictor.validation_mse)
        say(&notes, phrase_format("These are the errors of the ensemble, which `predict` gives."));
    else if (repeats > 1 && answer->predicted)
        say(&notes,
            phrase_format(
                "`predict` averages the predictions of the winner's %d repeats, and R² is that average's. "
                "\"One repeat\" is the mean of their own errors, as in the ranking.",
                repeats));
    else if (repeats > 1)
        say(&notes, phrase_format("This is the mean of the %d repeats' own errors. `predict` averages their "
                                  "predictions, which is never worse.",
                                  repeats));
    if (answer->no_average && repeats > 1)
        say(&notes, phrase_format("That average was not measured: %s.", answer->no_average));
    if (!answer->truth)
        say(&notes, phrase_format("Without the output folder's rows there are no baselines, and R² uses the "
                                  "training rows' variance."));
    if (answer->ridge && !answer->ridge->model && !dataset_has_images(answer->info))
        say(&notes,
            phrase_format("Ridge regression would take too long on this table, so it is no baseline."));
    if (ridge_over_winner(answer) < 1)
        say(&notes, phrase_format("Ridge regression has the lower test error here."));
    return notes;
}
