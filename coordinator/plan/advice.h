// Warnings and explanations that help before a run: nothing here changes what is trained.
#ifndef UFM_COORDINATOR_PLAN_ADVICE_H
#define UFM_COORDINATOR_PLAN_ADVICE_H

#include "common/folder/ledger.h"

#include <stdio.h>

// Tells the user of unscaled inputs, large targets, test rows unlike the training rows, and rows left out.
void advise_on_data(const Manifest *manifest, const Samples *samples);

// Tells of each init file whose last layer some job draws afresh.
void advise_on_inits(const Manifest *manifest);

// Tells of `stop: converged` where it has no effect.
void advise_on_stopping(const Manifest *manifest);

// One line for each key that varies or is not at its default, with its values. Then one for each dataset
// of tables, on how they were read.
Status print_axes(const Manifest *manifest, FILE *out, Error *error);

// One line for each dataset whose content differs, and each key that has gained or lost values.
Status print_changes(const Manifest *before, const Manifest *now, FILE *out, Error *error);

// Says why jobs that differ from finished ones in `epochs` alone cannot go on from them, if there are any.
Status print_fresh_starts(const Manifest *before, const Manifest *now, const Ledger *ledger, FILE *out,
                          Error *error);

#endif
