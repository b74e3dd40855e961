// Holds a pack's data and model in a back end's memory, and drives its steps and its evaluation.
// The host waits for the back end once a call, when it fetches the result.
#include "worker/engine/plain.h"

#include "worker/engine/arithmetic.h"
#include "worker/engine/pack_model.h"

#include <stdlib.h>

// A step differs from another only in its number, which the back end counts, and in the size of its batch.
typedef enum { FULL_BATCH, SHORT_BATCH, BATCH_SIZES } BatchSize;

typedef struct {
    const Operations *operations;
    void *context;
    const PackSpec *spec; // the caller's
    Memory memory;
    DevicePack pack;
    PackModel model;
    Batch batch; // its rows are the capacity
    double *error_sums;
    Tensor kept;            // a second copy of the parameters' values, once room has been made for it
    int64_t *none_diverged; // [members]: copying this resets diverged_at, where an upload would wait
    int64_t counted_step;   // what the back end's counter will hold once the operations so far have run
    void *staging;          // on the host, for anything that is padded on the back end
    void *recordings[BATCH_SIZES];
} Plain;

static size_t error_sums_bytes(const Plain *plain) {
    return sizeof(double) * plain->spec->member_count * plain->pack.outputs;
}

static Status mirror_member(Plain *plain, const MemberSpec *host, MemberSpec *member, Error *error) {
    *member = *host;
    for (int split = 0; split < SPLIT_COUNT; split++) {
        size_t column = sizeof(float) * plain->spec->rows[split];
        TRY(memory_mirror(&plain->memory, host->inputs[split], column * plain->pack.spec.input_count,
                          (const void **)&member->inputs[split], error));
        TRY(memory_mirror(&plain->memory, host->targets[split], column * host->outputs,
                          (const void **)&member->targets[split], error));
        TRY(memory_mirror(&plain->memory, host->row_weights[split], column,
                          (const void **)&member->row_weights[split], error));
    }
    size_t bytes = sizeof(double) * host->outputs * host->outputs;
    return memory_mirror(&plain->memory, host->error_map, bytes, (const void **)&member->error_map, error);
}

static Status mirror_spec(Plain *plain, Error *error) {
    const PackSpec *host = plain->spec;
    PackSpec *spec = &plain->pack.spec;
    *spec = *host;
    spec->input_count = is_resnet(host) ? 0 : host->input_count; // images stay on the host
    MemberSpec *members;
    TRY(memory_allocate(&plain->memory, sizeof *members * host->member_count, (void **)&members, error));
    spec->members = members;
    for (int m = 0; m < host->member_count; m++) {
        MemberSpec member;
        TRY(mirror_member(plain, &host->members[m], &member, error));
        plain->operations->upload(plain->context, &members[m], &member, sizeof member);
    }
    return STATUS_OK;
}

static Status create_batch(Plain *plain, Error *error) {
    Batch *batch = &plain->batch;
    int members = plain->spec->member_count;
    batch->rows = pack_model_capacity(plain->spec);
    size_t inputs = (size_t)batch->rows * plain->pack.spec.input_count;
    size_t outputs = (size_t)batch->rows * plain->pack.outputs;
    batch->inputs.bf16 = plain->pack.stores_bf16 && plain->spec->embedded == 0; // or no product reads them
    batch->predictions_gradient.bf16 = plain->pack.stores_bf16;
    TRY(memory_tensor(&plain->memory, members, inputs, &batch->inputs, error));
    TRY(memory_tensor(&plain->memory, members, outputs, &batch->targets, error));
    TRY(memory_tensor(&plain->memory, members, outputs, &batch->predictions, error));
    return memory_tensor(&plain->memory, members, outputs, &batch->predictions_gradient, error);
}

// Reports a failure among the operations so far.
static Status wait_for_backend(Plain *plain, Error *error) {
    int64_t step;
    return plain->operations->download(plain->context, &step, plain->pack.step, sizeof step, error);
}

static Status create_divergence_notes(Plain *plain, Error *error) {
    size_t bytes = sizeof(int64_t) * plain->spec->member_count;
    TRY(memory_allocate(&plain->memory, bytes, (void **)&plain->pack.diverged_at, error));
    TRY(memory_allocate(&plain->memory, bytes, (void **)&plain->none_diverged, error));
    int64_t *none = malloc(bytes);
    if (!none)
        return NO_MEMORY(error);
    for (int m = 0; m < plain->spec->member_count; m++)
        none[m] = NOT_DIVERGED;
    plain->operations->upload(plain->context, plain->none_diverged, none, bytes);
    free(none);
    return STATUS_OK;
}

