// The options that `run`, `tune`, `plan` and `submit` share.
#ifndef UFM_CLI_SWEEP_OPTIONS_H
#define UFM_CLI_SWEEP_OPTIONS_H

#include "cli/options.h"
#include "coordinator/run.h"
#include "worker/placing.h"

extern const OptionList SWEEP_OPTIONS;

typedef struct {
    const char *source, *output; // the first operand, and -o or NULL
    TrainerRequest trainers;
    RunOptions run;
    FilePath folder;
    double reading_deadline; // on clock_now, for passes over images; none unless the caller sets it
} SweepOptions;

// Touches no file, so every rank can call it.
Status sweep_options_read(const Arguments *arguments, SweepOptions *options, Error *error);

FilePath output_folder(const char *given, const char *sweep_name);

// Makes the plan of the source, and settles the output folder. Free the plan in any case.
Status sweep_options_plan(const Arguments *arguments, SweepOptions *options, Plan *plan, Error *error);

#endif
