#include "common/results/fuller.h"

#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/results/file.h"

#include <stdio.h>
#include <string.h>

// --rerun and --retry-failed also make a finished job pending, but they leave a record of that.
static bool is_lost(const Ledger *ledger, uint64_t id, const char *status_in_file) {
    const Record *record = ledger_find(ledger, id);
    if (record->status != JOB_PENDING || record->own_state_only)
        return false;
    return strcmp(status_in_file, job_status_name(JOB_DONE)) == 0 ||
           strcmp(status_in_file, job_status_name(JOB_DIVERGED)) == 0 ||
           (strcmp(status_in_file, job_status_name(JOB_FAILED)) == 0 && record->id != id);
}

// Of the ids in `wanted`, or of all if that is NULL.
static int count_lost(const char *path, const Ledger *ledger, const Map *wanted) {
    Results results = {0};
    int count = 0;
    if (results_read_statuses(path, &results)) {
        const Array *ids = results_find(&results, "/jobs", "id"),
                    *statuses = results_find(&results, "/jobs", "status");
        for (size_t row = 0; row < ids->shape[0]; row++) {
            uint64_t id;
            count += parse_hash(array_text(ids, row), "", &id) &&
                     (!wanted || map_get(wanted, id) != MAP_ABSENT) &&
                     is_lost(ledger, id, array_text(statuses, row));
        }
    }
    results_free(&results);
    return count;
}

Status fuller_keep(const Journal *journal, Error *error) {
    FilePath path = folder_path(journal->folder, FOLDER_RESULTS);
    int lost = count_lost(path.text, &journal->ledger, NULL);
    if (lost == 0)
        return STATUS_OK;
    FilePath kept = folder_free_results_path(journal->folder);
    if (rename(path.text, kept.text) != 0)
        return FAIL_ERRNO(error, "cannot keep the earlier results as %s", kept.text);
    tell_user("warning: the earlier results have %s that the journal has lost, and are kept as %s",
              format_count(lost, "finished job").text, kept.text);
    return file_sync(journal->folder, error);
}

static void name_fullest(const Journal *journal, TextList names, const Map *pending) {
    FilePath fullest = {""};
    int most = 0;
    for (int i = 0; i < names.count; i++) {
        FilePath path = folder_path(journal->folder, names.items[i]);
        int lost =
            folder_is_results_name(names.items[i]) ? count_lost(path.text, &journal->ledger, pending) : 0;
        if (lost > most) {
            most = lost;
            fullest = path;
        }
    }
    if (most > 0)
        tell_user(
            "warning: %s has %s that the journal has lost, shown here as pending; `report` and `export` "
            "also take that file",
            fullest.text, format_count(most, "finished job").text);
}

static Status gather_pending(const Manifest *manifest, const Ledger *ledger, Map *ids, Error *error) {
    for (const JobRow *job = manifest->jobs; job < manifest->jobs + manifest->job_count; job++)
        if (ledger_find(ledger, job->id)->status == JOB_PENDING)
            TRY(map_put(ids, job->id, 0, error));
    return STATUS_OK;
}

Status fuller_warn(const Journal *journal, const Manifest *manifest, Error *error) {
    Map pending = {0};
    Arena arena = {0};
    TextList names = {0};
    Status status = gather_pending(manifest, &journal->ledger, &pending, error);
    if (status == STATUS_OK && pending.count > 0)
        status = folder_list(journal->folder, &arena, &names, error);
    name_fullest(journal, names, &pending);
    arena_free(&arena);
    map_free(&pending);
    return status;
}
