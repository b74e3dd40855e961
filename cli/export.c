#include "cli/commands.h"

#include "answer/winner.h"
#include "common/folder/folder.h"
#include "common/model/file.h"
#include "common/results/derive.h"
#include "common/results/export.h"
#include "report/best/columns.h"

#include <string.h>

typedef enum { TABLE_JOBS, TABLE_SETTINGS, TABLE_CURVES } ExportedTable;

static Status make_table(const char *source, ExportedTable kind, Results *table, Error *error) {
    if (kind == TABLE_JOBS)
        return results_load(source, table, error);
    Answers answers;
    Status status = answers_load(source, &answers, error);
    if (status == STATUS_OK)
        status = kind == TABLE_SETTINGS ? columns_of_settings(&answers, false, table, error)
                                        : columns_of_curves(&answers.study, table, error);
    answers_free(&answers);
    return status;
}

static Status print_table(const Arguments *arguments, Error *error) {
    enum { CSV, JSON };
    static const char *const formats[] = {[CSV] = "csv", [JSON] = "json"};
    static const char *const kinds[] = {"jobs", "settings", "curves"};
    int format = CSV, kind = TABLE_JOBS;
    TRY(option_choice(arguments, "--format", (TextList){formats, COUNT_OF(formats)}, &format, error));
    TRY(option_choice(arguments, "--table", (TextList){kinds, COUNT_OF(kinds)}, &kind, error));
    Results table = {0};
    Status status = make_table(arguments->operands[0], (ExportedTable)kind, &table, error);
    if (status == STATUS_OK && format == CSV)
        export_csv(&table, stdout);
    else if (status == STATUS_OK)
        status = export_json(&table, stdout, error);
    results_free(&table);
    return status;
}

static Status write_job(const char *path, const char *id, const char *output, Error *error) {
    ReadFolder folder;
    Arena arena = {0};
    const Job *job;
    Model model;
    Status status = read_folder_open(path, &folder, error);
    if (status == STATUS_OK)
        status = source_find_job(folder.source, id, &job, error);
    if (status == STATUS_OK)
        status = source_job_model(folder.source, job, &arena, &model, error);
    if (status == STATUS_OK)
        status = model_save_job(output, job, manifest_context(&folder.manifest, job).dataset, &model, error);
    arena_free(&arena);
    read_folder_close(&folder);
    return status;
}

static Status write_best(const char *path, const char *dataset, const char *output, Error *error) {
    Answers answers;
    Answer *answer;
    Status status = answers_load(path, &answers, error);
    if (status == STATUS_OK)
        status = answers_choose(&answers, dataset, &answer, error);
    if (status == STATUS_OK)
        status = answer_find_predictor(&answers, answer, error);
    if (status == STATUS_OK)
        status = predictor_save(output, &answer->predictor, error);
    answers_free(&answers);
    return status;
}

static Status write_model(const Arguments *arguments, const char *id, const char *output, Error *error) {
    if (strchr(path_file_name(output), '.') && !text_ends_with(output, MODEL_ENDING))
        return BAD_INPUT(
            error, "-o %s: the model is a safetensors file, so its name must end in " MODEL_ENDING, output);
    if (strcmp(id, "best") == 0)
        return write_best(arguments->operands[0], option_text(arguments, "--dataset"), output, error);
    return write_job(arguments->operands[0], id, output, error);
}

static Status run(const Arguments *arguments, Error *error) {
    const char *id = option_text(arguments, "--model"), *path = option_text(arguments, "--output");
    if (!id != !path)
        return BAD_INPUT(error,
                         "--model ID and -o FILE go together; a table is printed, and > FILE saves it");
    if (id && (option_given(arguments, "--table") || option_given(arguments, "--format")))
        return BAD_INPUT(error, "--model writes a safetensors file, and takes neither --table nor --format");
    return id ? write_model(arguments, id, path, error) : print_table(arguments, error);
}

static const Option OPTIONS[] = {
    {"--table", "jobs|settings|curves",
     "by default jobs; settings has means and deviations over seeds and folds", NULL},
    {"--format", "csv|json", "by default csv", NULL},
    {"--model", "best|ID", "write the whole answer instead, or one job's network", NULL},
    {"--dataset", "NAME", "whose answer is written, if the sweep has several", NULL},
    {"--output", "FILE", "where to write the model", "-o"}};

const Command EXPORT_COMMAND = {"export",
                                "DIR|FILE.h5 [OPTION...]",
                                "Print a table of results, or write a model.",
                                1,
                                1,
                                {OPTIONS, COUNT_OF(OPTIONS)},
                                .run = run};
