#include "answer/predict.h"

#include "common/base/macros.h"
#include "common/data/image_file.h"
#include "worker/engine/engine.h"

#include <cblas.h>
#include <string.h>

enum { ENGINE_ROWS = 256, IMAGES_AT_ONCE = 16, VALUES_AT_ONCE = 1 << 20 };

// Rows go through in blocks, so that memory does not grow with their number.
typedef struct {
    const Predictor *predictor;
    MemberSink sink;
    Device *device;
    float *inputs, *outputs, *no_targets;
    double *predicted;
    ImageSize image_size;
    uint8_t *pixels;
    int rows, done, waiting; // of the images: all, those predicted, and those in `pixels`
} Runner;

static void run_linear(const Runner *runner, const Model *model, int count) {
    Layer layer = shape_layer(&model->shape, 0);
    for (size_t row = 0; row < (size_t)count; row++)
        memcpy(runner->outputs + row * layer.outputs, model->weights + layer.bias_at,
               sizeof(float) * layer.outputs);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, layer.outputs, layer.inputs, 1,
                runner->inputs, layer.inputs, model->weights + layer.weight_at, layer.inputs, 1,
                runner->outputs, layer.outputs);
}

static Status run_network(const Runner *runner, const Model *model, int count, Error *error) {
    MemberSpec member = {.outputs = model->shape.outputs,
                         .inputs = {runner->inputs, runner->inputs},
                         .targets = {runner->no_targets, runner->no_targets}};
    int rows = runner->pixels ? IMAGES_AT_ONCE : count;
    PackSpec spec = {
        .architecture = model->shape.architecture,
        .input_count = model->shape.inputs,
        .embedded = model->shape.embedded,
        .rows = {rows, 0},
        .batch_size = MIN(ENGINE_ROWS, rows),
        .activation = model->activation,
        .member_count = 1,
        .members = &member,
        .images = {{runner->pixels, runner->pixels},
                   runner->image_size,
                   .resized = model->image_size.height ? model->image_size : runner->image_size}};
    Pack *pack;
    TRY(pack_create(runner->device, &spec, &pack, error));
    Status status = pack_set_state(pack, 0, model->weights, NULL, error);
    for (int first = 0; first < count && status == STATUS_OK; first += ENGINE_ROWS)
        status = pack_forward(pack, 0, SPLIT_TRAIN, first, MIN(ENGINE_ROWS, count - first),
                              runner->outputs + (size_t)first * member.outputs, NULL, error);
    pack_destroy(pack);
    return status;
}

// The networks of one fold usually do, and lie side by side.
static bool encodes_inputs_alike(const Encoder *a, const Encoder *b) {
    return memcmp((const char *)a->inputs, (const char *)b->inputs, sizeof(InputRule) * a->input_count) == 0;
}

static Status run_block(const Runner *runner, const float *cells, int first, int count, Error *error) {
    const Predictor *predictor = runner->predictor;
    for (int i = 0; i < predictor->member_count; i++) {
        const PredictorMember *member = &predictor->members[i];
        const Model *model = &member->model;
        if (cells && (i == 0 || !encodes_inputs_alike(&model->encoder, &member[-1].model.encoder)))
            encoder_apply(&model->encoder, &predictor->schema, cells, count, runner->inputs);
        if (model->shape.architecture.depth == 0)
            run_linear(runner, model, count);
        else
            TRY(run_network(runner, model, count, error));
        size_t n = (size_t)model->shape.outputs;
        for (size_t row = 0; row < (size_t)count; row++)
            for (size_t target = 0; target < n; target++)
                runner->predicted[row * n + target] =
                    encoder_target(&model->encoder, runner->outputs + row * n, (int)target);
        runner->sink.take(runner->sink.self, member, first, count, runner->predicted);
    }
    return STATUS_OK;
}

static Status run_waiting_images(Runner *runner, Error *error) {
    int first = runner->done, count = runner->waiting;
    runner->done += count;
    runner->waiting = 0;
    if (runner->done > runner->rows)
        return BAD_INPUT(error, IMAGES_CHANGED);
    return count > 0 ? run_block(runner, NULL, first, count, error) : STATUS_OK;
}

static Status take_image(void *self, const uint8_t *pixels, size_t size, Error *error) {
    Runner *runner = self;
    memcpy(runner->pixels + runner->waiting++ * size, pixels, size);
    return runner->waiting < IMAGES_AT_ONCE ? STATUS_OK : run_waiting_images(runner, error);
}

static Status run_images(Runner *runner, const ImageList *images, Arena *arena, Error *error) {
    runner->image_size = images->size;
    if (!(runner->pixels = ARENA_NEW(arena, uint8_t, IMAGES_AT_ONCE * image_bytes(images->size))))
        return NO_MEMORY(error);
    for (int i = 0; i < images->file_count; i++)
        if (image_file_read(images->files[i], images->size, (ImageSink){take_image, runner}, error) !=
            STATUS_OK)
            return STATUS_BAD_INPUT;
    return run_waiting_images(runner, error);
}

static Status run_rows(Runner *runner, const PredictionRows *rows, Arena *arena, Error *error) {
    const Schema *schema = &runner->predictor->schema;
    size_t targets = (size_t)schema->target_names.count;
    int block =
        MAX(IMAGES_AT_ONCE, MIN(rows->count, VALUES_AT_ONCE / (schema->feature_count + 4 * (int)targets)));
    runner->inputs = ARENA_NEW(arena, float, (size_t)block * schema->feature_count);
    runner->outputs = ARENA_NEW(arena, float, block *targets);
    runner->no_targets = ARENA_NEW(arena, float, block *targets);
    runner->predicted = ARENA_NEW(arena, double, block *targets);
    if (!runner->inputs || !runner->outputs || !runner->no_targets || !runner->predicted)
        return NO_MEMORY(error);
    if (rows->images.size.height)
        return run_images(runner, &rows->images, arena, error);
    for (int first = 0; first < rows->count; first += block)
        TRY(run_block(runner, rows->cells + (size_t)first * schema->input_names.count, first,
                      MIN(block, rows->count - first), error));
    return STATUS_OK;
}

Status predictor_run_members(const Predictor *predictor, const PredictionRows *rows, MemberSink sink,
                             Error *error) {
    Runner runner = {predictor, sink, .rows = rows->count};
    TRY(device_open(DEVICE_CPU, 0, &runner.device, error));
    Arena arena = {0};
    Status status = run_rows(&runner, rows, &arena, error);
    arena_free(&arena);
    device_close(runner.device);
    return status;
}

typedef struct {
    double *sums;
    size_t targets;
} WeightedSum;

static void add_to_sum(void *self, const PredictorMember *member, int first, int count,
                       const double *predicted) {
    const WeightedSum *sum = self;
    for (size_t row = (size_t)first; row < (size_t)first + count; row++)
        for (int i = 0; i < member->model.shape.outputs; i++, predicted++)
            sum->sums[row * sum->targets + member->first_target + i] += member->weights[i] * *predicted;
}

Status predictor_run(const Predictor *predictor, const PredictionRows *rows, double *predicted,
                     Error *error) {
    WeightedSum sum = {predicted, (size_t)predictor->schema.target_names.count};
    memset(predicted, 0, sizeof(double) * sum.targets * rows->count);
    return predictor_run_members(predictor, rows, (MemberSink){add_to_sum, &sum}, error);
}

double predictor_size(const Predictor *predictor) {
    double size = 0;
    for (int i = 0; i < predictor->member_count; i++)
        size += (double)shape_parameter_count(&predictor->members[i].model.shape);
    return size;
}
