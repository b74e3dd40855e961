#include "answer/noise.h"

#include "common/base/macros.h"
#include "common/model/fit.h"
#include "worker/engine/engine.h"

#include <math.h>
#include <string.h>

enum { HALVES = 2, WIDTH = 16, BATCH = 32, EPOCHS = 24, EPOCHS_BETWEEN_CHECKS = 3 };
enum { FEWEST_ROWS = 64, ROWS_PER_FEATURE = 2 }; // in each half

static const float LEARNING_RATE = 0.01f, WEIGHT_DECAY = 0.1f;

typedef struct {
    int count, *places; // in the sample
    float *inputs, *sizes;
} Half;

typedef struct {
    Arena scratch;
    Device *device;
    Shape shape;
    Half halves[HALVES];
} Learner;

static Status divide_rows(Learner *learner, const DatasetInfo *dataset, const RowSample *sample,
                          Error *error) {
    for (Half *half = learner->halves; half < learner->halves + HALVES; half++)
        if (!(half->places = ARENA_NEW(&learner->scratch, int, sample->count)))
            return NO_MEMORY(error);
    for (int i = 0, groups = 0; i < sample->count; i++) {
        groups +=
            i > 0 && group_of_row(dataset, sample->rows[i]) != group_of_row(dataset, sample->rows[i - 1]);
        Half *half = &learner->halves[groups % HALVES];
        half->places[half->count++] = i;
    }
    return STATUS_OK;
}

static Status fill_half(Learner *learner, const Schema *schema, const Encoder *encoder, const float *cells,
                        const float *sizes, Half *half, Error *error) {
    size_t inputs = (size_t)learner->shape.inputs, outputs = (size_t)learner->shape.outputs;
    half->inputs = ARENA_NEW(&learner->scratch, float, inputs * half->count);
    half->sizes = ARENA_NEW(&learner->scratch, float, outputs * half->count);
    if (!half->inputs || !half->sizes)
        return NO_MEMORY(error);
    for (int i = 0; i < half->count; i++) {
        size_t place = (size_t)half->places[i];
        encoder_apply(encoder, schema, cells + place * schema->input_names.count, 1,
                      half->inputs + i * inputs);
        memcpy(half->sizes + i * outputs, sizes + place * outputs, sizeof(float) * outputs);
    }
    return STATUS_OK;
}

// `weights` go from the first ones to those that did best on the other half.
static Status train(Pack *pack, const PackSpec *spec, float *weights, Error *error) {
    int outputs = spec->members->outputs;
    int64_t steps = (int64_t)EPOCHS_BETWEEN_CHECKS * steps_per_epoch(spec), diverged_at;
    double least = INFINITY, errors[MAX_TARGETS];
    TRY(pack_set_state(pack, 0, weights, NULL, error));
    for (int check = 0; check < EPOCHS / EPOCHS_BETWEEN_CHECKS; check++) {
        TRY(pack_train(pack, check * steps, steps, &diverged_at, error));
        TRY(pack_evaluate_member(pack, 0, SPLIT_VALIDATION, errors, error));
        double sum = 0;
        for (int i = 0; i < outputs; i++)
            sum += errors[i];
        if (sum < least)
            TRY(pack_get_state(pack, 0, weights, NULL, error));
        least = fmin(least, sum);
    }
    return pack_set_state(pack, 0, weights, NULL, error);
}

