#include "cli/ensemble.h"

#include "common/base/macros.h"
#include "common/data/image_file.h"
#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/results/derive.h"
#include "common/results/fuller.h"
#include "worker/engine/engine.h"
#include "worker/trainer/restore.h"

#include <string.h>

enum { ROWS_AT_ONCE = 256, IMAGES_AT_ONCE = 16 };

typedef struct {
    const Model *model;
    double weight, *sums; // the next row's
    int width, rows_left;
    Pack *pack;
    float *outputs;
    uint8_t *pixels; // the pack's only images, which are replaced batch by batch as the files are read
    int waiting;     // of them, those that are not predicted yet
} Predictor;

Status model_source_open(const char *folder, ModelSource *source, Error *error) {
    *source = (ModelSource){.is_open = false};
    if (!path_is_folder(folder) || !folder_has_manifest(folder))
        return BAD_INPUT(error, "%s is not a whole output folder, and only that has the weights", folder);
    TRY(folder_load_manifest(folder, &source->manifest, error));
    source->is_open = true;
    return journal_open(folder, false, &source->journal, error);
}

Status model_source_load(const char *folder_or_file, ModelSource *source, Answers *answers, Error *error) {
    *source = (ModelSource){.is_open = false};
    *answers = (Answers){.count = 0};
    if (!path_is_folder(folder_or_file) || !folder_has_manifest(folder_or_file))
        return answers_load(folder_or_file, answers, error);
    TRY(model_source_open(folder_or_file, source, error));
    TRY(fuller_warn(&source->journal, &source->manifest, error));
    TRY(results_derive(&source->manifest, &source->journal.ledger, &answers->results, error));
    return answers_rank(folder_or_file, answers, error);
}

void model_source_close(ModelSource *source) {
    if (source->is_open)
        journal_close(&source->journal);
    manifest_free(&source->manifest);
}

Status model_source_get(const ModelSource *source, const char *id, Arena *arena, Model *model, Error *error) {
    uint64_t hash;
    if (!parse_hash(id, "", &hash))
        return BAD_INPUT(error, "'%s' is not a job's id, which has 16 hexadecimal digits", id);
    return model_restore(&source->manifest, &source->journal, hash, arena, model, error);
}

const DatasetInfo *model_source_dataset(const ModelSource *source, const char *name) {
    for (int i = 0; i < source->manifest.dataset_count; i++)
        if (strcmp(source->manifest.datasets[i].name, name) == 0)
            return &source->manifest.datasets[i];
    return NULL;
}

static double in_data_units(const Model *model, const float *outputs, int target) {
    if (!model->target_inverse)
        return outputs[target];
    int n = model->shape.outputs;
    double value = model->target_mean[target];
    for (int j = 0; j < n; j++)
        value += model->target_inverse[target * n + j] * outputs[j];
    return value;
}

static Status add_rows(Predictor *predictor, int first, int count, Error *error) {
    int n = predictor->model->shape.outputs;
    if ((predictor->rows_left -= count) < 0)
        return BAD_INPUT(error, IMAGES_CHANGED);
    TRY(pack_forward(predictor->pack, 0, SPLIT_TRAIN, first, count, predictor->outputs, NULL, error));
    for (int row = 0; row < count; row++, predictor->sums += predictor->width)
        for (int i = 0; i < n; i++)
            predictor->sums[i] +=
                predictor->weight * in_data_units(predictor->model, predictor->outputs + row * n, i);
    return STATUS_OK;
}

static Status add_for_columns(Predictor *predictor, int rows, Error *error) {
    for (int first = 0; first < rows; first += ROWS_AT_ONCE)
        TRY(add_rows(predictor, first, MIN(ROWS_AT_ONCE, rows - first), error));
    return STATUS_OK;
}

static Status take_image(void *self, const uint8_t *pixels, size_t size, Error *error) {
    Predictor *predictor = self;
    memcpy(predictor->pixels + predictor->waiting++ * size, pixels, size);
    if (predictor->waiting < IMAGES_AT_ONCE)
        return STATUS_OK;
    predictor->waiting = 0;
    return add_rows(predictor, 0, IMAGES_AT_ONCE, error);
}

static Status add_for_images(Predictor *predictor, const ImageList *images, Error *error) {
    for (int i = 0; i < images->file_count; i++)
        if (image_file_read(images->files[i], images->size, (ImageSink){take_image, predictor}, error) !=
            STATUS_OK)
            return STATUS_BAD_INPUT;
    return predictor->waiting > 0 ? add_rows(predictor, 0, predictor->waiting, error) : STATUS_OK;
}

