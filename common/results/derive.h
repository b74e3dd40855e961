// Derives the content of results.h5 from a manifest and a ledger.
#ifndef UFM_RESULTS_DERIVE_H
#define UFM_RESULTS_DERIVE_H

#include "common/folder/ledger.h"
#include "common/results/results.h"

// The caller frees the results, after a failure too.
Status results_derive(const Manifest *manifest, const Ledger *ledger, Results *results, Error *error);

// What is recorded at this moment in an output folder, or what a results file holds.
Status results_load(const char *folder_or_file, Results *results, Error *error);

#endif
