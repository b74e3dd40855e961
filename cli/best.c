#include "cli/best.h"

#include "cli/commands.h"
#include "cli/ensemble.h"
#include "common/folder/snapshot.h"
#include "common/job/architecture.h"
#include "common/results/derive.h"
#include "report/best/print.h"

#include <limits.h>

enum { ROWS_IN_TERMINAL = 10, MOST_JOBS_IN_SUMMARY = 100000 };

static const double MOST_PRODUCTS_FOR_AVERAGE = 2e11; // several seconds of a core

static double count_products(const Answers *answers, const Answer *answer, const Samples *samples) {
    const RatedSetting *winner = answer->ranking.winner;
    double parameters = 0;
    for (int target = 0; target < rated_networks(winner); target++) {
        Shape shape = {.inputs = samples->input_count, .outputs = 1};
        int architecture = setting_int(&rated_part(winner, target)->values, KEY_ARCHITECTURE);
        Error ignored;
        if (architecture_parse(answers->study.names[KEY_ARCHITECTURE].items[architecture],
                               &shape.architecture, &ignored) == STATUS_OK)
            parameters += (double)shape_parameter_count(&shape);
    }
    return parameters * winner->done * samples->rows[SPLIT_TEST];
}

// Weights that were not kept leave the answer without this figure, and no more.
static Status score_average(const ModelSource *source, Answers *answers, Answer *answer,
                            const Samples *samples, Error *error) {
    if (samples->input_count == 0 || count_products(answers, answer, samples) > MOST_PRODUCTS_FOR_AVERAGE) {
        answer->no_average = "it would take too long";
        return STATUS_OK;
    }
    PredictionInputs inputs = {samples->rows[SPLIT_TEST], samples->input_count,
                               .inputs = samples->inputs[SPLIT_TEST]};
    double *predicted;
    Status status =
        ensemble_predict(source, answer->ranking.winner, &inputs, &answers->study.arena, &predicted, error);
    if (status == STATUS_OK)
        answer_score_average(answer, predicted);
    else
        answer->no_average = arena_format(&answers->study.arena, "%s", error->text);
    return status == STATUS_BAD_INPUT ? STATUS_OK : status;
}

static Status score_on_test_rows(const ModelSource *source, Answers *answers, Answer *answer, Error *error) {
    const DatasetInfo *info = model_source_dataset(source, answer->name);
    if (!answer->ranking.winner || !info || info->rows[SPLIT_TEST] == 0)
        return STATUS_OK;
    DatasetInfo without_pixels = *info;
    without_pixels.images = (ImageInfo){.digest = 0};
    Snapshot snapshot = {0};
    Status status = STATUS_OK;
    if (snapshot_open(source->journal.folder, &without_pixels, &snapshot, error) == STATUS_OK) {
        status = answer_score_baselines(answers, answer, &snapshot.samples, error);
        if (status == STATUS_OK)
            status = score_average(source, answers, answer, &snapshot.samples, error);
    }
    snapshot_close(&snapshot);
    return status;
}

Status best_find(const char *folder_or_file, Answers *answers, Error *error) {
    ModelSource source = {0};
    Status status = model_source_load(folder_or_file, &source, answers, error);
    for (int i = 0; status == STATUS_OK && i < answers->count; i++) {
        status = answer_advise(answers, &answers->items[i], error);
        if (status == STATUS_OK && source.is_open)
            status = score_on_test_rows(&source, answers, &answers->items[i], error);
    }
    model_source_close(&source);
    return status;
}

static Status print_as(const char *folder_or_file, AnswerFormat format, int rows, Error *error) {
    Answers answers;
    Status status = (format == FORMAT_CSV ? answers_load : best_find)(folder_or_file, &answers, error);
    if (status == STATUS_OK)
        status = answers_print(&answers, format, rows, error);
    answers_free(&answers);
    return status;
}

Status best_print(const char *folder_or_file, Error *error) {
    return print_as(folder_or_file, FORMAT_TEXT, ROWS_IN_TERMINAL, error);
}

Status best_print_summary(const Manifest *manifest, const Ledger *ledger, Error *error) {
    if (manifest->job_count > MOST_JOBS_IN_SUMMARY) {
        puts("Too many jobs to rank here: `ufmsweep best` does, and `ufmsweep export` gives every job.");
        return STATUS_OK;
    }
    Answers answers = {.count = 0};
    Status status = results_derive(manifest, ledger, &answers.results, error);
    if (status == STATUS_OK)
        status = answers_rank("the folder", &answers, error);
    if (status == STATUS_OK)
        status = answers_print_summary(&answers, error);
    answers_free(&answers);
    return status;
}

static Status run(const Arguments *arguments, Error *error) {
    static const char *const formats[] = {"text", "csv", "markdown", "latex", "json"};
    int format = option_given(arguments, "--json") ? FORMAT_JSON : FORMAT_TEXT;
    TRY(option_choice(arguments, "--format", (TextList){formats, COUNT_OF(formats)}, &format, error));
    if (option_given(arguments, "--json") && format != FORMAT_JSON)
        return BAD_INPUT(error, "--json and --format %s ask for different things", formats[format]);
    int rows = format == FORMAT_TEXT ? ROWS_IN_TERMINAL : INT_MAX;
    TRY(option_count(arguments, "--top", MAX_JOBS, &rows, error));
    return print_as(arguments->operands[0], (AnswerFormat)format, rows, error);
}

static const Option OPTIONS[] = {
    {"--json", NULL, "print the winners and the comparisons as JSON", NULL},
    {"--format", "text|csv|markdown|latex", "by default text", NULL},
    {"--top", "N", "settings to list; by default 10 in text, and all in markdown and latex", NULL}};

const Command BEST_COMMAND = {
    "best",
    "DIR|FILE.h5 [OPTION...]",
    "Rank the settings, and say what to use.\n"
    "They are ranked by validation error, with seeds and folds averaged. The winner's test error stands "
    "beside\n"
    "two baselines, and the preprocessings and tasks are compared, each at its own best setting.",
    1,
    1,
    {OPTIONS, COUNT_OF(OPTIONS)},
    .run = run};
