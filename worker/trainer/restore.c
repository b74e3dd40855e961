#include "worker/trainer/restore.h"

#include "common/folder/folder.h"
#include "common/folder/snapshot.h"
#include "common/job/hash.h"
#include "common/model/file.h"
#include "worker/trainer/member.h"

static double *copy_numbers(Arena *arena, const double *numbers, int count) {
    return numbers ? arena_copy(arena, numbers, sizeof(double) * count) : NULL;
}

// The transforms are fitted again, to the same rows. `scratch` takes the copies of those.
static Status rebuild(const Workload *workload, Arena *scratch, Arena *arena, Model *model, Error *error) {
    Member member;
    TRY(member_prepare(workload, 0, NULL, 0, scratch, &member, error));
    size_t count = shape_parameter_count(&member.shape);
    float *arrays = ARENA_NEW(scratch, float, count *(1 + MAX_OPTIMIZER_SLOTS));
    if (!arrays)
        return NO_MEMORY(error);
    TrainingState state = member_state(&member, member.job->start.step, arrays, arrays + count);
    bool lost;
    if (state_load(workload->folder, member.job->start, &state, &lost, error) != STATUS_OK)
        return STATUS_BAD_INPUT;
    member.best = state.best;
    member.curve = state.curve;
    const float *weights = arena_copy(arena, state_kept_weights(&state), sizeof(float) * count);
    TRY(member_model(workload, &member, weights, arena, model, error));
    model->input.mean = copy_numbers(arena, model->input.mean, member.shape.inputs);
    model->input.scale = copy_numbers(arena, model->input.scale, member.shape.inputs);
    return weights && (!member.input_transform.mean || (model->input.mean && model->input.scale))
               ? STATUS_OK
               : NO_MEMORY(error);
}

static Status restore_from_state(const Manifest *manifest, const char *folder, PackJob job, Arena *arena,
                                 Model *model, Error *error) {
    JobContext context = manifest_context(manifest, &job.job);
    if (context.init)
        job.init = *context.init;
    PackOrder order = {*context.dataset, *context.architecture, .job_count = 1, .jobs = &job};
    Snapshot snapshot = {0};
    Arena scratch = {0};
    Status status = snapshot_open(folder, context.dataset, &snapshot, error);
    if (status == STATUS_OK)
        status = rebuild(&(Workload){&order, folder, &snapshot.samples}, &scratch, arena, model, error);
    arena_free(&scratch);
    snapshot_close(&snapshot);
    return status;
}

Status model_restore(const Manifest *manifest, const Journal *journal, uint64_t id, Arena *arena,
                     Model *model, Error *error) {
    const Job *job = manifest->jobs, *end = job + manifest->job_count;
    while (job < end && job->id != id)
        job++;
    const Record *record = ledger_find(&journal->ledger, id);
    if (job == end)
        return BAD_INPUT(error, "%s has no job %s", journal->folder, format_hash(id).text);
    if (record->status != JOB_DONE)
        return BAD_INPUT(error, "job %s is %s, and only a job that is done has a model", format_hash(id).text,
                         job_status_name(record->status));
    FilePath file = folder_model_path(journal->folder, id);
    if (path_exists(file.text) && model_load(file.text, arena, model, error) == STATUS_OK)
        return STATUS_OK;
    Status status = record->state.final
                        ? restore_from_state(manifest, journal->folder,
                                             (PackJob){*job, .start = record->state}, arena, model, error)
                        : BAD_INPUT(error, "they were not kept");
    if (status != STATUS_OK)
        error_add_context(
            error, "job %s needs `ufmsweep run %s --save-models`, which trains it again for its weights",
            format_hash(id).text, journal->folder);
    return status;
}
