// A pack on a CPU core: its members train one after another, so each has the caches to itself.
#include "worker/engine/cpu/fused/pack.h"

#include "worker/engine/arithmetic.h"
#include "worker/engine/cpu/fused/step.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const PackSpec *spec;
    Kernels kernels;
    Network network;
    float *kept; // a second copy of the network's weights, once room has been made for it
    FusedMember members[];
} FusedPack;

static void place_members(FusedPack *pack) {
    Network *network = &pack->network;
    for (int m = 0; m < pack->spec->member_count; m++) {
        size_t at = network->parameter_count * m;
        ParameterArrays arrays = {network->gradients, .values = network->weights + at};
        for (int i = 0; i < member_slots(pack->spec, m); i++)
            arrays.slots[i] = network->slots[i] + at;
        pack->members[m] =
            (FusedMember){network, pack->spec, &pack->spec->members[m], arrays, .finite = true};
    }
}

bool fused_pack_accepts(const void *backend, const PackSpec *spec) {
    (void)backend;
    return !is_resnet(spec);
}

Status fused_pack_create(const Kernels *kernels, const PackSpec *spec, void **self, Error *error) {
    FusedPack *pack = malloc(sizeof *pack + spec->member_count * sizeof *pack->members);
    if (!pack)
        return NO_MEMORY(error);
    pack->spec = spec;
    pack->kept = NULL;
    pack->kernels = *kernels;
    Status status = network_create(&pack->network, &pack->kernels, spec, error);
    if (status != STATUS_OK) {
        free(pack);
        return status;
    }
    place_members(pack);
    *self = pack;
    return STATUS_OK;
}

// No more than there are panels in the widest layer.
Status fused_pack_set_threads(void *self, int count, Error *error) {
    Network *network = &((FusedPack *)self)->network;
    int panels = 1;
    for (int i = 0; i < network->depth; i++)
        panels = MAX(panels, divide_up(network->layers[i].deltas.columns, network->layers[i].deltas.stride));
    count = MIN(count, panels);
    threads_stop(network->threads);
    network->threads = NULL;
    return count > 1 ? threads_start(count, &network->threads, error) : STATUS_OK;
}

void fused_pack_destroy(void *self) {
    FusedPack *pack = self;
    if (!pack)
        return;
    network_destroy(&pack->network);
    free(pack->kept);
    free(pack);
}

Status fused_pack_set_state(void *self, int member, const float *weights, const float *slots, Error *error) {
    (void)error;
    FusedPack *pack = self;
    FusedMember *target = &pack->members[member];
    Shape shape = member_shape(pack->spec, member);
    network_import(&pack->network, &shape, weights, target->parameters.values);
    target->finite = pack->kernels.all_finite(pack->network.parameter_count, target->parameters.values);
    for (int i = 0; i < member_slots(pack->spec, member); i++)
        network_import(&pack->network, &shape, slots ? slots + i * shape_parameter_count(&shape) : NULL,
                       target->parameters.slots[i]);
    return STATUS_OK;
}

Status fused_pack_get_state(void *self, int member, float *weights, float *slots, Error *error) {
    (void)error;
    FusedPack *pack = self;
    const FusedMember *source = &pack->members[member];
    Shape shape = member_shape(pack->spec, member);
    network_export(&pack->network, &shape, source->parameters.values, weights);
    for (int i = 0; slots && i < member_slots(pack->spec, member); i++)
        network_export(&pack->network, &shape, source->parameters.slots[i],
                       slots + i * shape_parameter_count(&shape));
    return STATUS_OK;
}

Status fused_pack_make_room_to_keep(void *self, Error *error) {
    FusedPack *pack = self;
    pack->kept = malloc(sizeof(float) * pack->network.parameter_count * pack->spec->member_count);
    return pack->kept ? STATUS_OK : NO_MEMORY(error);
}

void fused_pack_keep_weights(void *self, int first_member, int count) {
    FusedPack *pack = self;
    size_t each = pack->network.parameter_count, first = each * first_member;
    memcpy(pack->kept + first, pack->network.weights + first, sizeof(float) * each * count);
}

