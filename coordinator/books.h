// An output folder, held for writing: its lease and its journal.
#ifndef UFM_COORDINATOR_BOOKS_H
#define UFM_COORDINATOR_BOOKS_H

#include "coordinator/lease.h"
#include "coordinator/plan.h"
#include "coordinator/requests.h"

typedef struct {
    const char *folder;
    Lease lease;
    Journal journal;
} Books;

// Refuses an output folder in which a run would replace what a newer version, or the user, has put there.
Status books_check_folder(const char *folder, Error *error);

// Takes the folder, stores the plan in it, records the requests, and clears away what a killed run left.
// Close the books after a failure too.
Status books_open(const char *folder, Plan *plan, const Requests *requests, Books *books, Error *error);

// Forgets the final states of all finished jobs.
Status books_drop_final_states(Books *books, Error *error);

// Removes files of states that nothing refers to, and unfinished temporary files. No trainer may be running.
void books_tidy(const Books *books);
void books_close(Books *books);

#endif
