#include "cli/commands.h"

#include "common/results/derive.h"
#include "common/results/export.h"

static Status run(const Arguments *arguments, Error *error) {
    enum { CSV, JSON };
    static const char *const formats[] = {[CSV] = "csv", [JSON] = "json"};
    int format = CSV;
    TRY(option_choice(arguments, "--format", (TextList){formats, COUNT_OF(formats)}, &format, error));
    Results results = {0};
    Status status = results_load(arguments->operands[0], &results, error);
    if (status == STATUS_OK && format == CSV)
        export_csv(&results, stdout);
    else if (status == STATUS_OK)
        status = export_json(&results, stdout, error);
    results_free(&results);
    return status;
}

static const Option OPTIONS[] = {{"--format", "csv|json", "by default csv", NULL}};

const Command EXPORT_COMMAND = {"export",
                                "DIR|FILE.h5 [--format csv|json]",
                                "Print the table of jobs and their results.",
                                1,
                                1,
                                {OPTIONS, COUNT_OF(OPTIONS)},
                                .run = run};