static Status learn_half(Learner *learner, int which, float *weights, float *guesses, Error *error) {
    const Half *own = &learner->halves[which], *other = &learner->halves[1 - which];
    size_t outputs = (size_t)learner->shape.outputs;
    MemberSpec member = {.outputs = learner->shape.outputs,
                         .shuffle = true,
                         .inputs = {[SPLIT_TRAIN] = own->inputs, [SPLIT_VALIDATION] = other->inputs},
                         .targets = {[SPLIT_TRAIN] = own->sizes, [SPLIT_VALIDATION] = other->sizes},
                         .learning_rate = LEARNING_RATE,
                         .beta1 = 0.9,
                         .beta2 = 0.95,
                         .epsilon = 1e-8,
                         .weight_decay = WEIGHT_DECAY,
                         .schedule = SCHEDULE_COSINE};
    PackSpec spec = {.architecture = learner->shape.architecture,
                     .input_count = learner->shape.inputs,
                     .rows = {[SPLIT_TRAIN] = own->count, [SPLIT_VALIDATION] = other->count},
                     .batch_size = BATCH,
                     .epochs = EPOCHS,
                     .activation = ACTIVATION_SILU,
                     .optimizer = OPTIMIZER_ADAMW,
                     .member_count = 1,
                     .members = &member};
    float *said = ARENA_NEW(&learner->scratch, float, outputs * other->count);
    if (!said)
        return NO_MEMORY(error);
    draw_initial_weights(&learner->shape, (uint64_t)which, 0, weights);
    Pack *pack;
    TRY(pack_create(learner->device, &spec, &pack, error));
    Status status = train(pack, &spec, weights, error);
    if (status == STATUS_OK)
        status = pack_forward(pack, 0, SPLIT_VALIDATION, 0, other->count, said, NULL, error);
    pack_destroy(pack);
    for (int i = 0; i < other->count; i++)
        memcpy(guesses + other->places[i] * outputs, said + i * outputs, sizeof(float) * outputs);
    return status;
}

// The two networks share one encoder.
static Status learn(Learner *learner, const RowSample *sample, const float *sizes, Arena *arena,
                    Predictor *noise, float *guesses, Error *error) {
    const Schema *schema = &noise->schema;
    Model model = {.shape = learner->shape, .activation = ACTIVATION_SILU, .names_activation = true};
    Samples rows = {
        .input_count = schema->input_names.count, .rows = {sample->count}, .inputs = {sample->cells}};
    TRY(encoder_start(model.shape.inputs, model.shape.outputs, arena, &model.encoder, error));
    TRY(fit_inputs(schema, &rows, INPUT_SCALING_ROBUST, &model.encoder, error));
    for (Half *half = learner->halves; half < learner->halves + HALVES; half++)
        TRY(fill_half(learner, schema, &model.encoder, sample->cells, sizes, half, error));
    TRY(device_open(DEVICE_CPU, 0, &learner->device, error));
    for (int which = 0; which < HALVES; which++) {
        float *weights = ARENA_NEW(arena, float, shape_parameter_count(&model.shape));
        if (!(model.weights = weights))
            return NO_MEMORY(error);
        TRY(learn_half(learner, which, weights, guesses, error));
        TRY(predictor_add(noise, &model, 0, 1.0 / HALVES, arena, error));
    }
    return STATUS_OK;
}

Status noise_learn(const DatasetInfo *dataset, const RowSample *sample, const float *sizes, Arena *arena,
                   Predictor **noise, float *guesses, Error *error) {
    const Schema *schema = &dataset->schema;
    Learner learner = {.shape = {{.depth = 2, .widths = {WIDTH, WIDTH}},
                                 schema->feature_count,
                                 .outputs = schema->target_names.count}};
    *noise = NULL;
    Status status = divide_rows(&learner, dataset, sample, error);
    int rows = MIN(learner.halves[0].count, learner.halves[1].count);
    if (status == STATUS_OK && rows >= MAX(FEWEST_ROWS, ROWS_PER_FEATURE * schema->feature_count)) {
        *noise = arena_copy(arena, &(Predictor){.schema = *schema}, sizeof(Predictor));
        status = *noise ? learn(&learner, sample, sizes, arena, *noise, guesses, error) : NO_MEMORY(error);
    }
    if (learner.device)
        device_close(learner.device);
    arena_free(&learner.scratch);
    return status;
}

void noise_set_power(Predictor *noise, int target, double power) {
    noise->members[0].model.encoder.outputs[target] =
        (OutputRule){.scale = power, .least = -INFINITY, .is_logarithm = true};
}
