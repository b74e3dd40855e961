#include "common/folder/journal.h"

#include "common/folder/folder.h"
#include "common/folder/frame.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEGMENT_ENDING ".events"

enum { SEGMENT_DIGITS = 8 };

static FilePath segment_path(const Journal *journal, int number) {
    return path_format("%s/%0*d" SEGMENT_ENDING, folder_path(journal->folder, FOLDER_JOURNAL).text,
                       SEGMENT_DIGITS, number);
}

Status journal_replay(Reader segment, Ledger *ledger, int *damaged, Error *error) {
    while (segment.size > 0) {
        Reader payload;
        Event event;
        Status status = frame_take(&segment, FRAME_EVENT, &payload, error);
        if (status == STATUS_FAILURE) {
            frame_skip_damage(&segment, FRAME_EVENT);
            *damaged += segment.size > 0;
            continue;
        }
        TRY(status);
        if (!event_decode(payload, &event))
            return BAD_INPUT(error, "it has an event that this ufmsweep does not know; use a newer one");
        TRY(ledger_apply(ledger, &event, error));
    }
    return STATUS_OK;
}

static Status replay_segment(Journal *journal, int number, Error *error) {
    FilePath path = segment_path(journal, number);
    Mapping *mapping = &journal->segments[journal->segment_count++];
    TRY(file_map(path.text, mapping, error));
    int damaged = 0;
    TRY_IN(journal_replay(mapping_reader(mapping), &journal->ledger, &damaged, error), error, "%s",
           path.text);
    if (damaged)
        tell_user("warning: %s is damaged in %s; whatever was recorded there is trained again", path.text,
                  format_count(damaged, "place").text);
    journal->next_number = number + 1;
    return STATUS_OK;
}

Status journal_open(const char *folder, bool writable, Journal *journal, Error *error) {
    *journal = (Journal){.folder = folder, .writable = writable, .next_number = 1, .descriptor = -1};
    TextList names;
    TRY(folder_list(folder_path(folder, FOLDER_JOURNAL).text, &journal->arena, &names, error));
    journal->segments = ARENA_NEW(&journal->arena, Mapping, names.count);
    if (!journal->segments)
        return NO_MEMORY(error);
    for (int i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strspn(name, "0123456789") == SEGMENT_DIGITS &&
            strcmp(name + SEGMENT_DIGITS, SEGMENT_ENDING) == 0)
            TRY(replay_segment(journal, (int)strtol(name, NULL, 10), error));
    }
    buffer_free(&journal->ledger.unused_checkpoints); // removed long ago
    // A killed run may have written events that it never synced, and files are about to be removed on their
    // word.
    return writable && journal->segment_count > 0
               ? file_sync(segment_path(journal, journal->next_number - 1).text, error)
               : STATUS_OK;
}

void journal_close(Journal *journal) {
    if (journal->folder && journal->descriptor >= 0)
        close(journal->descriptor);
    for (int i = 0; i < journal->segment_count; i++)
        file_unmap(&journal->segments[i]);
    ledger_free(&journal->ledger);
    buffer_free(&journal->uncommitted);
    arena_free(&journal->arena);
    *journal = (Journal){0};
}

void journal_add(Journal *journal, const Event *event) {
    size_t start = frame_begin(&journal->uncommitted);
    event_encode(event, &journal->uncommitted);
    frame_end(&journal->uncommitted, start, FRAME_EVENT);
}

void journal_mark(Journal *journal, EventKind kind, const Record *record) {
    journal_add(journal,
                &(Event){kind, record->id, record->lineage, NUMERICS_REVISION, .status = JOB_PENDING});
}

static Status append_and_sync(Journal *journal, Error *error) {
    FilePath path = segment_path(journal, journal->next_number), parent = path_parent(path.text);
    if (journal->descriptor < 0) {
        TRY(folder_make(parent.text, error));
        journal->descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (journal->descriptor < 0)
            return FAIL_ERRNO(error, "cannot write %s", path.text);
        TRY(file_sync(parent.text, error));
    }
    TRY(file_write_all(journal->descriptor, path.text, buffer_reader(&journal->uncommitted), error));
    return fdatasync(journal->descriptor) == 0 ? STATUS_OK : FAIL_ERRNO(error, "cannot sync %s", path.text);
}

static void remove_unused_checkpoints(Journal *journal) {
    Reader unused = buffer_reader(&journal->ledger.unused_checkpoints);
    while (unused.size > 0 && !unused.failed && journal->writable) {
        StateRef state;
        read_into(&unused, &state, sizeof state);
        if (!ledger_uses_file(&journal->ledger, state.file))
            unlink(state_path(journal->folder, state).text);
    }
    buffer_truncate(&journal->ledger.unused_checkpoints, 0);
}

Status journal_commit(Journal *journal, Error *error) {
    Buffer *events = &journal->uncommitted;
    if (events->size == 0 && !events->failed)
        return STATUS_OK;
    if (journal->broken) // after a failed sync, a later one may succeed and mean nothing
        return FAIL(error, "the journal cannot be written");
    Reader kept = {events->failed ? NULL : arena_copy(&journal->arena, events->bytes, events->size),
                   events->size, false};
    if (!kept.bytes)
        return NO_MEMORY(error);
    journal->broken = journal->writable && append_and_sync(journal, error) != STATUS_OK;
    if (journal->broken)
        return STATUS_FAILURE;
    buffer_truncate(events, 0);
    int damaged = 0;
    TRY(journal_replay(kept, &journal->ledger, &damaged, error));
    remove_unused_checkpoints(journal);
    return STATUS_OK;
}
