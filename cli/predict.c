// `ufmsweep predict`: the network runs on the same engine that trained it, as a pack of one that never steps.
// Rows go through in batches, and each is printed as it comes.
#include "cli/commands.h"

#include "cli/data_options.h"
#include "common/data/image_file.h"
#include "common/model/file.h"
#include "common/results/export.h"
#include "worker/engine/engine.h"

#include <string.h>

enum { ROWS_AT_ONCE = 256, IMAGES_AT_ONCE = 16 };

typedef struct {
    const Model *model;
    Pack *pack;
    float *outputs;
    uint8_t *pixels; // the pack's only images, which are replaced batch by batch as the files are read
    int waiting;     // of them, those that are not printed yet
} Predictor;

static Status read_inputs(const Arguments *arguments, const Model *model, Arena *arena, Dataset *dataset,
                          Error *error) {
    DatasetSpec spec;
    TRY(data_spec_read(arguments, arguments->operands[1], &spec, error));
    spec.bad_row_remedy = "take the row out";
    TRY(option_list(arguments, "--inputs", arena, &spec.inputs, error));
    if (spec.inputs.count == 0 && model->input_names.count > 0) {
        spec.inputs = model->input_names;
        spec.where[DATASET_INPUTS] = "the inputs that the model was trained on (--inputs chooses others)";
    }
    TRY(dataset_load_inputs(&spec, arena, dataset, error));
    tell_of_data(dataset);
    const Samples *samples = &dataset->samples;
    bool resnet = model->shape.architecture.kind == ARCHITECTURE_RESNET18;
    if (resnet != (dataset->images.size.height > 0))
        return BAD_INPUT(error, "the model takes %s, but %s gives %s",
                         resnet ? "images" : "columns of numbers", spec.path, resnet ? "none" : "images");
    if (samples->input_count != model->shape.inputs)
        return BAD_INPUT(error, "the model takes %s, but %s gives %d; choose them with --inputs",
                         format_count(model->shape.inputs, "input").text, spec.path, samples->input_count);
    return STATUS_OK;
}

static Status scale_inputs(const Model *model, Arena *arena, Samples *samples, Error *error) {
    if (!model->input.mean)
        return STATUS_OK;
    int rows = samples->rows[SPLIT_TRAIN], count = samples->input_count;
    float *scaled = ARENA_NEW(arena, float, (size_t)rows *count);
    if (!scaled)
        return NO_MEMORY(error);
    input_transform_apply(&model->input, (Columns){samples->inputs[SPLIT_TRAIN], rows, count, count}, scaled);
    samples->inputs[SPLIT_TRAIN] = scaled;
    return STATUS_OK;
}

