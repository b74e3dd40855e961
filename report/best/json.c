#include "report/best/json.h"

#include "answer/importance.h"
#include "report/best/extras.h"
#include "report/best/wording.h"
#include "report/json.h"

#include <math.h>
#include <stdlib.h>

static json_t *json_setting(const Study *study, const Settings *settings, Key key) {
    const KeyInfo *info = key_info(key);
    if (info->kind == VALUE_REAL)
        return json_figure(setting_number(settings, key));
    if (info->kind == VALUE_INTEGER)
        return json_count(settings->of[key]);
    return json_text(
        (info->kind == VALUE_CHOICE ? info->choices : study->names[key]).items[setting_int(settings, key)]);
}

// A key that differs between a join's targets is null.
static json_t *json_settings(const Study *study, const RatedSetting *rated) {
    if (!rated)
        return json_null();
    json_t *object = json_object();
    for (Key key = KEY_DATASET + 1; key < KEY_COUNT; key++)
        if (SETTING_KEYS & KEY_BIT(key))
            json_object_set_new(object, key_info(key)->name,
                                rated_mixes(rated, key) ? json_null()
                                                        : json_setting(study, &rated->setting->values, key));
    return object;
}

static json_t *json_jobs(const RatedSetting *rated, int target) {
    Arena arena = {0};
    JobList jobs = {.count = 0};
    Error ignored;
    json_t *ids =
        !rated || rated_jobs(rated, target, &arena, &jobs, &ignored) == STATUS_OK ? json_array() : NULL;
    for (int i = 0; i < jobs.count; i++)
        json_array_append_new(ids, json_text(jobs.items[i]->id));
    arena_free(&arena);
    return ids;
}

static void add_figure(json_t *object, const char *name, double value) {
    json_object_set_new(object, name, json_figure(value));
}

static void add_errors(json_t *object, const RatedSetting *rated, TestScore score) {
    for (Measure measure = 0; measure < MEASURE_UFM; measure++) {
        add_figure(object, measure_name(measure), rated ? rated->errors[measure].mean : NAN);
        add_figure(object, phrase_format("%s_std", measure_name(measure)).text,
                   rated ? rated->errors[measure].deviation : NAN);
    }
    add_figure(object, "ensemble_test_mse", score.average);
    add_figure(object, "r2", score_r2(score));
    add_figure(object, "ridge_test_mse", score.ridge);
    add_figure(object, "constant_test_mse", score.constant);
}

