#include "coordinator/held_folder.h"

#include "common/base/macros.h"
#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/results/file.h"
#include "common/results/fuller.h"
#include "coordinator/plan/halving.h"
#include "coordinator/slurm/queue.h"

#include <string.h>
#include <unistd.h>

// The folder may hold the user's own files too, so only names of our making count.
static bool is_our_temporary(const char *name) {
    bool ours = strncmp(name, FOLDER_RESULTS ".", strlen(FOLDER_RESULTS ".")) == 0 ||
                strncmp(name, FOLDER_MANIFEST ".", strlen(FOLDER_MANIFEST ".")) == 0 ||
                strncmp(name, FOLDER_PREDICTOR ".", strlen(FOLDER_PREDICTOR ".")) == 0 ||
                strncmp(name, "sweep.yaml.", strlen("sweep.yaml.")) == 0 ||
                strspn(name, "0123456789abcdef") == 16;
    return ours && text_ends_with(name, TEMPORARY_ENDING);
}

// A model is stale once its job is no longer done, as after --rerun.
static bool is_needless(const HeldFolder *held, const char *part, const char *name) {
    const Ledger *ledger = &held->journal.ledger;
    StateRef state;
    uint64_t id;
    if (strcmp(part, FOLDER_STATES) == 0 && state_parse_name(name, &state))
        return !ledger_uses_file(ledger, state.file);
    if (strcmp(part, FOLDER_MODELS) == 0 && parse_hash(name, MODEL_ENDING, &id))
        return ledger_find(ledger, id)->own_state_only && ledger_find(ledger, id)->status == JOB_PENDING;
    return is_our_temporary(name);
}

void held_folder_tidy(const HeldFolder *held) {
    static const char *const parts[] = {"", FOLDER_INPUTS, FOLDER_STATES, FOLDER_MODELS};
    for (int i = 0; i < COUNT_OF(parts) && !held->journal.broken; i++) {
        Arena arena = {0};
        TextList names;
        Error ignored;
        FilePath part = folder_path(held->folder, parts[i]);
        folder_list(part.text, &arena, &names, &ignored);
        for (int j = 0; j < names.count; j++)
            if (is_needless(held, parts[i], names.items[j]))
                unlink(path_format("%s/%s", part.text, names.items[j]).text);
        arena_free(&arena);
    }
}

Status held_folder_check_folder(const char *folder, Error *error) {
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

Status held_folder_open(const char *folder, HeldFolder *held, Error *error) {
    *held = (HeldFolder){.folder = folder};
    TRY(lease_take(folder, slurm_job_has_ended, &held->lease, error));
    TRY(journal_open(folder, true, &held->journal, error));
    return fuller_keep(&held->journal, error);
}

Status held_folder_adopt(HeldFolder *held, Plan *plan, const EarlierWork *earlier, Error *error) {
    TRY(plan_store(plan, held->folder, error));
    TRY(earlier_work_apply(earlier, &plan->manifest, &held->journal, error));
    TRY(halving_review(&plan->manifest, &held->journal, error));
    held_folder_tidy(held);
    return STATUS_OK;
}

Status held_folder_drop_final_states(HeldFolder *held, Error *error) {
    const Ledger *ledger = &held->journal.ledger;
    for (int i = 0; i < ledger->count; i++)
        if (ledger->records[i].state.final ||
            (ledger->records[i].state.file && ledger->records[i].status == JOB_PRUNED))
            journal_mark(&held->journal, EVENT_STATE_GONE, &ledger->records[i]);
    return journal_commit(&held->journal, error);
}

void held_folder_close(HeldFolder *held) {
    journal_close(&held->journal);
    lease_release(&held->lease);
}
