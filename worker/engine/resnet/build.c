// Allocates ResNet-18's arrays and wires its layers together. Every tensor lies where common/network/shape.h
// puts it, which is already aligned. Every activation is kept, but gradients share four arrays:
//
//   trunk    of a block's output, and once the block is done, of its input
//   branch   of the output of a block's first unit
//   product  of the output of the convolution whose turn it is
//   stem     of the stem's maps, which are four times as large as any other
#include "worker/engine/resnet/resnet.h"

#include "worker/engine/arithmetic.h"

#include <stdlib.h>

typedef struct {
    Resnet *net;
    Memory *memory;
    int units; // so far
    float *trunk, *branch, *product, *stem;
} ResnetBuilder;

static MapShape shape_after(const ResnetBuilder *builder, int halvings, int channels) {
    ImageSize size = image_halved(builder->net->spec->images.resized, halvings);
    return (MapShape){size.height, size.width, channels};
}

// Cleared, since a back end may convolve more rows than a short batch has.
static Status allocate_floats(const ResnetBuilder *builder, size_t count, float **floats, Error *error) {
    const Backend *backend = &builder->net->backend;
    TRY(memory_allocate(builder->memory, count * sizeof(float), (void **)floats, error));
    backend->operations->clear(backend->context, *floats, count * sizeof(float));
    return STATUS_OK;
}

static Status allocate_maps(const ResnetBuilder *builder, MapShape shape, float **maps, Error *error) {
    return allocate_floats(builder, builder->net->spec->batch_size * map_floats(shape), maps, error);
}

static Status allocate_parameters(const ResnetBuilder *builder, Error *error) {
    const MemberSpec *member = builder->net->spec->members;
    Layer head = resnet_head(member->outputs);
    size_t count = aligned_count(head.bias_at + head.outputs);
    Parameters *parameters = &builder->net->parameters;
    *parameters = (Parameters){.values.stride = count,
                               .gradients.stride = count,
                               .trained_begin = RESNET_STATISTICS,
                               .head_begin = head.weight_at,
                               .head_end = head.bias_at};
    for (int i = 0; i < pack_slots(builder->net->spec); i++) {
        parameters->slots[i].stride = count;
        TRY(allocate_floats(builder, count, (float **)&parameters->slots[i].data, error));
    }
    TRY(allocate_floats(builder, count, (float **)&parameters->values.data, error));
    parameters->operands = parameters->values;
    return allocate_floats(builder, count, (float **)&parameters->gradients.data, error);
}

static Status allocate_gradients(ResnetBuilder *builder, Error *error) {
    MapShape stem = shape_after(builder, 1, resnet_unit(0).outputs), largest = {0};
    for (int i = 1; i < RESNET_UNITS; i++) {
        ResnetUnit unit = resnet_unit(i);
        MapShape shape = shape_after(builder, unit.halvings + unit.stride - 1, unit.outputs);
        largest = map_floats(shape) > map_floats(largest) ? shape : largest;
    }
    TRY(allocate_maps(builder, stem, &builder->stem, error));
    TRY(allocate_maps(builder, largest, &builder->trunk, error));
    TRY(allocate_maps(builder, largest, &builder->branch, error));
    return allocate_maps(builder, largest, &builder->product, error);
}

static Convolution convolution_of(const ResnetBuilder *builder, const ResnetUnit *unit, const float *input) {
    const Parameters *parameters = &builder->net->parameters;
    float *const input_gradients[] = {[UNIT_STEM] = NULL,
                                      [UNIT_FIRST] = builder->trunk,
                                      [UNIT_SECOND] = builder->branch,
                                      [UNIT_SHORTCUT] = builder->trunk};
    return (Convolution){.from = shape_after(builder, unit->halvings, unit->inputs),
                         .to = shape_after(builder, unit->halvings + unit->stride - 1, unit->outputs),
                         .kernel = unit->kernel,
                         .stride = unit->stride,
                         .input = input,
                         .weight = tensor_of(parameters->values, 0) + unit->weight_at,
                         .weight_gradient = tensor_of(parameters->gradients, 0) + unit->weight_at,
                         .output_gradient = unit->role == UNIT_STEM ? builder->stem : builder->product,
                         .input_gradient = input_gradients[unit->role],
                         .adds_to_input_gradient = unit->role == UNIT_FIRST};
}

static Normalization norm_of(const ResnetBuilder *builder, const ResnetUnit *unit,
                             const Convolution *before) {
    float *values = builder->net->parameters.values.data;
    float *gradients = builder->net->parameters.gradients.data;
    float *const output_gradients[] = {[UNIT_STEM] = builder->stem,
                                       [UNIT_FIRST] = builder->branch,
                                       [UNIT_SECOND] = builder->trunk,
                                       [UNIT_SHORTCUT] = builder->trunk};
    return (Normalization){.shape = before->to,
                           .rectifies = unit->role != UNIT_SHORTCUT,
                           .input = before->output,
                           .scale = values + unit->scale_at,
                           .shift = values + unit->shift_at,
                           .running_mean = values + unit->mean_at,
                           .running_variance = values + unit->variance_at,
                           .scale_gradient = gradients + unit->scale_at,
                           .shift_gradient = gradients + unit->shift_at,
                           .output_gradient = output_gradients[unit->role],
                           .input_gradient = unit->role == UNIT_STEM ? builder->stem : builder->product};
}