static json_t *json_targets(const Study *study, const Answer *answer) {
    const RatedSetting *winner = answer->ranking.winner;
    json_t *list = json_array();
    for (int target = 0; winner && target < winner->targets; target++) {
        RatedSetting part = setting_rate(study, rated_part(winner, target), target);
        json_t *object =
            json_pack("{so so so}", "name", json_text(answer->dataset->target_names.items[target]),
                      "settings", json_settings(study, &part), "jobs", json_jobs(winner, target));
        add_errors(object, &part, answer->scores[target]);
        add_figure(object, "validation_r2", answer_validation_r2(answer, target));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *json_side(const Study *study, const Answer *answer, Approach approach) {
    const RatedSetting *best = answer->advice.best[approach];
    return json_pack("{ss so so}", "value",
                     key_info(approach_key(approach))->choices.items[approach_value(approach)], "mse",
                     json_figure(best ? best->errors[answer->ranking.basis].mean : NAN), "settings",
                     json_settings(study, best));
}

static json_t *json_duel(const Study *study, const Answer *answer, const Duel *duel) {
    Key key = approach_key(duel->first);
    Approach better = duel->result == DUEL_FIRST_WINS ? duel->first : duel->second;
    json_t *object = json_pack(
        "{ss so so ss ss? so s[oo] so}", "key", key_info(key)->name, "first",
        json_side(study, answer, duel->first), "second", json_side(study, answer, duel->second), "finding",
        duel_result_name(duel), "use",
        duel->result >= DUEL_FIRST_WINS ? key_info(key)->choices.items[approach_value(better)] : NULL,
        "ratio", json_figure(duel->ratio), "interval", json_figure(duel->interval.least),
        json_figure(duel->interval.most), "advice", json_text(phrase_advice(answer, key).text));
    add_figure(object, "confidence", 1 - ADVICE_RISK);
    add_figure(object, "ufm_ratio", duel->ufm_ratio);
    add_figure(object, "ufm_small_decay_ratio", duel->ufm_small_decay_ratio);
    return object;
}

static json_t *json_members(const Study *study, const Answer *answer) {
    json_t *list = json_array();
    for (const AnswerMember *member = answer->members; member < answer->members + answer->member_count;
         member++) {
        json_t *jobs = json_array(), *weights = json_array();
        for (int i = 0; member->setting && i < member->setting->job_count; i++)
            if (predictor_has_job(&answer->predictor, member->setting->jobs[i]->id))
                json_array_append_new(jobs, json_text(member->setting->jobs[i]->id));
        for (int target = 0; target < answer->dataset->n; target++)
            json_array_append_new(weights, json_figure(member->target_weights[target]));
        RatedSetting alone = {.setting = member->setting};
        json_array_append_new(
            list, json_pack("{ss so so so so}", "kind", member->setting ? "network" : "ridge", "weight",
                            json_figure(member->weight), "target_weights", weights, "settings",
                            json_settings(study, member->setting ? &alone : NULL), "jobs", jobs));
    }
    return list;
}

static json_t *json_importance(const Predictor *predictor) {
    if (!predictor->extras.importance)
        return json_null();
    TextList names = predictor->schema.input_names;
    int *order = malloc(sizeof(int) * names.count);
    json_t *object = order ? json_object() : NULL;
    int count = order ? list_important_inputs(predictor, names.count, order) : 0;
    for (int i = 0; i < count; i++)
        add_figure(object, names.items[order[i]], predictor->extras.importance[order[i]]);
    free(order);
    return object;
}

static json_t *json_answer(const Study *study, const Answer *answer) {
    const RatedSetting *winner = answer->ranking.winner;
    json_t *comparisons = json_array(), *warnings = json_array();
    for (int i = 0; i < DUEL_COUNT; i++)
        if (answer->advice.duels[i].result != DUEL_NOT_COMPARED)
            json_array_append_new(comparisons, json_duel(study, answer, &answer->advice.duels[i]));
    Sentences sentences = answer_warnings(answer);
    for (int i = 0; i < sentences.count; i++)
        json_array_append_new(warnings, json_text(sentences.items[i].text));
    for (int i = 0; i < answer->dataset->remarks.count; i++)
        json_array_append_new(warnings, json_text(answer->dataset->remarks.items[i]));
    json_t *object = json_pack(
        "{so so so ss sb si}", "dataset", json_text(answer->name), "settings", json_settings(study, winner),
        "jobs", json_jobs(winner, ALL_TARGETS), "ranked_by", measure_name(answer->ranking.basis), "partial",
        ranking_unfinished(&answer->ranking) > 0, "repeats", winner ? winner->done : 0);
    add_errors(object, winner, answer->total);
    add_figure(object, "mean_r2", answer_r2(answer, ALL_TARGETS));
    add_figure(object, "validation_r2", answer_validation_r2(answer, ALL_TARGETS));
    json_object_set_new(object, "members", json_members(study, answer));
    json_object_set_new(object, "importance", json_importance(&answer->predictor));
    add_figure(object, "coverage", answer_coverage(answer, USUAL_LEVEL));
    json_object_set_new(object, "comparisons", comparisons);
    json_object_set_new(object, "targets", json_targets(study, answer));
    json_object_set_new(object, "warnings", warnings);
    return object;
}

Status answers_print_json(const Answers *answers, Error *error) {
    json_t *list = json_array();
    for (int i = 0; i < answers->count; i++) {
        if (json_array_append_new(list, json_answer(&answers->study, &answers->items[i])) != 0) {
            json_decref(list);
            return NO_MEMORY(error);
        }
    }
    return json_print(list, error);
}
