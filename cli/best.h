// What other commands take from `best`. For a ranking alone, answers_load is enough: a dataset's winning jobs
// are entrant_jobs of its ranking's winner.
#ifndef UFM_CLI_BEST_H
#define UFM_CLI_BEST_H

#include "answer/answer.h"
#include "common/folder/ledger.h"

// With the advice and, where the folder is at hand, the scores on its test rows. Free them in any case.
Status best_find(const char *folder_or_file, Answers *answers, Error *error);

// Prints what `ufmsweep best` prints.
Status best_print(const char *folder_or_file, Error *error);

// The closing table of a run.
Status best_print_summary(const Manifest *manifest, const Ledger *ledger, Error *error);

#endif
