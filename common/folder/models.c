#include "common/folder/models.h"

#include "common/base/signals.h"
#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/model/file.h"

#include <unistd.h>

enum { DAMAGED_SHOWN = 10 };

Status models_list(const char *folder, Map *ids, Error *error) {
    Arena arena = {0};
    TextList names;
    Status status = folder_list(folder_path(folder, FOLDER_MODELS).text, &arena, &names, error);
    for (int i = 0; status == STATUS_OK && i < names.count; i++) {
        uint64_t id;
        if (parse_hash(names.items[i], MODEL_ENDING, &id))
            status = map_put(ids, id, 0, error);
    }
    arena_free(&arena);
    return status;
}

static bool is_done_and_among(const Ledger *ledger, const Map *ids, uint64_t id) {
    return map_get(ids, id) != MAP_ABSENT && ledger_find(ledger, id)->status == JOB_DONE;
}

int models_count(const Manifest *manifest, const Ledger *ledger, const Map *ids) {
    int count = 0;
    for (int row = 0; row < manifest->job_count; row++)
        count += is_done_and_among(ledger, ids, manifest->jobs[row].id);
    return count;
}

Status models_find_sound(const Manifest *manifest, const Journal *journal, Map *ids, Error *error) {
    Map listed = {0};
    Status status = models_list(journal->folder, &listed, error);
    for (int row = 0; status == STATUS_OK && row < manifest->job_count; row++) {
        uint64_t id = manifest->jobs[row].id;
        if (is_done_and_among(&journal->ledger, &listed, id) &&
            !model_is_damaged(folder_model_path(journal->folder, id).text))
            status = map_put(ids, id, 0, error);
    }
    map_free(&listed);
    return status;
}

static Status renew(const Manifest *manifest, const Journal *journal, Lease *lease, const Map *listed,
                    Error *error) {
    Progress progress = lease->holder.progress;
    int count = 0;
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        if (!is_done_and_among(&journal->ledger, listed, job.id))
            continue;
        if (stop_signal_received()) {
            error_write(error, "stopped while checking the models; the same command goes on from here");
            return STATUS_RESUMABLE;
        }
        TRY(lease_beat(lease, &progress, error));
        FilePath path = folder_model_path(journal->folder, job.id);
        if (!model_is_damaged(path.text)) {
            TRY(model_follow_names(path.text, &job, manifest_context(manifest, &job).dataset, error));
            continue;
        }
        if (unlink(path.text) != 0)
            return FAIL_ERRNO(error, "cannot remove the damaged model %s", path.text);
        if (count++ < DAMAGED_SHOWN)
            tell_user("warning: %s is damaged, and is written again", path.text);
    }
    if (count > DAMAGED_SHOWN)
        tell_user("warning: and so are %s", format_count(count - DAMAGED_SHOWN, "more model").text);
    return STATUS_OK;
}

Status models_renew(const Manifest *manifest, const Journal *journal, Lease *lease, Error *error) {
    Map listed = {0};
    Status status = models_list(journal->folder, &listed, error);
    if (status == STATUS_OK)
        status = renew(manifest, journal, lease, &listed, error);
    map_free(&listed);
    return status;
}