static Status build(Plain *plain, Error *error) {
    Memory *memory = &plain->memory;
    DevicePack *pack = &plain->pack;
    pack->outputs = widest_output(plain->spec);
    pack->clips = pack_clips(plain->spec);
    TRY(mirror_spec(plain, error));
    TRY(memory_allocate(memory, sizeof *pack->updates * pack->spec.member_count, (void **)&pack->updates,
                        error));
    TRY(memory_allocate(memory, sizeof(int64_t), (void **)&pack->step, error));
    plain->operations->clear(plain->context, pack->step, sizeof(int64_t));
    TRY(create_divergence_notes(plain, error));
    TRY(memory_allocate(memory, error_sums_bytes(plain), (void **)&plain->error_sums, error));
    TRY(create_batch(plain, error));
    TRY(pack_model_create(&plain->model, memory, plain->spec, pack, error));
    size_t floats = MAX(plain->model.parameters->values.stride, plain->batch.predictions.stride);
    size_t bytes = floats * sizeof(float) + error_sums_bytes(plain);
    plain->staging = malloc(bytes);
    return plain->staging ? wait_for_backend(plain, error) : NO_MEMORY(error);
}

static void destroy(void *self) {
    Plain *plain = self;
    for (BatchSize size = 0; size < BATCH_SIZES; size++)
        if (plain->recordings[size])
            plain->operations->release_recording(plain->context, plain->recordings[size]);
    pack_model_destroy(&plain->model);
    memory_release(&plain->memory);
    free(plain->staging);
    free(plain);
}

static Status create(void *opaque_backend, const PackSpec *spec, void **self, Error *error) {
    const Backend *backend = opaque_backend;
    if (is_resnet(spec) && (spec->optimizer == OPTIMIZER_MUON || spec->embedded > 0))
        return BAD_INPUT(error, "a ResNet takes neither Muon nor an embedding");
    Plain *plain = malloc(sizeof *plain);
    if (!plain)
        return NO_MEMORY(error);
    *plain = (Plain){.operations = backend->operations,
                     .context = backend->context,
                     .spec = spec,
                     .memory = {*backend, NULL}};
    plain->pack.stores_bf16 = backend->stores_bf16 && spec->precision == PRECISION_BF16 && !is_resnet(spec);
    Status status = build(plain, error);
    if (status == STATUS_OK)
        *self = plain;
    else
        destroy(plain);
    return status;
}

static void narrow_in_place(float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint16_t half = narrow_to_bf16(values[i]);
        memcpy((char *)values + i * sizeof half, &half, sizeof half);
    }
}

static void widen_in_place(float *values, size_t count) {
    for (size_t i = count; i-- > 0;) {
        uint16_t half;
        memcpy(&half, (char *)values + i * sizeof half, sizeof half);
        values[i] = widen_bf16(half);
    }
}

static void put_parameters(Plain *plain, Tensor tensor, int member, const float *flat) {
    void *own = tensor_from(tensor, member * tensor.stride).data;
    size_t bytes = tensor_bytes(tensor, tensor.stride);
    if (!flat) {
        plain->operations->clear(plain->context, own, bytes);
        return;
    }
    Shape shape = member_shape(plain->spec, member);
    pack_model_import(&plain->model, &shape, flat, plain->staging);
    if (tensor.bf16)
        narrow_in_place(plain->staging, tensor.stride);
    plain->operations->upload(plain->context, own, plain->staging, bytes);
}

static Status fetch_parameters(Plain *plain, Tensor tensor, int member, float *flat, Error *error) {
    TRY(plain->operations->download(plain->context, plain->staging, tensor_of(tensor, member),
                                    tensor.stride * sizeof(float), error));
    Shape shape = member_shape(plain->spec, member);
    pack_model_export(&plain->model, &shape, plain->staging, flat);
    return STATUS_OK;
}

static size_t parameter_count(const Plain *plain, int member) {
    Shape shape = member_shape(plain->spec, member);
    return shape_parameter_count(&shape);
}

static Status set_state(void *self, int member, const float *weights, const float *slots, Error *error) {
    Plain *plain = self;
    put_parameters(plain, plain->model.parameters->values, member, weights);
    if (plain->pack.stores_bf16)
        put_parameters(plain, plain->model.parameters->operands, member, weights);
    for (int i = 0; i < member_slots(plain->spec, member); i++)
        put_parameters(plain, plain->model.parameters->slots[i], member,
                       slots ? slots + i * parameter_count(plain, member) : NULL);
    return wait_for_backend(plain, error);
}

static Status get_state(void *self, int member, float *weights, float *slots, Error *error) {
    Plain *plain = self;
    for (int i = 0; slots && i < member_slots(plain->spec, member); i++)
        TRY(fetch_parameters(plain, plain->model.parameters->slots[i], member,
                             slots + i * parameter_count(plain, member), error));
    return fetch_parameters(plain, plain->model.parameters->values, member, weights, error);
}