// Appends a convolution of `*maps` and its batch norm, and points `*maps` at the result.
static Status add_unit(ResnetBuilder *builder, int index, const float **maps, const float *residual,
                       Error *error) {
    ResnetUnit unit = resnet_unit(index);
    Convolution *convolution = &builder->net->convolutions[builder->units];
    Normalization *norm = &builder->net->norms[builder->units++];
    *convolution = convolution_of(builder, &unit, *maps);
    TRY(allocate_maps(builder, convolution->to, &convolution->output, error));
    *norm = norm_of(builder, &unit, convolution);
    norm->residual = residual;
    TRY(allocate_maps(builder, norm->shape, &norm->output, error));
    *maps = norm->output;
    TRY(allocate_floats(builder, unit.outputs, &norm->mean, error));
    return allocate_floats(builder, unit.outputs, &norm->inverse_deviation, error);
}

static Status add_stem(ResnetBuilder *builder, const float **maps, Error *error) {
    Resnet *net = builder->net;
    TRY(allocate_maps(builder, shape_after(builder, 0, IMAGE_CHANNELS), &net->images, error));
    *maps = net->images;
    TRY(add_unit(builder, 0, maps, NULL, error));
    MaxPool *pool = &net->max_pool;
    *pool = (MaxPool){.from = net->norms[0].shape,
                      .to = shape_after(builder, 2, net->norms[0].shape.channels),
                      .input = *maps,
                      .output_gradient = builder->trunk,
                      .input_gradient = builder->stem};
    TRY(allocate_maps(builder, pool->to, &pool->output, error));
    *maps = pool->output;
    size_t choices = net->spec->batch_size * map_floats(pool->to);
    return memory_allocate(builder->memory, choices, (void **)&pool->choices, error);
}

// The shortcut comes between the other two units, so that backwards it has used up the trunk's gradient, and
// replaced it, before the first unit adds to that.
static Status add_block(ResnetBuilder *builder, const float **maps, Error *error) {
    int first = builder->units, second = first + 1, shortcut = first + 2;
    const float *residual = *maps;
    TRY(add_unit(builder, first, maps, NULL, error));
    if (shortcut < RESNET_UNITS && resnet_unit(shortcut).role == UNIT_SHORTCUT)
        TRY(add_unit(builder, shortcut, &residual, NULL, error));
    return add_unit(builder, second, maps, residual, error);
}

static Status add_head(const ResnetBuilder *builder, const float *maps, const DevicePack *pack,
                       Error *error) {
    Resnet *net = builder->net;
    const Parameters *parameters = &net->parameters;
    Linear *head = &net->head;
    *head = (Linear){.role = LAYER_HEAD,
                     .rows = net->spec->batch_size,
                     .inputs = RESNET_FEATURES,
                     .outputs = pack->outputs,
                     .weight = tensor_from(parameters->values, parameters->head_begin),
                     .weight_gradient = tensor_from(parameters->gradients, parameters->head_begin),
                     .bias = tensor_from(parameters->values, parameters->head_end),
                     .bias_gradient = tensor_from(parameters->gradients, parameters->head_end)};
    size_t features = (size_t)head->rows * RESNET_FEATURES;
    TRY(memory_tensor(builder->memory, 1, features, &head->input, error));
    TRY(memory_tensor(builder->memory, 1, features, &head->input_gradient, error));
    net->mean_pool = (MeanPool){.from = net->norms[RESNET_UNITS - 1].shape,
                                .input = maps,
                                .output = head->input.data,
                                .output_gradient = head->input_gradient.data,
                                .input_gradient = builder->trunk};
    size_t scratch = net->backend.operations->scratch_bytes(pack, head);
    return memory_allocate(builder->memory, scratch, &head->scratch, error);
}

static Status check_spec(const PackSpec *spec, int last_rows, Error *error) {
    ImageSize stored = spec->images.stored, resized = spec->images.resized;
    if (spec->member_count != 1)
        return FAIL(error, "a pack holds one ResNet, not %d", spec->member_count);
    if (MIN(MIN(stored.height, stored.width), MIN(resized.height, resized.width)) < 1 ||
        MAX(MAX(stored.height, stored.width), MAX(resized.height, resized.width)) > MAX_IMAGE_SIDE)
        return BAD_INPUT(error, "images of %d×%d, resized to %d×%d, must have sides of 1 to %d pixels",
                         stored.height, stored.width, resized.height, resized.width, MAX_IMAGE_SIDE);
    if (last_rows < resnet_smallest_batch(resized))
        return BAD_INPUT(error, "batch norm cannot train on a batch of one image of %d×%d", resized.height,
                         resized.width);
    return STATUS_OK;
}

Status resnet_create(Resnet *net, Memory *memory, const PackSpec *spec, const DevicePack *pack,
                     Error *error) {
    net->backend = memory->backend;
    net->spec = spec;
    ImagePlan plan = {.stored = spec->images.stored,
                      .resized = spec->images.resized,
                      .rows = spec->batch_size,
                      .last_rows = rows_of_step(spec, steps_per_epoch(spec) - 1),
                      .precision = spec->precision,
                      .threads = net->backend.threads,
                      .convolution_count = RESNET_UNITS,
                      .convolutions = net->convolutions};
    TRY(check_spec(spec, plan.last_rows, error));
    net->host_images = calloc(spec->batch_size, sizeof *net->host_images);
    if (!net->host_images)
        return NO_MEMORY(error);
    ResnetBuilder builder = {.net = net, .memory = memory};
    const float *maps = NULL;
    TRY(allocate_parameters(&builder, error));
    TRY(allocate_gradients(&builder, error));
    TRY(add_stem(&builder, &maps, error));
    for (int block = 0; block < RESNET_BLOCKS; block++)
        TRY(add_block(&builder, &maps, error));
    TRY(add_head(&builder, maps, pack, error));
    return net->backend.operations->images->open(net->backend.context, &plan, &net->workspace, error);
}

void resnet_destroy(Resnet *net) {
    if (net->workspace)
        net->backend.operations->images->close(net->workspace);
    free(net->host_images);
}