Status fused_pack_get_kept_weights(void *self, int member, float *weights, Error *error) {
    (void)error;
    FusedPack *pack = self;
    Shape shape = member_shape(pack->spec, member);
    network_export(&pack->network, &shape, pack->kept + pack->network.parameter_count * member, weights);
    return STATUS_OK;
}

static int64_t train_until_diverged(FusedMember *member, int64_t first_step, int64_t step_count) {
    for (int64_t step = first_step; step < first_step + step_count; step++)
        if (!member_step(member, step))
            return step;
    return NOT_DIVERGED;
}

Status fused_pack_train(void *self, int64_t first_step, int64_t step_count, int64_t *diverged_at,
                        Error *error) {
    (void)error;
    FusedPack *pack = self;
    for (int i = 0; i < pack->spec->member_count; i++)
        diverged_at[i] = train_until_diverged(&pack->members[i], first_step, step_count);
    return STATUS_OK;
}

// Runs as many of the rows [first_row, end_row) as make one chunk, and returns how many that is.
static int forward_chunk(const FusedMember *member, Split split, int first_row, int end_row) {
    uint32_t indices[CHUNK_ROWS];
    int rows = MIN(end_row - first_row, CHUNK_ROWS);
    consecutive_rows(first_row, rows, indices);
    member_forward(member, split, indices, rows);
    return rows;
}

static const Matrix *layer_outputs(const Network *network, int index) {
    return &network->activations[index + 1].values;
}

// Four outputs of reported_error side by side, since each one's sum must wait for its last term. Returns how
// many outputs are done.
static int add_mapped_errors(const MemberSpec *spec, const float *predicted, const float *targets,
                             double *sums) {
    int n = spec->outputs, first = 0;
    for (; spec->error_map && first + 4 <= n; first += 4) {
        const double *map = spec->error_map + (size_t)first * n;
        double errors[4] = {0};
        for (int i = 0; i < n; i++)
            for (int k = 0; k < 4; k++)
                errors[k] += map[k * n + i] * ((double)predicted[i] - targets[i]);
        for (int k = 0; k < 4; k++)
            sums[first + k] += errors[k] * errors[k];
    }
    return first;
}

static void add_squared_errors(const FusedMember *member, const float *targets, int rows, double *sums) {
    const Matrix *predictions = layer_outputs(member->network, member->network->depth);
    int outputs = member->spec->outputs;
    float predicted[MAX_TARGETS];
    for (int row = 0; row < rows; row++, targets += outputs) {
        for (int i = 0; i < outputs; i++)
            predicted[i] = *matrix_at(predictions, row, i);
        for (int i = add_mapped_errors(member->spec, predicted, targets, sums); i < outputs; i++) {
            double error = reported_error(member->spec, predicted, targets, i);
            sums[i] += error * error;
        }
    }
}

static void evaluate_member(const FusedMember *member, Split split, double *sums) {
    int outputs = member->spec->outputs, rows = member->pack->rows[split];
    for (int i = 0; i < outputs; i++)
        sums[i] = member->finite ? 0 : NAN;
    for (int row = 0, count = 0; member->finite && row < rows; row += count) {
        count = forward_chunk(member, split, row, rows);
        add_squared_errors(member, member->spec->targets[split] + (size_t)row * outputs, count, sums);
    }
}

Status fused_pack_evaluate(void *self, int first_member, int count, Split split, int stride,
                           double *squared_errors, Error *error) {
    (void)error;
    FusedPack *pack = self;
    for (int i = 0; i < count; i++)
        evaluate_member(&pack->members[first_member + i], split, squared_errors + (size_t)i * stride);
    return STATUS_OK;
}

Status fused_pack_forward(void *self, int member, Split split, int first_row, int count, float *predictions,
                          float *features, Error *error) {
    (void)error;
    const FusedMember *source = &((const FusedPack *)self)->members[member];
    const Network *network = source->network;
    int depth = network->depth, outputs = source->spec->outputs, width = network->layers[depth].inputs;
    for (int done = 0, rows = 0; done < count; done += rows) {
        rows = forward_chunk(source, split, first_row + done, first_row + count);
        if (predictions)
            matrix_export(layer_outputs(network, depth), rows, outputs, predictions + (size_t)done * outputs);
        if (features)
            matrix_export(layer_outputs(network, depth - 1), rows, width, features + (size_t)done * width);
    }
    return STATUS_OK;
}
