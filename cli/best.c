#include "cli/best.h"

#include "answer/testing.h"
#include "cli/commands.h"
#include "common/results/derive.h"
#include "report/best/print.h"

#include <limits.h>

enum { ROWS_IN_TERMINAL = 10, MOST_JOBS_IN_SUMMARY = 100000 };

Status best_find(const char *folder_or_file, Answers *answers, Error *error) {
    TRY(answers_load(folder_or_file, answers, error));
    return answers_complete(answers, error);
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