static Status make_room_to_keep(void *self, Error *error) {
    Plain *plain = self;
    plain->kept.stride = plain->model.parameters->values.stride;
    size_t bytes = tensor_bytes(plain->kept, plain->spec->member_count * plain->kept.stride);
    return memory_allocate(&plain->memory, bytes, &plain->kept.data, error);
}

static void keep_weights(void *self, int first_member, int count) {
    Plain *plain = self;
    Tensor values = plain->model.parameters->values;
    plain->operations->copy(plain->context, tensor_of(plain->kept, first_member),
                            tensor_of(values, first_member), tensor_bytes(values, count * values.stride));
}

static Status get_kept_weights(void *self, int member, float *weights, Error *error) {
    Plain *plain = self;
    return fetch_parameters(plain, plain->kept, member, weights, error);
}

static Batch batch_of(const Plain *plain, Split split, int first_row, int rows) {
    Batch batch = plain->batch;
    batch.split = split;
    batch.first_row = first_row;
    batch.rows = MIN(rows, batch.rows);
    return batch;
}

// An MLP takes only the size of the batch from `step`.
static void take_step(const Plain *plain, int64_t step) {
    const DevicePack *pack = &plain->pack;
    Batch batch = batch_of(plain, SPLIT_TRAIN, ROWS_OF_STEP, rows_of_step(plain->spec, step));
    plain->operations->gather(plain->context, pack, &batch);
    pack_model_forward(&plain->model, pack, 0, &batch, step);
    plain->operations->loss(plain->context, pack, &batch);
    pack_model_backward(&plain->model, pack, &batch);
    plain->operations->update(plain->context, pack, plain->model.parameters);
    if (plain->spec->optimizer == OPTIMIZER_MUON)
        mlp_take_muon_step(&plain->model.mlp, pack);
    plain->operations->next_step(plain->context, pack);
}

static BatchSize batch_size_at(const PackSpec *spec, int64_t step) {
    return rows_of_step(spec, step) == spec->batch_size ? FULL_BATCH : SHORT_BATCH;
}

static Status record_step(Plain *plain, int64_t step, Error *error) {
    void **recording = &plain->recordings[batch_size_at(plain->spec, step)];
    if (*recording)
        return STATUS_OK;
    plain->operations->begin_recording(plain->context);
    take_step(plain, step);
    return plain->operations->end_recording(plain->context, recording, error);
}

static Status create_recorded(void *backend, const PackSpec *spec, void **self, Error *error) {
    TRY(create(backend, spec, self, error));
    Status status = record_step(*self, 0, error);
    if (status == STATUS_OK)
        status = record_step(*self, steps_per_epoch(spec) - 1, error);
    if (status != STATUS_OK)
        destroy(*self);
    return status;
}

// The chip keeps float32, and would leave a bfloat16 copy of the weights behind.
static Status create_for_chip(void *backend, const PackSpec *spec, void **self, Error *error) {
    Backend in_float32 = *(const Backend *)backend;
    in_float32.stores_bf16 = false;
    return create(&in_float32, spec, self, error);
}

static void reset_divergence(Plain *plain) {
    plain->operations->copy(plain->context, plain->pack.diverged_at, plain->none_diverged,
                            plain->spec->member_count * sizeof(int64_t));
}

static Status fetch_divergence(Plain *plain, int64_t *diverged_at, Error *error) {
    size_t bytes = plain->spec->member_count * sizeof(int64_t);
    return plain->operations->download(plain->context, diverged_at, plain->pack.diverged_at, bytes, error);
}

static Status train(void *self, int64_t first_step, int64_t step_count, int64_t *diverged_at, Error *error) {
    Plain *plain = self;
    reset_divergence(plain);
    if (plain->counted_step != first_step)
        plain->operations->upload(plain->context, plain->pack.step, &first_step, sizeof first_step);
    plain->counted_step = first_step + step_count;
    for (int64_t step = first_step; step < first_step + step_count; step++) {
        void *recording = plain->recordings[batch_size_at(plain->spec, step)];
        if (recording)
            plain->operations->replay(plain->context, recording);
        else
            take_step(plain, step);
    }
    return fetch_divergence(plain, diverged_at, error);
}

static Status train_on_chip(void *self, int64_t first_step, int64_t step_count, int64_t *diverged_at,
                            Error *error) {
    Plain *plain = self;
    reset_divergence(plain);
    plain->operations->train_on_chip(plain->context, &plain->pack, &plain->model.mlp.layout,
                                     plain->model.parameters, first_step, step_count);
    return fetch_divergence(plain, diverged_at, error);
}

// Its members use the batch, and any other room that only a pass needs, from the start.
static DevicePack part_of_pack(const Plain *plain, int first_member, int count) {
    DevicePack part = plain->pack;
    part.spec.members += first_member;
    part.spec.member_count = count;
    return part;
}

