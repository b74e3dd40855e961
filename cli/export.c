#include "cli/commands.h"

#include "cli/ensemble.h"
#include "common/model/file.h"
#include "common/results/derive.h"
#include "common/results/export.h"
#include "report/best/columns.h"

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

static Status write_model(const char *folder, const char *id, const char *path, Error *error) {
    ModelSource source;
    Arena arena = {0};
    Model model;
    Status status = model_source_open(folder, &source, error);
    if (status == STATUS_OK)
        status = model_source_get(&source, id, &arena, &model, error);
    if (status == STATUS_OK)
        status = model_save(path, &model, error);
    arena_free(&arena);
    model_source_close(&source);
    return status;
}

static Status run(const Arguments *arguments, Error *error) {
    const char *id = option_text(arguments, "--model"), *path = option_text(arguments, "--output");
    if (!id != !path)
        return BAD_INPUT(error,
                         "--model ID and -o FILE go together; a table is printed, and > FILE saves it");
    if (id && (option_given(arguments, "--table") || option_given(arguments, "--format")))
        return BAD_INPUT(error, "--model writes a safetensors file, and takes neither --table nor --format");
    return id ? write_model(arguments->operands[0], id, path, error) : print_table(arguments, error);
}

static const Option OPTIONS[] = {
    {"--table", "jobs|settings|curves",
     "by default jobs; settings has means and deviations over seeds and folds", NULL},
    {"--format", "csv|json", "by default csv", NULL},
    {"--model", "ID", "write this job's network instead, as a safetensors file", NULL},
    {"--output", "FILE", "where to write the network", "-o"}};

const Command EXPORT_COMMAND = {"export",
                                "DIR|FILE.h5 [OPTION...]",
                                "Print a table of results, or write a job's network.",
                                1,
                                1,
                                {OPTIONS, COUNT_OF(OPTIONS)},
                                .run = run};
