// An output folder, held for writing: its lease and its journal.
#ifndef UFM_COORDINATOR_HELD_FOLDER_H
#define UFM_COORDINATOR_HELD_FOLDER_H

#include "common/folder/lease.h"
#include "coordinator/plan/earlier.h"
#include "coordinator/plan/plan.h"

typedef struct {
    const char *folder;
    Lease lease;
    Journal journal;
} HeldFolder;

// Refuses an output folder in which a run would replace what a newer version, or the user, has put there.
Status held_folder_check_folder(const char *folder, Error *error);

// Close it after a failure too.
Status held_folder_open(const char *folder, HeldFolder *held, Error *error);

// Stores the plan in it, records what is asked of earlier work, and clears away what a killed run left.
Status held_folder_adopt(HeldFolder *held, Plan *plan, const EarlierWork *earlier, Error *error);

// Forgets the final states of all finished and pruned jobs.
Status held_folder_drop_final_states(HeldFolder *held, Error *error);

// Removes files of states that nothing refers to, and unfinished temporary files. No trainer may be running.
void held_folder_tidy(const HeldFolder *held);
void held_folder_close(HeldFolder *held);

#endif
