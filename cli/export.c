#include "cli/commands.h"

#include "answer/extras.h"
#include "common/folder/folder.h"
#include "common/model/c_source/write.h"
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

static bool is_c_file(const char *path) {
    return text_ends_with(path, ".c");
}

static Status write_predictor(const char *output, const Predictor *predictor, Error *error) {
    return (is_c_file(output) ? c_source_write : predictor_save)(output, predictor, error);
}

// As safetensors, it stays a single network, which `init` and PyTorch take.
static Status write_network(const char *output, const Job *job, const DatasetInfo *dataset,
                            const Model *model, Arena *arena, Error *error) {
    if (!is_c_file(output))
        return model_save_job(output, job, dataset, model, error);
    Predictor predictor = {.schema = dataset->schema};
    predictor.schema.targets += job_first_target(job);
    predictor.schema.target_names.items += job_first_target(job);
    predictor.schema.target_names.count = model->shape.outputs;
    TRY(predictor_add(&predictor, model, 0, 1, arena, error));
    return c_source_write(output, &predictor, error);
}

static Status write_job(const char *path, const char *id, const char *output, Error *error) {
    ReadFolder folder;
    Arena arena = {0};
    Job job;
    Model model;
    Status status = read_folder_open(path, &folder, error);
    if (status == STATUS_OK)
        status = source_find_job(folder.source, id, &job, error);
    if (status == STATUS_OK)
        status = source_job_model(folder.source, &job, &arena, &model, error);
    if (status == STATUS_OK)
        status = write_network(output, &job, manifest_context(&folder.manifest, &job).dataset, &model, &arena,
                               error);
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
        status = answer_add_extras(&answers, answer, is_c_file(output) ? 0 : ALL_EXTRAS, error);
    if (status == STATUS_OK)
        status = write_predictor(output, &answer->predictor, error);
    answers_free(&answers);
    return status;
}

static Status write_from_file(const char *path, const char *output, Error *error) {
    Arena arena = {0};
    Predictor predictor;
    Status status = predictor_load(path, &arena, &predictor, error);
    if (status == STATUS_OK)
        status = write_predictor(output, &predictor, error);
    arena_free(&arena);
    return status;
}

static Status check_output(const char *output, Error *error) {
    if (text_ends_with(output, ".onnx"))
        return BAD_INPUT(error,
                         "-o %s: the Python package writes ONNX; give it this folder or model file, as in "
                         "ufmsweep.load_model(\"results/mine\").to_onnx(\"model.onnx\")",
                         output);
    if (strchr(path_file_name(output), '.') && !text_ends_with(output, MODEL_ENDING) && !is_c_file(output))
        return BAD_INPUT(
            error,
            "-o %s: a model is written as safetensors or as C, so its name must end in " MODEL_ENDING
            " or .c",
            output);
    return STATUS_OK;
}

static bool is_model_file(const char *path) {
    return path_exists(path) && !path_is_folder(path) && !text_ends_with(path, ".h5");
}

static Status write_model(const Arguments *arguments, const char *id, const char *output, Error *error) {
    const char *source = arguments->operands[0], *dataset = option_text(arguments, "--dataset");
    bool is_whole = !id || strcmp(id, "best") == 0;
    TRY(check_output(output, error));
    if (is_model_file(source) && (!is_whole || dataset))
        return BAD_INPUT(
            error, "%s is not an output folder, and only that has jobs and datasets to choose from", source);
    if (is_model_file(source))
        return write_from_file(source, output, error);
    return is_whole ? write_best(source, dataset, output, error) : write_job(source, id, output, error);
}

static Status run(const Arguments *arguments, Error *error) {
    const char *id = option_text(arguments, "--model"), *path = option_text(arguments, "--output");
    if ((id && !path) || (path && !id && !is_model_file(arguments->operands[0])))
        return BAD_INPUT(error,
                         "--model ID and -o FILE go together; a table is printed, and > FILE saves it");
    if (path && (option_given(arguments, "--table") || option_given(arguments, "--format")))
        return BAD_INPUT(error,
                         "a model's format follows from the name after -o; leave out --table and --format");
    return path ? write_model(arguments, id, path, error) : print_table(arguments, error);
}

static const Option OPTIONS[] = {
    {"--table", "jobs|settings|curves",
     "by default jobs; settings has means and deviations over seeds and folds", NULL},
    {"--format", "csv|json", "by default csv", NULL},
    {"--model", "best|ID", "write the whole answer instead, or one job's network", NULL},
    {"--dataset", "NAME", "whose answer is written, if the sweep has several", NULL},
    {"--output", "FILE", "where to write the model: NAME.safetensors, or NAME.c for C", "-o"}};

const Command EXPORT_COMMAND = {"export",
                                "DIR|FILE.h5|MODEL [OPTION...]",
                                "Print a table of results, or write a model.",
                                1,
                                1,
                                {OPTIONS, COUNT_OF(OPTIONS)},
                                .run = run};
