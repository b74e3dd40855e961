#include "cli/commands.h"

#include "cli/data_options.h"
#include "cli/ensemble.h"
#include "common/base/files.h"
#include "common/model/file.h"
#include "common/results/export.h"
#include "report/best/wording.h"

// What a model, or a sweep's winner, takes and gives. A file from PyTorch has no names.
typedef struct {
    TextList input_names, target_names;
    int inputs, outputs;
    bool takes_images;
} ModelColumns;

static Status read_inputs(const Arguments *arguments, const ModelColumns *model, Arena *arena,
                          PredictionInputs *inputs, Error *error) {
    DatasetSpec spec;
    TRY(data_spec_read(arguments, arguments->operands[1], &spec, error));
    spec.bad_row_remedy = "take the row out";
    TRY(option_list(arguments, "--inputs", arena, &spec.inputs, error));
    if (spec.inputs.count == 0 && model->input_names.count > 0) {
        spec.inputs = model->input_names;
        spec.where[DATASET_INPUTS] = "the inputs that the model was trained on (--inputs chooses others)";
    }
    Dataset dataset;
    TRY(dataset_load_inputs(&spec, NULL, arena, &dataset, error));
    tell_of_data(&dataset);
    const Samples *samples = &dataset.samples;
    if (model->takes_images != (dataset.images.size.height > 0))
        return BAD_INPUT(error, "the model takes %s, but %s gives %s",
                         model->takes_images ? "images" : "columns of numbers", spec.path,
                         model->takes_images ? "none" : "images");
    if (samples->input_count != model->inputs)
        return BAD_INPUT(error, "the model takes %s, but %s gives %d; choose them with --inputs",
                         format_count(model->inputs, "input").text, spec.path, samples->input_count);
    *inputs = (PredictionInputs){samples->rows[SPLIT_TRAIN], samples->input_count,
                                 samples->inputs[SPLIT_TRAIN], dataset.images};
    return STATUS_OK;
}

static void print_predictions(const ModelColumns *model, int rows, const double *predicted) {
    for (int i = 0; i < model->outputs; i++) {
        fputs(i ? "," : "", stdout);
        if (model->target_names.count > 0)
            csv_put_text(model->target_names.items[i], stdout);
        else
            printf("output_%d", i);
    }
    putchar('\n');
    for (int row = 0; row < rows && !ferror(stdout); row++)
        for (int i = 0; i < model->outputs; i++)
            printf("%.9g%c", *predicted++, i + 1 < model->outputs ? ',' : '\n');
}

static Status predict_with_file(const Arguments *arguments, Arena *arena, Error *error) {
    const char *path = arguments->operands[0];
    if (option_given(arguments, "--dataset") || text_ends_with(path, ".h5"))
        return BAD_INPUT(error, "%s is not an output folder, and only that has a winner's weights", path);
    Model model;
    TRY(model_load(path, arena, &model, error));
    if (model.shape.outputs == 0)
        return BAD_INPUT(error, "%s has no last layer of 1 to %d outputs", path, MAX_TARGETS);
    ModelColumns columns = {model.input_names, model.target_names, model.shape.inputs, model.shape.outputs,
                            model.shape.architecture.kind == ARCHITECTURE_RESNET18};
    PredictionInputs inputs;
    TRY(read_inputs(arguments, &columns, arena, &inputs, error));
    double *predicted = ARENA_NEW(arena, double, (size_t)inputs.rows *columns.outputs);
    if (!predicted)
        return NO_MEMORY(error);
    TRY(model_add_predictions(&model, &inputs, 1, predicted, columns.outputs, error));
    print_predictions(&columns, inputs.rows, predicted);
    return STATUS_OK;
}

static Status choose_answer(const Arguments *arguments, const Answers *answers, const Answer **answer,
                            Error *error) {
    TextList names = answers->study.names[KEY_DATASET];
    int position = 0;
    if (names.count > 1 && !option_given(arguments, "--dataset"))
        return BAD_INPUT(error, "%s has several datasets, so --dataset must name one; %s",
                         arguments->operands[0], suggest(names, "").text);
    TRY(option_choice(arguments, "--dataset", names, &position, error));
    *answer = &answers->items[position];
    if (!(*answer)->ranking.winner)
        return BAD_INPUT(
            error,
            "%s has no winner, since no setting has finished; `ufmsweep status` says how its jobs stand",
            arguments->operands[0]);
    return STATUS_OK;
}

static Status predict_with_winner(const Arguments *arguments, const ModelSource *source,
                                  const Answers *answers, Arena *arena, Error *error) {
    const Answer *answer;
    TRY(choose_answer(arguments, answers, &answer, error));
    const DatasetInfo *info = source->is_open ? model_source_dataset(source, answer->name) : NULL;
    if (!info)
        return BAD_INPUT(error, "%s has only a results file, which holds no weights", arguments->operands[0]);
    ModelColumns columns = {info->schema.input_names, info->schema.target_names,
                            info->schema.input_names.count, info->schema.target_names.count,
                            dataset_has_images(info)};
    PredictionInputs inputs;
    TRY(read_inputs(arguments, &columns, arena, &inputs, error));
    double *predicted;
    TRY(ensemble_predict(source, answer->ranking.winner, &inputs, arena, &predicted, error));
    if (ranking_unfinished(&answer->ranking) > 0)
        tell_user("warning: %s", answer_warnings(answer).items[0].text);
    print_predictions(&columns, inputs.rows, predicted);
    return STATUS_OK;
}

static Status predict(const Arguments *arguments, Arena *arena, Error *error) {
    if (!path_is_folder(arguments->operands[0]))
        return predict_with_file(arguments, arena, error);
    ModelSource source;
    Answers answers;
    Status status = model_source_load(arguments->operands[0], &source, &answers, error);
    if (status == STATUS_OK)
        status = predict_with_winner(arguments, &source, &answers, arena, error);
    answers_free(&answers);
    model_source_close(&source);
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
