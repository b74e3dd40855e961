#ifndef UFM_CLI_COMMANDS_H
#define UFM_CLI_COMMANDS_H

#include "cli/options.h"
#include "common/base/macros.h"

extern const Command TUNE_COMMAND, RUN_COMMAND, PLAN_COMMAND, SUBMIT_COMMAND, STATUS_COMMAND, EXPORT_COMMAND,
    REPORT_COMMAND, BEST_COMMAND, ANALYZE_COMMAND, PREDICT_COMMAND, DOCTOR_COMMAND;

// Prints the error, if there is one, and gives the exit status that a status stands for.
int exit_status(Status status, const Error *error);

#endif
