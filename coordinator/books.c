#include "coordinator/books.h"

#include "common/base/macros.h"
#include "common/job/hash.h"
#include "common/results/file.h"
#include "common/store/folder.h"
#include "coordinator/fuller.h"

#include <string.h>
#include <unistd.h>

// The folder may hold the user's own files too, so only names of our making count.
static bool is_our_temporary(const char *name) {
    bool ours = strncmp(name, FOLDER_RESULTS ".", strlen(FOLDER_RESULTS ".")) == 0 ||
                strncmp(name, FOLDER_MANIFEST ".", strlen(FOLDER_MANIFEST ".")) == 0 ||
                strspn(name, "0123456789abcdef") == 16;
    return ours && text_ends_with(name, TEMPORARY_ENDING);
}

// A model is stale once its job is no longer done, as after --rerun.
static bool is_needless(const Books *books, const char *part, const char *name) {
    const Ledger *ledger = &books->journal.ledger;
    StateRef state;
    uint64_t id;
    if (strcmp(part, FOLDER_STATES) == 0 && state_parse_name(name, &state))
        return !ledger_uses_file(ledger, state.file);
    if (strcmp(part, FOLDER_MODELS) == 0 && parse_hash(name, MODEL_ENDING, &id))
        return ledger_find(ledger, id)->own_state_only && ledger_find(ledger, id)->status == JOB_PENDING;
    return is_our_temporary(name);
}

void books_tidy(const Books *books) {
    static const char *const parts[] = {"", FOLDER_INPUTS, FOLDER_STATES, FOLDER_MODELS};
    for (int i = 0; i < COUNT_OF(parts) && !books->journal.broken; i++) {
        Arena arena = {0};
        TextList names;
        Error ignored;
        FilePath part = folder_path(books->folder, parts[i]);
        folder_list(part.text, &arena, &names, &ignored);
        for (int j = 0; j < names.count; j++)
            if (is_needless(books, parts[i], names.items[j]))
                unlink(path_format("%s/%s", part.text, names.items[j]).text);
        arena_free(&arena);
    }
}

Status books_check_folder(const char *folder, Error *error) {
    if (path_exists(folder) && !path_is_folder(folder))
        return BAD_INPUT(error, "%s is a file, so it cannot be the output folder; choose another with -o",
                         folder);
    TRY(folder_check_manifest(folder, error));
    Results results = {0};
    Status status = results_read(folder_path(folder, FOLDER_RESULTS).text, true, &results, error);
    bool newer = results_are_newer(&results);
    results_free(&results);
    return newer ? status : STATUS_OK;
}

Status books_open(const char *folder, Plan *plan, const Requests *requests, Books *books, Error *error) {
    *books = (Books){.folder = folder};
    TRY(requests_check(requests, error));
    TRY(lease_take(folder, &books->lease, error));
    TRY(journal_open(folder, true, &books->journal, error));
    TRY(fuller_keep(&books->journal, error));
    TRY(plan_store(plan, folder, error));
    TRY(requests_apply(requests, &plan->manifest, &books->journal, error));
    books_tidy(books);
    return STATUS_OK;
}

Status books_drop_final_states(Books *books, Error *error) {
    const Ledger *ledger = &books->journal.ledger;
    for (int i = 0; i < ledger->count; i++)
        if (ledger->records[i].state.final)
            journal_mark(&books->journal, EVENT_STATE_GONE, &ledger->records[i]);
    return journal_commit(&books->journal, error);
}

void books_close(Books *books) {
    journal_close(&books->journal);
    lease_release(&books->lease);
}
