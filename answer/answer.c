#include "answer/answer.h"

#include "answer/ridge.h"
#include "common/results/derive.h"

#include <math.h>

// The settings are in the order of their settings, of which the dataset is the first.
static Status rank_datasets(Answers *answers, Error *error) {
    Study *study = &answers->study;
    SettingList setting_list = answers->setting_list;
    const Setting **pointers = ARENA_NEW(&study->arena, const Setting *, setting_list.count);
    answers->count = study->names[KEY_DATASET].count;
    answers->items = ARENA_NEW(&study->arena, Answer, answers->count);
    if (!pointers || !answers->items)
        return NO_MEMORY(error);
    for (int dataset = 0, at = 0; dataset < answers->count; dataset++) {
        Field field = {pointers + at, 0};
        for (; at < setting_list.count && setting_list.items[at].values.of[KEY_DATASET] == dataset; at++)
            field.items[field.count++] = &setting_list.items[at];
        Answer *answer = &answers->items[dataset];
        *answer = (Answer){study->names[KEY_DATASET].items[dataset], .dataset = &study->datasets[dataset]};
        TRY(ranking_make(study, field, field_basis(field), &study->arena, &answer->ranking, error));
    }
    return STATUS_OK;
}

Status answers_rank(const char *source, Answers *answers, Error *error) {
    Status status = study_read(&answers->results, &answers->study, error);
    if (status == STATUS_BAD_INPUT)
        error_add_context(error, "%s is damaged, or not a results file of ufmsweep", source);
    TRY(status);
    TRY(setting_list_make(&answers->study, &answers->study.arena, &answers->setting_list, error));
    return rank_datasets(answers, error);
}

Status answers_load(const char *folder_or_file, Answers *answers, Error *error) {
    *answers = (Answers){.count = 0};
    TRY(results_load(folder_or_file, &answers->results, error));
    return answers_rank(folder_or_file, answers, error);
}

void answers_free(Answers *answers) {
    arena_free(&answers->study.arena);
    results_free(&answers->results);
}

static void add_up(Answer *answer) {
    const RatedSetting *winner = answer->ranking.winner;
    TestScore total = {.networks = winner ? winner->errors[MEASURE_TEST].mean : NAN};
    for (const TestScore *score = answer->scores; score < answer->scores + answer->dataset->n; score++) {
        total.average += score->average;
        total.ridge += score->ridge;
        total.constant += score->constant;
        total.variance += score->variance;
    }
    answer->total = total;
}

Status answer_advise(Answers *answers, Answer *answer, Error *error) {
    Study *study = &answers->study;
    const RatedSetting *winner = answer->ranking.winner;
    int n = answer->dataset->n;
    if (!(answer->scores = ARENA_NEW(&study->arena, TestScore, n)))
        return NO_MEMORY(error);
    for (int target = 0; target < n; target++) {
        answer->scores[target] =
            (TestScore){NAN, NAN, NAN, NAN, answer->dataset->covariance[target * n + target]};
        if (winner)
            answer->scores[target].networks =
                setting_rate(study, rated_part(winner, target), target).errors[MEASURE_TEST].mean;
    }
    add_up(answer);
    return advice_make(study, &answer->ranking, &study->arena, &answer->advice, error);
}

static double column_mean(const Samples *samples, Split split, int target) {
    double sum = 0;
    for (size_t row = 0; row < (size_t)samples->rows[split]; row++)
        sum += samples->targets[split][row * samples->target_count + target];
    return sum / samples->rows[split];
}

static double error_of_constant(const Samples *samples, int target, double constant) {
    double sum = 0;
    for (size_t row = 0; row < (size_t)samples->rows[SPLIT_TEST]; row++)
        sum += pow(samples->targets[SPLIT_TEST][row * samples->target_count + target] - constant, 2);
    return sum / samples->rows[SPLIT_TEST];
}

Status answer_score_baselines(Answers *answers, Answer *answer, const Samples *samples, Error *error) {
    Arena *arena = &answers->study.arena;
    int n = answer->dataset->n;
    double *ridge = ARENA_NEW(arena, double, n);
    answer->truth =
        arena_copy(arena, samples->targets[SPLIT_TEST], sizeof(float) * samples->rows[SPLIT_TEST] * n);
    if (!ridge || !answer->truth)
        return NO_MEMORY(error);
    if (samples->input_count > 0) {
        TRY(ridge_test_errors(samples, ridge, error));
        answer->ridge_rows = ridge_fitted_rows(samples);
    }
    for (int target = 0; target < n; target++) {
        TestScore *score = &answer->scores[target];
        score->ridge = answer->ridge_rows ? ridge[target] : NAN;
        score->constant = error_of_constant(samples, target, column_mean(samples, SPLIT_TRAIN, target));
        score->variance = error_of_constant(samples, target, column_mean(samples, SPLIT_TEST, target));
    }
    add_up(answer);
    return STATUS_OK;
}

void answer_score_average(Answer *answer, const double *predicted) {
    size_t n = answer->dataset->n, rows = answer->dataset->rows[SPLIT_TEST];
    answer->predicted = predicted;
    for (size_t target = 0; target < n; target++) {
        double sum = 0;
        for (size_t i = target; i < rows * n; i += n)
            sum += pow(predicted[i] - answer->truth[i], 2);
        answer->scores[target].average = sum / (double)rows;
    }
    add_up(answer);
}

double score_r2(TestScore score) {
    return score.variance > 0 ? 1 - (isnan(score.average) ? score.networks : score.average) / score.variance
                              : NAN;
}
