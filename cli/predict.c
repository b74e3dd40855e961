#include "cli/commands.h"

#include "answer/extras.h"
#include "answer/outside.h"
#include "answer/prediction_interval.h"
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

// What is printed.
typedef struct {
    int rows;
    SizedPredictions sized; // without a level, only the predictions
    double level;           // of the intervals, or 0
    const bool *outside;    // [rows], or NULL
} Output;

static void print_heading(const Output *output) {
    TextList names = output->sized.predictor->schema.target_names;
    for (int i = 0; i < names.count; i++) {
        fputs(i ? "," : "", stdout);
        csv_put_text(names.items[i], stdout);
    }
    Buffer name = {0};
    for (int i = 0; output->level > 0 && i < 2 * names.count; i++) {
        name.size = 0;
        buffer_print(&name, "%s_%s", names.items[i / 2], i % 2 ? "high" : "low");
        putchar(',');
        csv_put_text(buffer_text(&name), stdout);
    }
    buffer_free(&name);
    puts(output->outside ? ",outside" : "");
}

// Nine tell all of float32's values apart, but not beside a large offset.
static int digits_of(const Schema *schema, int target) {
    return schema->targets[target].offset == 0 ? 9 : 17;
}

static void print_row(const Output *output, int row) {
    const Schema *schema = &output->sized.predictor->schema;
    int targets = schema->target_names.count;
    for (int i = 0; i < targets; i++)
        printf("%s%.*g", i ? "," : "", digits_of(schema, i),
               output->sized.predicted[(size_t)row * targets + i]);
    for (int i = 0; output->level > 0 && i < targets; i++) {
        Interval interval = prediction_interval(&output->sized, row, i, output->level);
        printf(",%.*g,%.*g", digits_of(schema, i), interval.least, digits_of(schema, i), interval.most);
    }
    puts(!output->outside ? "" : output->outside[row] ? ",1" : ",0");
}

static Status read_level(const Arguments *arguments, double *level, Error *error) {
    const char *text = option_text(arguments, "--interval");
    *level = 0;
    if (text && !(parse_number(text, level) && *level > 0 && *level < 1))
        return BAD_INPUT(error, "--interval: '%s' is not a share of rows between 0 and 1, such as 0.9", text);
    return STATUS_OK;
}

static Status check_request(const Arguments *arguments, const Predictor *predictor, double level,
                            Error *error) {
    if (level > 0)
        TRY_IN(intervals_check_level(predictor, level, error), error, "--interval");
    if (option_given(arguments, "--outside") && !predictor->extras.domain.low)
        return BAD_INPUT(error,
                         "--outside: this model does not know what its training rows were like. That of a "
                         "table does, as a whole output folder or as the file of `export --model best`");
    return STATUS_OK;
}

static void flag_outside(const Predictor *predictor, const PredictionRows *rows, bool is_asked, bool *flags) {
    int count = 0, first_row = 0;
    Hint why = {""};
    for (int row = 0; row < rows->count; row++) {
        const float *cells = rows->cells + (size_t)row * predictor->schema.input_names.count;
        Outside outside = find_outside(predictor, cells);
        flags[row] = outside.kind != INSIDE;
        if (flags[row] && count++ == 0) {
            first_row = row;
            why = describe_outside(predictor, cells, outside);
        }
    }
    if (count > 0)
        tell_user(
            "%d of %s %s outside what the model learnt from, and may be far off%s. The first is row %d: %s",
            count, format_count(rows->count, "row").text, count == 1 ? "lies" : "lie",
            is_asked ? "" : " (--outside marks them)", first_row + 1, why.text);
}

static Status predict_with(const Arguments *arguments, const Predictor *predictor, double level, Arena *arena,
                           Error *error) {
    PredictionRows rows;
    TRY(check_request(arguments, predictor, level, error));
    TRY(read_rows(arguments, predictor, arena, &rows, error));
    double *predicted = ARENA_NEW(arena, double, (size_t)rows.count * predictor->schema.target_names.count);
    bool *flags = ARENA_NEW(arena, bool, rows.count), is_asked = option_given(arguments, "--outside");
    if (!predicted || !flags)
        return NO_MEMORY(error);
    Output output = {rows.count, {predictor, predicted, NULL}, level, is_asked ? flags : NULL};
    TRY(level > 0 ? predictor_run_sized(predictor, &rows, arena, &output.sized, error)
                  : predictor_run(predictor, &rows, predicted, error));
    if (predictor->extras.domain.low)
        flag_outside(predictor, &rows, is_asked, flags);
    print_heading(&output);
    for (int row = 0; row < rows.count && !ferror(stdout); row++)
        print_row(&output, row);
    return STATUS_OK;
}

static Status predict_with_file(const Arguments *arguments, double level, Arena *arena, Error *error) {
    const char *path = arguments->operands[0];
    if (option_given(arguments, "--dataset") || text_ends_with(path, ".h5"))
        return BAD_INPUT(error, "%s is not an output folder, and only that has a winner's weights", path);
    Predictor predictor;
    TRY(predictor_load(path, arena, &predictor, error));
    return predict_with(arguments, &predictor, level, arena, error);
}

static Status predict_with_answer(const Arguments *arguments, Answers *answers, double level, Arena *arena,
                                  Error *error) {
    Answer *answer;
    TRY(answers_load(arguments->operands[0], answers, error));
    TRY(answers_choose(answers, option_text(arguments, "--dataset"), &answer, error));
    TRY(answer_add_extras(answers, answer, EXTRA_DOMAIN | (level > 0 ? EXTRA_INTERVALS : 0), error));
    if (ranking_unfinished(&answer->ranking) > 0)
        tell_user("warning: %s", answer_warnings(answer).items[0].text);
    return predict_with(arguments, &answer->predictor, level, arena, error);
}

static Status predict(const Arguments *arguments, Arena *arena, Error *error) {
    double level;
    TRY(read_level(arguments, &level, error));
    if (!path_is_folder(arguments->operands[0]))
        return predict_with_file(arguments, level, arena, error);
    Answers answers;
    Status status = predict_with_answer(arguments, &answers, level, arena, error);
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
    {"--interval", "SHARE", "add NAME_low and NAME_high, which hold that share of true values, such as 0.9",
     NULL},
    {"--outside", NULL, "add the column outside: 1 for a row unlike those that it learnt from", NULL},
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