static void print_header(const Model *model) {
    for (int i = 0; i < model->shape.outputs; i++) {
        fputs(i ? "," : "", stdout);
        if (model->target_names.count > 0)
            csv_put_text(model->target_names.items[i], stdout);
        else
            printf("output_%d", i);
    }
    putchar('\n');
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

static Status print_rows(const Predictor *predictor, int first, int count, Error *error) {
    int n = predictor->model->shape.outputs;
    TRY(pack_forward(predictor->pack, 0, SPLIT_TRAIN, first, count, predictor->outputs, NULL, error));
    for (int row = 0; row < count; row++)
        for (int i = 0; i < n; i++)
            printf("%.9g%c", in_data_units(predictor->model, predictor->outputs + row * n, i),
                   i + 1 < n ? ',' : '\n');
    return STATUS_OK;
}

static Status print_for_columns(const Predictor *predictor, int rows, Error *error) {
    for (int first = 0; first < rows && !ferror(stdout); first += ROWS_AT_ONCE)
        TRY(print_rows(predictor, first, MIN(ROWS_AT_ONCE, rows - first), error));
    return STATUS_OK;
}

static Status take_image(void *self, const uint8_t *pixels, size_t size, Error *error) {
    Predictor *predictor = self;
    memcpy(predictor->pixels + predictor->waiting++ * size, pixels, size);
    if (predictor->waiting < IMAGES_AT_ONCE)
        return STATUS_OK;
    predictor->waiting = 0;
    return print_rows(predictor, 0, IMAGES_AT_ONCE, error);
}

static Status print_for_images(Predictor *predictor, const ImageList *images, Error *error) {
    for (int i = 0; i < images->file_count && !ferror(stdout); i++)
        if (image_file_read(images->files[i], images->size, (ImageSink){take_image, predictor}, error) !=
            STATUS_OK)
            return STATUS_BAD_INPUT;
    return predictor->waiting > 0 ? print_rows(predictor, 0, predictor->waiting, error) : STATUS_OK;
}

static Status print_predictions(Predictor *predictor, const Dataset *dataset, Error *error) {
    TRY(pack_set_state(predictor->pack, 0, predictor->model->weights, NULL, error));
    print_header(predictor->model);
    return dataset->images.size.height
               ? print_for_images(predictor, &dataset->images, error)
               : print_for_columns(predictor, dataset->samples.rows[SPLIT_TRAIN], error);
}

static Status run_network(const Model *model, const Dataset *dataset, Arena *arena, Error *error) {
    ImageSize size = dataset->images.size;
    int rows = size.height ? IMAGES_AT_ONCE : dataset->samples.rows[SPLIT_TRAIN];
    const float *inputs = dataset->samples.inputs[SPLIT_TRAIN];
    const float *no_targets = ARENA_NEW(arena, float, (size_t)rows * model->shape.outputs);
    Predictor predictor = {model, .outputs = ARENA_NEW(arena, float, ROWS_AT_ONCE * model->shape.outputs),
                           .pixels = ARENA_NEW(arena, uint8_t, IMAGES_AT_ONCE * image_bytes(size))};
    if (!no_targets || !predictor.outputs || !predictor.pixels)
        return NO_MEMORY(error);
    MemberSpec member = {
        .outputs = model->shape.outputs, .inputs = {inputs, inputs}, .targets = {no_targets, no_targets}};
    PackSpec spec = {.architecture = model->shape.architecture,
                     .input_count = model->shape.inputs,
                     .rows = {rows, 0},
                     .batch_size = MIN(ROWS_AT_ONCE, rows),
                     .activation = model->activation,
                     .member_count = 1,
                     .members = &member,
                     .images = {{predictor.pixels, predictor.pixels},
                                size,
                                .resized = model->image_size.height ? model->image_size : size}};
    Device *device;
    TRY(device_open(DEVICE_CPU, 0, &device, error));
    Status status = pack_create(device, &spec, &predictor.pack, error);
    if (status == STATUS_OK)
        status = print_predictions(&predictor, dataset, error);
    pack_destroy(predictor.pack);
    device_close(device);
    return status;
}

static Status predict(const Arguments *arguments, Arena *arena, Error *error) {
    Model model;
    Dataset dataset;
    TRY(model_load(arguments->operands[0], arena, &model, error));
    if (model.shape.outputs == 0)
        return BAD_INPUT(error, "%s has no last layer of 1 to %d outputs", arguments->operands[0],
                         MAX_TARGETS);
    TRY(read_inputs(arguments, &model, arena, &dataset, error));
    TRY(scale_inputs(&model, arena, &dataset.samples, error));
    return run_network(&model, &dataset, arena, error);
}

static Status run(const Arguments *arguments, Error *error) {
    Arena arena = {0};
    Status status = predict(arguments, &arena, error);
    arena_free(&arena);
    return status;
}

static const Option OPTIONS[] = {{"--inputs", "NAME,...",
                                  "names, patterns or numbers of columns; by default those it was trained on",
                                  NULL}};

const Command PREDICT_COMMAND = {"predict",
                                 "MODEL DATA [OPTION...]",
                                 "Print a saved model's predictions as CSV, in the data file's units.\n"
                                 "`ufmsweep run --save-models` writes the models.",
                                 2,
                                 2,
                                 {OPTIONS, COUNT_OF(OPTIONS)},
                                 .shared = {&TABLE_OPTIONS},
                                 .run = run};
