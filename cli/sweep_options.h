// The options that `run`, `plan` and `submit` share.
#ifndef UFM_CLI_SWEEP_OPTIONS_H
#define UFM_CLI_SWEEP_OPTIONS_H

#include "cli/options.h"
#include "coordinator/run.h"
#include "worker/placing.h"

extern const OptionList SWEEP_OPTIONS;

typedef struct {
    TrainerRequest trainers;
    RunOptions run;
    FilePath folder;
    double reading_deadline; // on clock_now, for passes over images; none unless the caller sets it
} SweepOptions;

// Touches no file, so every rank can call it.
Status sweep_options_read(const Arguments *arguments, SweepOptions *options, Error *error);

// Makes the plan of the first operand, and settles the output folder. Free the plan in any case.
Status sweep_options_plan(const Arguments *arguments, SweepOptions *options, Plan *plan, Error *error);

#endif
