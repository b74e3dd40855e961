// What `plan` prints of a grid, and of how it differs from the one that a folder holds.
#ifndef UFM_COORDINATOR_PLAN_EXPLAIN_H
#define UFM_COORDINATOR_PLAN_EXPLAIN_H

#include "common/folder/ledger.h"

#include <stdio.h>

// One line for each key that varies or is not at its default, with its values. Then one for each dataset
// of tables, on how they were read.
Status print_axes(const Manifest *manifest, FILE *out, Error *error);

// One line for each dataset whose content differs, and each key that has gained or lost values.
Status print_changes(const Manifest *before, const Manifest *now, FILE *out, Error *error);

// Says why jobs that differ from finished ones in `epochs` alone cannot go on from them, if there are any.
Status print_fresh_starts(const Manifest *before, const Manifest *now, const Ledger *ledger, FILE *out,
                          Error *error);

#endif
