#include "answer/testing.h"

#include "answer/extras.h"
#include "answer/winner.h"
#include "common/folder/snapshot.h"

#include <math.h>

static const double MOST_MULTIPLY_ADDS = 2e11; // several seconds of a core

// Of the cells that are known, by their rows' weights.
static double mean_cell(const Samples *samples, Split split, int target) {
    double sum = 0, total = 0;
    for (size_t row = 0; row < (size_t)samples->rows[split]; row++) {
        double cell = samples->targets[split][row * samples->target_count + target];
        double weight = samples->weights[split] ? samples->weights[split][row] : 1;
        sum += isnan(cell) ? 0 : weight * cell;
        total += isnan(cell) ? 0 : weight;
    }
    return sum / total;
}

// Against a prediction every `stride` numbers; with a stride of 0, against a constant.
static double test_error(const Answer *answer, const Samples *samples, int target, const double *predicted,
                         size_t stride) {
    double sum = 0, total = 0;
    for (size_t row = 0; row < (size_t)samples->rows[SPLIT_TEST]; row++) {
        double truth = answer->truth[row * samples->target_count + target];
        double weight = samples->weights[SPLIT_TEST] ? samples->weights[SPLIT_TEST][row] : 1;
        sum += isnan(truth) ? 0 : weight * pow(predicted[row * stride] - truth, 2);
        total += isnan(truth) ? 0 : weight;
    }
    return sum / total;
}

static Status predict_test_rows(const Predictor *predictor, const Samples *samples, Arena *arena,
                                double **predicted, Error *error) {
    PredictionRows rows = {.count = samples->rows[SPLIT_TEST], .cells = samples->inputs[SPLIT_TEST]};
    *predicted = ARENA_NEW(arena, double, (size_t)rows.count * samples->target_count);
    return *predicted ? predictor_run(predictor, &rows, *predicted, error) : NO_MEMORY(error);
}

static Status test_constants(Arena *arena, Answer *answer, const Samples *samples, Error *error) {
    size_t n = (size_t)samples->target_count, count = n * samples->rows[SPLIT_TEST];
    const SchemaColumn *targets = answer->info->schema.targets;
    double *truth = ARENA_NEW(arena, double, count);
    if (!(answer->truth = truth))
        return NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        truth[i] = samples->targets[SPLIT_TEST][i] + targets[i % n].offset;
    for (int target = 0; target < (int)n; target++) {
        double learnt = mean_cell(samples, SPLIT_TRAIN, target) + targets[target].offset;
        double own = mean_cell(samples, SPLIT_TEST, target) + targets[target].offset;
        answer->scores[target].constant = test_error(answer, samples, target, &learnt, 0);
        answer->scores[target].variance = test_error(answer, samples, target, &own, 0);
    }
    return STATUS_OK;
}

static Status test_ridge(Answers *answers, Answer *answer, const Samples *samples, Error *error) {
    Arena *arena = &answers->study.arena;
    TRY(answer_fit_ridge(answers, answer, samples, error));
    if (!answer->ridge->model)
        return STATUS_OK;
    Predictor alone = {.schema = answer->info->schema};
    double *predicted;
    TRY(predictor_add(&alone, answer->ridge->model, 0, 1, arena, error));
    TRY(predict_test_rows(&alone, samples, arena, &predicted, error));
    for (int target = 0, n = samples->target_count; target < n; target++)
        answer->scores[target].ridge = test_error(answer, samples, target, predicted + target, (size_t)n);
    return STATUS_OK;
}

static Status predict_with_intervals(Answers *answers, Answer *answer, const Samples *samples, Error *error) {
    const int calibration_rows = 1000;
    Arena *arena = &answers->study.arena;
    if (predictor_size(&answer->predictor) * calibration_rows <= MOST_MULTIPLY_ADDS)
        TRY(answer_add_extras(answers, answer, EXTRA_INTERVALS, error));
    if (!answer->predictor.extras.intervals.levels) {
        double *predicted;
        TRY(predict_test_rows(&answer->predictor, samples, arena, &predicted, error));
        answer->predicted = predicted;
        return STATUS_OK;
    }
    PredictionRows rows = {.count = samples->rows[SPLIT_TEST], .cells = samples->inputs[SPLIT_TEST]};
    TRY(predictor_run_sized(&answer->predictor, &rows, arena, &answer->intervals, error));
    answer->predicted = answer->intervals.predicted;
    return STATUS_OK;
}

static Status test_predictor(Answers *answers, Answer *answer, const Samples *samples, Error *error) {
    if (answer->no_average)
        return STATUS_OK;
    if (predictor_size(&answer->predictor) * samples->rows[SPLIT_TEST] > MOST_MULTIPLY_ADDS) {
        answer->no_average = "it would take too long";
        return STATUS_OK;
    }
    TRY(predict_with_intervals(answers, answer, samples, error));
    const double *predicted = answer->predicted;
    for (int target = 0, n = samples->target_count; target < n; target++)
        answer->scores[target].average = test_error(answer, samples, target, predicted + target, (size_t)n);
    return STATUS_OK;
}

static Status test_all(Answers *answers, Answer *answer, const Samples *samples, Error *error) {
    TRY(test_constants(&answers->study.arena, answer, samples, error));
    TRY(test_ridge(answers, answer, samples, error));
    return test_predictor(answers, answer, samples, error);
}

// Weights that were not kept leave the answer without the predictor's figures, and no more.
static Status try_to_find_predictor(Answers *answers, Answer *answer, Error *error) {
    if (dataset_has_images(answer->info)) {
        answer->no_average = "it would take too long";
        return STATUS_OK;
    }
    Status status = answer_add_extras(answers, answer, EXTRA_IMPORTANCE, error);
    if (status != STATUS_BAD_INPUT)
        return status;
    answer->no_average = arena_format(&answers->study.arena, "%s", error->text);
    return answer->no_average ? STATUS_OK : NO_MEMORY(error);
}

static Status answer_test(Answers *answers, Answer *answer, Error *error) {
    if (!answer->info || !answer->ranking.winner)
        return STATUS_OK;
    TRY(try_to_find_predictor(answers, answer, error));
    if (answer->info->rows[SPLIT_TEST] == 0)
        return STATUS_OK;
    Snapshot snapshot = {0};
    Status status = snapshot_open_cells(answers->source.journal->folder, answer->info, &snapshot, error);
    if (status == STATUS_OK)
        status = test_all(answers, answer, &snapshot.samples, error);
    else if (status != STATUS_NO_MEMORY) // rows that are lost take only these figures with them
        status = STATUS_OK;
    snapshot_close(&snapshot);
    return status;
}

Status answers_complete(Answers *answers, Error *error) {
    for (Answer *answer = answers->items; answer < answers->items + answers->count; answer++) {
        TRY(answer_advise(answers, answer, error));
        TRY(answer_test(answers, answer, error));
        answer_add_up(answer);
    }
    return STATUS_OK;
}
