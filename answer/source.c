#include "answer/source.h"

#include "common/folder/folder.h"
#include "common/folder/snapshot.h"
#include "common/job/hash.h"
#include "common/job/holdout.h"
#include "common/model/file.h"
#include "common/model/fit.h"

Status read_folder_open(const char *path, ReadFolder *folder, Error *error) {
    *folder = (ReadFolder){.source = {NULL, NULL}};
    if (!path_is_folder(path) || !folder_has_manifest(path))
        return BAD_INPUT(error, "%s is not a whole output folder, and only that has the weights", path);
    TRY(folder_load_manifest(path, &folder->manifest, error));
    folder->source = (JobSource){&folder->manifest, &folder->journal};
    return journal_open(path, false, &folder->journal, error);
}

void read_folder_close(ReadFolder *folder) {
    if (folder->source.journal)
        journal_close(&folder->journal);
    manifest_free(&folder->manifest);
}

Status source_find_job(JobSource source, const char *id, Job *job, Error *error) {
    uint64_t hash;
    if (!parse_hash(id, "", &hash))
        return BAD_INPUT(error, "'%s' is neither `best` nor a job's id, which has 16 hexadecimal digits", id);
    const Manifest *manifest = source.manifest;
    for (int row = 0; row < manifest->job_count; row++) {
        if (manifest->jobs[row].id == hash) {
            *job = manifest_job(manifest, row);
            return STATUS_OK;
        }
    }
    return BAD_INPUT(error, "%s has no job %s", source.journal->folder, id);
}

static Status load_final_state(JobSource source, const Job *job, Arena *arena, TrainingState *state,
                               Error *error) {
    StateRef ref = ledger_find(&source.journal->ledger, job->id)->state;
    if (!ref.final)
        return BAD_INPUT(error, "they were not kept");
    Shape shape = job_shape(job, manifest_context(source.manifest, job));
    size_t count = shape_parameter_count(&shape);
    float *weights = ARENA_NEW(arena, float, count);
    if (!weights)
        return NO_MEMORY(error);
    // The best weights are stored last, so they are the ones that stay in the array.
    *state = (TrainingState){.lineage = job->lineage,
                             .twin_lineage = job->twin_lineage,
                             .step = ref.step,
                             .parameter_count = count,
                             .slot_count = job_optimizer_slots(job),
                             .weights = weights,
                             .best.weights = job->settings.of[KEY_STOP] == STOP_VALIDATION ? weights : NULL,
                             .arena = arena};
    bool lost;
    Status status = state_load(source.journal->folder, ref, state, &lost, error);
    return status == STATUS_FAILURE && lost ? STATUS_BAD_INPUT : status;
}

static Status fit_as_before(JobSource source, const Job *job, Arena *arena, Encoder *encoder, Error *error) {
    JobContext context = manifest_context(source.manifest, job);
    Snapshot snapshot = {0};
    Status status = snapshot_open_cells(source.journal->folder, context.dataset, &snapshot, error);
    if (status == STATUS_OK)
        status = fit_as_version_2(job, context, &snapshot.samples, arena, encoder, error);
    snapshot_close(&snapshot);
    return status;
}

static Status model_from_state(JobSource source, const Job *job, Arena *arena, Model *model, Error *error) {
    TrainingState state;
    TRY(load_final_state(source, job, arena, &state, error));
    if (!state.encoder.outputs)
        TRY(fit_as_before(source, job, arena, &state.encoder, error));
    return state_model(&state, job, manifest_context(source.manifest, job), arena, model, error);
}

static Status model_from_file(JobSource source, const Job *job, const char *path, Arena *arena, Model *model,
                              Error *error) {
    TRY(model_load(path, arena, model, error));
    Shape shape = job_shape(job, manifest_context(source.manifest, job));
    if (model->shape.inputs != shape.inputs || model->shape.outputs != shape.outputs)
        return BAD_INPUT(error, "%s is of another network; remove it", path);
    return STATUS_OK;
}

Status source_job_model(JobSource source, const Job *job, Arena *arena, Model *model, Error *error) {
    const char *folder = source.journal->folder;
    JobStatus job_status = ledger_find(&source.journal->ledger, job->id)->status;
    if (job_status != JOB_DONE)
        return BAD_INPUT(error, "job %s is %s, and only a job that is done has a model",
                         format_hash(job->id).text, job_status_name(job_status));
    FilePath file = folder_model_path(folder, job->id);
    if (path_exists(file.text) && model_from_file(source, job, file.text, arena, model, error) == STATUS_OK)
        return STATUS_OK;
    Status status = model_from_state(source, job, arena, model, error);
    if (status == STATUS_BAD_INPUT)
        error_add_context(
            error, "job %s needs `ufmsweep run %s --save-models`, which trains it again for its weights",
            format_hash(job->id).text, folder);
    return status;
}

Status source_job_validation(JobSource source, const Job *job, Arena *arena, const float **predictions,
                             Error *error) {
    const DatasetInfo *dataset = manifest_context(source.manifest, job).dataset;
    TrainingState state;
    Status status = load_final_state(source, job, arena, &state, error);
    size_t expected = (size_t)job_held_out(job, dataset).count * job_outputs(job, dataset);
    *predictions = status == STATUS_OK && state.validation_count == expected ? state.validation : NULL;
    return status == STATUS_BAD_INPUT ? STATUS_OK : status;
}
