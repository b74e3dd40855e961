#include "cli/commands.h"

#include "common/base/files.h"
#include "report/report.h"

static Status run(const Arguments *arguments, Error *error) {
    const char *folder = option_text(arguments, "--output");
    if (folder && (!*folder || (path_exists(folder) && !path_is_folder(folder))))
        return BAD_INPUT(error, "-o: '%s' is not a folder, and the report is several files", folder);
    return report_write(arguments->operands[0], folder, stdout, error);
}

static const Option OPTIONS[] = {
    {"--output", "FOLDER", "where to write; by default report/ beside the results file", "-o"}};

const Command REPORT_COMMAND = {
    "report",
    "DIR|FILE.h5 [-o FOLDER]",
    "Judge the paper's hypotheses, and draw its figures.\n"
    "The verdicts are printed. The page is report/index.html, beside the results file, with each figure as\n"
    "SVG and PDF. Figures need gnuplot.",
    1,
    1,
    {OPTIONS, COUNT_OF(OPTIONS)},
    .run = run};
