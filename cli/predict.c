#include "cli/commands.h"

#include "answer/predict.h"
#include "answer/winner.h"
#include "cli/data_options.h"
#include "common/results/export.h"
#include "report/best/wording.h"

static Status read_rows(const Arguments *arguments, const Predictor *predictor, Arena *arena,
                        PredictionRows *rows, Error *error) {
    DatasetSpec spec;
    TRY(data_spec_read(arguments, arguments->operands[1], &spec, error));
    spec.bad_row_remedy = "take the row out";
    TRY(option_list(arguments, "--inputs", arena, &spec.inputs, error));
    if (spec.inputs.count == 0 && predictor->has_names)
        spec.where[DATASET_INPUTS] = "the inputs that the model was trained on (--inputs chooses others)";
    bool takes_images = model_takes_images(&predictor->members[0].model);
    const Schema *schema = &predictor->schema;
    Dataset dataset;
    TRY(dataset_load_inputs(&spec, predictor->has_names && !takes_images ? schema : NULL, arena, &dataset,
                            error));
    tell_of_data(&dataset);
    const Samples *samples = &dataset.samples;
    if (takes_images != (dataset.images.size.height > 0))
        return BAD_INPUT(error, "the model takes %s, but %s gives %s",
                         takes_images ? "images" : "columns of numbers", spec.path,
                         takes_images ? "none" : "images");
    if (samples->input_count != schema->input_names.count)
        return BAD_INPUT(error, "the model takes %s, but %s gives %d; choose them with --inputs",
                         format_count(schema->input_names.count, "input").text, spec.path,
                         samples->input_count);
    *rows = (PredictionRows){samples->rows[SPLIT_TRAIN], samples->inputs[SPLIT_TRAIN], dataset.images};
    return STATUS_OK;
}

// Nine digits tell all of float32's values apart, but not beside a large offset.
static void print_predictions(const Schema *schema, int rows, const double *predicted) {
    int targets = schema->target_names.count;
    for (int i = 0; i < targets; i++) {
        fputs(i ? "," : "", stdout);
        csv_put_text(schema->target_names.items[i], stdout);
    }
    putchar('\n');
    for (int row = 0; row < rows && !ferror(stdout); row++)
        for (int i = 0; i < targets; i++)
            printf("%.*g%c", schema->targets[i].offset == 0 ? 9 : 17, *predicted++,
                   i + 1 < targets ? ',' : '\n');
}

static Status predict_with(const Arguments *arguments, const Predictor *predictor, Arena *arena,
                           Error *error) {
    PredictionRows rows;
    TRY(read_rows(arguments, predictor, arena, &rows, error));
    double *predicted = ARENA_NEW(arena, double, (size_t)rows.count * predictor->schema.target_names.count);
    if (!predicted)
        return NO_MEMORY(error);
    TRY(predictor_run(predictor, &rows, predicted, error));
    print_predictions(&predictor->schema, rows.count, predicted);
    return STATUS_OK;
}

static Status predict_with_file(const Arguments *arguments, Arena *arena, Error *error) {
    const char *path = arguments->operands[0];
    if (option_given(arguments, "--dataset") || text_ends_with(path, ".h5"))
        return BAD_INPUT(error, "%s is not an output folder, and only that has a winner's weights", path);
    Predictor predictor;
    TRY(predictor_load(path, arena, &predictor, error));
    return predict_with(arguments, &predictor, arena, error);
}

static Status predict_with_answer(const Arguments *arguments, Answers *answers, Arena *arena, Error *error) {
    Answer *answer;
    TRY(answers_load(arguments->operands[0], answers, error));
    TRY(answers_choose(answers, option_text(arguments, "--dataset"), &answer, error));
    TRY(answer_find_predictor(answers, answer, error));
    if (ranking_unfinished(&answer->ranking) > 0)
        tell_user("warning: %s", answer_warnings(answer).items[0].text);
    return predict_with(arguments, &answer->predictor, arena, error);
}

static Status predict(const Arguments *arguments, Arena *arena, Error *error) {
    if (!path_is_folder(arguments->operands[0]))
        return predict_with_file(arguments, arena, error);
    Answers answers;
    Status status = predict_with_answer(arguments, &answers, arena, error);
    answers_free(&answers);
    return status;
}

static Status run(const Arguments *arguments, Error *error) {
    Arena arena = {0};
    Status status = predict(arguments, &arena, error);
    arena_free(&arena);
    return status;
}

static const Option OPTIONS[] = {
    {"--inputs", "NAME,...", "names, patterns or numbers of columns; by default those it was trained on",
     NULL},
    {"--dataset", "NAME", "whose winner predicts, if the sweep has several", NULL}};

const Command PREDICT_COMMAND = {
    "predict",
    "DIR|MODEL DATA [OPTION...]",
    "Print the predictions of a sweep's winner or a saved model, as CSV.\n"
    "They are in the data file's units. A winner's seeds and folds are averaged, and its single-task\n"
    "networks stand side by side.",
    2,
    2,
    {OPTIONS, COUNT_OF(OPTIONS)},
    .shared = {&TABLE_OPTIONS},
    .run = run};
