// The truth about an output folder: events, in append-only segments, one for each run that recorded any.
// An event reaches the ledger only once it is synced, so nothing counts as done that a power cut could undo.
#ifndef UFM_FOLDER_JOURNAL_H
#define UFM_FOLDER_JOURNAL_H

#include "common/folder/ledger.h"

typedef struct {
    Ledger ledger;
    const char *folder;
    bool writable; // otherwise events change only the ledger
    bool broken;   // a write has failed
    Arena arena;
    Mapping *segments;
    int segment_count, next_number, descriptor;
    Buffer uncommitted;
} Journal;

// Replays the folder, which need not exist. A torn tail is dropped; damage elsewhere is skipped with a
// warning. Only the holder of the lease may open it as writable. Close it after a failure too.
Status journal_open(const char *folder, bool writable, Journal *journal, Error *error);
void journal_close(Journal *journal);

// Replays one segment's bytes, which must outlive the ledger.
Status journal_replay(Reader segment, Ledger *ledger, int *damaged, Error *error);

void journal_add(Journal *journal, const Event *event);

// An event without an outcome or a state, about a known job.
void journal_mark(Journal *journal, EventKind kind, const Record *record);

// Writes, syncs and applies what was added, and removes the checkpoints that it supersedes.
Status journal_commit(Journal *journal, Error *error);

#endif