static Status scale_inputs(const Model *model, Arena *arena, PredictionInputs *inputs, Error *error) {
    if (!model->input.mean)
        return STATUS_OK;
    int count = model->shape.inputs;
    float *scaled = ARENA_NEW(arena, float, (size_t)inputs->rows *count);
    if (!scaled)
        return NO_MEMORY(error);
    input_transform_apply(&model->input, (Columns){inputs->inputs, inputs->rows, count, count}, scaled);
    inputs->inputs = scaled;
    return STATUS_OK;
}

static Status create_pack(Predictor *predictor, Device *device, PredictionInputs inputs, Arena *arena,
                          Error *error) {
    const Model *model = predictor->model;
    ImageSize size = inputs.images.size;
    int rows = size.height ? IMAGES_AT_ONCE : inputs.rows;
    TRY(scale_inputs(model, arena, &inputs, error));
    const float *no_targets = ARENA_NEW(arena, float, (size_t)rows * model->shape.outputs);
    MemberSpec *member = ARENA_NEW(arena, MemberSpec, 1);
    predictor->outputs = ARENA_NEW(arena, float, ROWS_AT_ONCE * model->shape.outputs);
    predictor->pixels = ARENA_NEW(arena, uint8_t, IMAGES_AT_ONCE * image_bytes(size));
    if (!no_targets || !member || !predictor->outputs || !predictor->pixels)
        return NO_MEMORY(error);
    *member = (MemberSpec){.outputs = model->shape.outputs,
                           .inputs = {inputs.inputs, inputs.inputs},
                           .targets = {no_targets, no_targets}};
    PackSpec spec = {.architecture = model->shape.architecture,
                     .input_count = model->shape.inputs,
                     .rows = {rows, 0},
                     .batch_size = MIN(ROWS_AT_ONCE, rows),
                     .activation = model->activation,
                     .member_count = 1,
                     .members = member,
                     .images = {{predictor->pixels, predictor->pixels},
                                size,
                                .resized = model->image_size.height ? model->image_size : size}};
    TRY(pack_create(device, &spec, &predictor->pack, error));
    return pack_set_state(predictor->pack, 0, model->weights, NULL, error);
}

Status model_add_predictions(const Model *model, const PredictionInputs *inputs, double weight, double *sums,
                             int width, Error *error) {
    Device *device;
    TRY(device_open(DEVICE_CPU, 0, &device, error));
    Arena arena = {0};
    Predictor predictor = {model, weight, .width = width, .rows_left = inputs->rows};
    predictor.sums = sums;
    Status status = create_pack(&predictor, device, *inputs, &arena, error);
    if (status == STATUS_OK)
        status = inputs->images.size.height ? add_for_images(&predictor, &inputs->images, error)
                                            : add_for_columns(&predictor, inputs->rows, error);
    pack_destroy(predictor.pack);
    device_close(device);
    arena_free(&arena);
    return status;
}

// One model at a time is in memory.
static Status add_job(const ModelSource *source, const StudyJob *job, const PredictionInputs *inputs,
                      double weight, double *sums, int width, Error *error) {
    Arena arena = {0};
    Model model;
    Status status = model_source_get(source, job->id, &arena, &model, error);
    if (status == STATUS_OK && (model.shape.outputs != (job->target == ALL_TARGETS ? width : 1) ||
                                model.shape.inputs != inputs->width))
        status = BAD_INPUT(error, "the model file of job %s is of another network; remove it", job->id);
    if (status == STATUS_OK)
        status = model_add_predictions(&model, inputs, weight, sums + MAX(job->target, 0), width, error);
    arena_free(&arena);
    return status;
}

Status ensemble_predict(const ModelSource *source, const RatedSetting *rated, const PredictionInputs *inputs,
                        Arena *arena, double **predicted, Error *error) {
    if (!(*predicted = ARENA_NEW(arena, double, (size_t)inputs->rows * rated->targets)))
        return NO_MEMORY(error);
    for (int target = 0; target < rated_networks(rated); target++) {
        JobList jobs;
        TRY(rated_jobs(rated, target, arena, &jobs, error));
        for (int i = 0; i < jobs.count; i++)
            TRY(add_job(source, jobs.items[i], inputs, 1.0 / jobs.count, *predicted, rated->targets, error));
    }
    return STATUS_OK;
}
