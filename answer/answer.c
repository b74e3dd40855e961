#include "answer/answer.h"

#include "answer/ridge.h"
#include "common/folder/folder.h"
#include "common/results/derive.h"
#include "common/results/fuller.h"

#include <math.h>
#include <string.h>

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

static Status rank_source(Answers *answers, Error *error) {
    const Manifest *manifest = answers->source.manifest;
    TRY(results_derive(manifest, &answers->source.journal->ledger, &answers->results, error));
    TRY(answers_rank(answers->source.journal->folder, answers, error));
    for (Answer *answer = answers->items; answer < answers->items + answers->count; answer++)
        for (int i = 0; i < manifest->dataset_count; i++)
            if (strcmp(manifest->datasets[i].name, answer->name) == 0)
                answer->info = &manifest->datasets[i];
    return STATUS_OK;
}

Status answers_of_source(JobSource source, Answers *answers, Error *error) {
    *answers = (Answers){.source = source};
    return rank_source(answers, error);
}

Status answers_load(const char *folder_or_file, Answers *answers, Error *error) {
    *answers = (Answers){.count = 0};
    if (!path_is_folder(folder_or_file) || !folder_has_manifest(folder_or_file)) {
        TRY(results_load(folder_or_file, &answers->results, error));
        return answers_rank(folder_or_file, answers, error);
    }
    TRY(read_folder_open(folder_or_file, &answers->folder, error));
    answers->source = answers->folder.source;
    TRY(fuller_warn(answers->source.journal, answers->source.manifest, error));
    return rank_source(answers, error);
}

void answers_free(Answers *answers) {
    arena_free(&answers->study.arena);
    results_free(&answers->results);
    read_folder_close(&answers->folder);
}

Status answers_choose(Answers *answers, const char *name, Answer **answer, Error *error) {
    TextList names = answers->study.names[KEY_DATASET];
    if (!name && names.count > 1)
        return BAD_INPUT(error, "the sweep has several datasets, so --dataset must name one; %s",
                         suggest(names, "").text);
    int position = name ? text_find(names, name) : 0;
    if (position < 0)
        return BAD_INPUT(error, "--dataset: '%s' is not a choice; %s", name, suggest(names, name).text);
    *answer = &answers->items[position];
    return STATUS_OK;
}

// A target that no test row has is left out.
void answer_add_up(Answer *answer) {
    const RatedSetting *winner = answer->ranking.winner;
    TestScore total = {.networks = winner ? winner->errors[MEASURE_TEST].mean : NAN};
    for (const TestScore *score = answer->scores; score < answer->scores + answer->dataset->n; score++) {
        if (isnan(score->variance))
            continue;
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
            (TestScore){NAN, NAN, NAN, NAN, study_target_variance(answer->dataset, target)};
        if (winner)
            answer->scores[target].networks =
                setting_rate(study, rated_part(winner, target), target).errors[MEASURE_TEST].mean;
    }
    answer_add_up(answer);
    return advice_make(study, &answer->ranking, &study->arena, &answer->advice, error);
}

double score_r2(TestScore score) {
    return score.variance > 0 ? 1 - (isnan(score.average) ? score.networks : score.average) / score.variance
                              : NAN;
}

static double mean_over_targets(const Answer *answer, double (*of_target)(const Answer *, int)) {
    Spread spread = {0};
    for (int target = 0; target < answer->dataset->n; target++)
        spread_add(&spread, of_target(answer, target));
    return spread_mean(spread);
}

double answer_r2(const Answer *answer, int target) {
    return target == ALL_TARGETS ? mean_over_targets(answer, answer_r2) : score_r2(answer->scores[target]);
}

double answer_validation_r2(const Answer *answer, int target) {
    if (target == ALL_TARGETS)
        return mean_over_targets(answer, answer_validation_r2);
    const double *errors = answer->predictor.validation_mse;
    double variance = study_target_variance(answer->dataset, target);
    return errors && variance > 0 ? 1 - errors[target] / variance : NAN;
}