static Status evaluate(void *self, int first_member, int count, Split split, int stride,
                       double *squared_errors, Error *error) {
    Plain *plain = self;
    DevicePack part = part_of_pack(plain, first_member, count);
    size_t bytes = sizeof(double) * count * part.outputs;
    plain->operations->clear(plain->context, plain->error_sums, bytes);
    for (int row = 0, rows = plain->spec->rows[split]; row < rows; row += plain->batch.rows) {
        Batch batch = batch_of(plain, split, row, rows - row);
        plain->operations->gather(plain->context, &part, &batch);
        pack_model_forward(&plain->model, &part, first_member, &batch, 0);
        plain->operations->add_errors(plain->context, &part, &batch, plain->error_sums);
    }
    Parameters parameters = *plain->model.parameters;
    parameters.values = tensor_from(parameters.values, first_member * parameters.values.stride);
    plain->operations->flag_non_finite(plain->context, &part, &parameters, plain->error_sums);
    double *sums = plain->staging;
    TRY(plain->operations->download(plain->context, sums, plain->error_sums, bytes, error));
    for (int m = 0; m < count; m++)
        memcpy(squared_errors + (size_t)m * stride, sums + (size_t)m * part.outputs,
               plain->spec->members[first_member + m].outputs * sizeof(double));
    return STATUS_OK;
}

static Status fetch_predictions(Plain *plain, const Batch *batch, int outputs, float *predictions,
                                Error *error) {
    size_t padded = plain->pack.outputs;
    float *rows = plain->staging;
    TRY(plain->operations->download(plain->context, rows, batch->predictions.data,
                                    batch->rows * padded * sizeof(float), error));
    for (size_t row = 0; row < (size_t)batch->rows; row++)
        memcpy(predictions + row * outputs, rows + row * padded, outputs * sizeof(float));
    return STATUS_OK;
}

static Status fetch_features(Plain *plain, size_t count, float *features, Error *error) {
    Tensor tensor = pack_model_features(&plain->model);
    TRY(plain->operations->download(plain->context, features, tensor.data, tensor_bytes(tensor, count),
                                    error));
    if (tensor.bf16)
        widen_in_place(features, count);
    return STATUS_OK;
}

static Status forward(void *self, int member, Split split, int first_row, int count, float *predictions,
                      float *features, Error *error) {
    Plain *plain = self;
    DevicePack alone = part_of_pack(plain, member, 1);
    Shape shape = member_shape(plain->spec, member);
    size_t width = shape_feature_count(&shape);
    for (int done = 0; done < count; done += plain->batch.rows) {
        Batch batch = batch_of(plain, split, first_row + done, count - done);
        plain->operations->gather(plain->context, &alone, &batch);
        pack_model_forward(&plain->model, &alone, member, &batch, 0);
        if (predictions)
            TRY(fetch_predictions(plain, &batch, shape.outputs, predictions + (size_t)done * shape.outputs,
                                  error));
        if (features)
            TRY(fetch_features(plain, batch.rows * width, features + done * width, error));
    }
    return STATUS_OK;
}

static bool accepts_all(const void *backend, const PackSpec *spec) {
    (void)backend, (void)spec;
    return true;
}

// A ResNet's steps are long, and the host takes part in each.
static bool accepts_mlps(const void *backend, const PackSpec *spec) {
    (void)backend;
    return !is_resnet(spec);
}

static bool fits_on_chip(const void *opaque_backend, const PackSpec *spec) {
    const Backend *backend = opaque_backend;
    if (is_resnet(spec) || spec->optimizer == OPTIMIZER_MUON || spec->embedded > 0)
        return false;
    MlpLayout layout = mlp_layout(spec, widest_output(spec));
    return backend->operations->fits_on_chip(backend->context, &layout, spec->activation, pack_slots(spec));
}

#define SHARED_BY_ALL_PATHS                                                                                  \
    .destroy = destroy, .set_state = set_state, .get_state = get_state, .evaluate = evaluate,                \
    .forward = forward, .make_room_to_keep = make_room_to_keep, .keep_weights = keep_weights,                \
    .get_kept_weights = get_kept_weights

const Path plain_path = {.name = "plain",
                         .rounds_as_plain = true,
                         .accepts = accepts_all,
                         .create = create,
                         .train = train,
                         SHARED_BY_ALL_PATHS};

const Path graph_path = {.name = "graph",
                         .rounds_as_plain = true,
                         .accepts = accepts_mlps,
                         .create = create_recorded,
                         .train = train,
                         SHARED_BY_ALL_PATHS};

const Path persistent_path = {.name = "persistent",
                              .accepts = fits_on_chip,
                              .create = create_for_chip,
                              .train = train_on_chip,
                              SHARED_BY_ALL_PATHS};
