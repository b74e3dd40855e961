#include "cli/commands.h"

#include "cli/best.h"
#include "common/base/files.h"
#include "common/folder/folder.h"
#include "report/report.h"

static FilePath default_folder(const char *source) {
    return folder_path(path_is_folder(source) ? source : path_parent(source).text, "report");
}

static Status run(const Arguments *arguments, Error *error) {
    const char *source = arguments->operands[0], *folder = option_text(arguments, "--output");
    if (folder && (!*folder || (path_exists(folder) && !path_is_folder(folder))))
        return BAD_INPUT(error, "-o: '%s' is not a folder, and the report is several files", folder);
    Answers answers;
    Status status = best_find(source, &answers, error);
    if (status == STATUS_OK)
        status = report_write(&answers, folder ? folder : default_folder(source).text, stdout, error);
    answers_free(&answers);
    return status;
}

static const Option OPTIONS[] = {
    {"--output", "FOLDER", "where to write; by default report/ beside the results file", "-o"}};

const Command REPORT_COMMAND = {
    "report",
    "DIR|FILE.h5 [-o FOLDER]",
    "Write a page on what to use, with a leaderboard and the paper's verdicts and figures.\n"
    "The verdicts are printed. The page is report/index.html, beside the results file. The paper's figures\n"
    "are also SVG and PDF files, and need gnuplot.",
    1,
    1,
    {OPTIONS, COUNT_OF(OPTIONS)},
    .run = run};
