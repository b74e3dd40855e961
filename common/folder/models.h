// The models that an output folder holds.
#ifndef UFM_FOLDER_MODELS_H
#define UFM_FOLDER_MODELS_H

#include "common/folder/journal.h"
#include "common/folder/lease.h"

// The ids that have a file, by one listing, since a cluster's file system is slow to answer for each job.
Status models_list(const char *folder, Map *ids, Error *error);

// The ids of the manifest's done jobs whose model is there and undamaged. It reads them all.
Status models_find_sound(const Manifest *manifest, const Journal *journal, Map *ids, Error *error);

// Removes the damaged models of the manifest's done jobs, with a warning, so that they count as missing, and
// gives the others their columns' present names.
Status models_renew(const Manifest *manifest, const Journal *journal, Lease *lease, Error *error);

// The number of the manifest's rows that are done and among `ids`.
int models_count(const Manifest *manifest, const Ledger *ledger, const Map *ids);

#endif
