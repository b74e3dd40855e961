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

static bool mixes_errors(const MemberSpec *spec) {
    for (int row = 0; spec->error_map && row < spec->outputs; row++)
        for (int column = 0; column < spec->outputs; column++)
            if (row != column && spec->error_map[(size_t)row * spec->outputs + column] != 0)
                return true;
    return false;
}

static void place_members(FusedPack *pack) {
    Network *network = &pack->network;
    for (int m = 0; m < pack->spec->member_count; m++) {
        size_t at = network->parameter_count * m;
        ParameterArrays arrays = {network->gradients, .values = network->weights + at};
        for (int i = 0; i < member_slots(pack->spec, m); i++)
            arrays.slots[i] = network->slots[i] + at;
        pack->members[m] =
            (FusedMember){network, pack->spec,     &pack->spec->members[m],
                          arrays,  .finite = true, .mixes_errors = mixes_errors(&pack->spec->members[m])};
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

// errors = error_map × residuals, four outputs side by side, since each one's sum must wait for its last
// term.
static void map_residuals(const MemberSpec *spec, const double *residuals, double *errors) {
    int n = spec->outputs;
    for (int first = 0; first < n; first += 4) {
        const double *rows[4];
        double sums[4] = {0};
        for (int k = 0; k < 4; k++)
            rows[k] = spec->error_map + (size_t)MIN(first + k, n - 1) * n;
        for (int i = 0; i < n; i++)
            for (int k = 0; k < 4; k++)
                sums[k] += rows[k][i] * residuals[i];
        for (int k = 0; k < 4 && first + k < n; k++)
            errors[first + k] = sums[k];
    }
}

static void add_mapped_errors(const FusedMember *member, Split split, int first_row, int rows, double *sums) {
    const MemberSpec *spec = member->spec;
    const Matrix *predictions = layer_outputs(member->network, member->network->depth);
    double residuals[MAX_TARGETS], errors[MAX_TARGETS];
    for (int row = 0; row < rows; row++) {
        const float *targets = spec->targets[split] + (size_t)(first_row + row) * spec->outputs;
        for (int i = 0; i < spec->outputs; i++)
            residuals[i] = exact_residual(*matrix_at(predictions, row, i), targets[i]);
        map_residuals(spec, residuals, errors);
        for (int i = 0; i < spec->outputs; i++)
            sums[i] += row_weight(spec, split, first_row + row) * (errors[i] * errors[i]);
    }
}

// The same sums, if the error map is diagonal or absent. A full map can cost more than the network.
static void add_scaled_errors(const FusedMember *member, Split split, int first_row, int rows, double *sums) {
    const MemberSpec *spec = member->spec;
    const Matrix *predictions = layer_outputs(member->network, member->network->depth);
    size_t outputs = spec->outputs;
    for (size_t i = 0; i < outputs; i++) {
        const float *predicted = matrix_at(predictions, 0, (int)i);
        const float *targets = spec->targets[split] + first_row * outputs + i;
        double scale = spec->error_map ? spec->error_map[i * outputs + i] : 1, sum = sums[i];
        for (size_t row = 0; row < (size_t)rows; row++) {
            double error =
                scale * exact_residual(predicted[row * predictions->stride], targets[row * outputs]);
            sum += row_weight(spec, split, first_row + row) * (error * error);
        }
        sums[i] = sum;
    }
}

static void evaluate_member(const FusedMember *member, Split split, double *sums) {
    int outputs = member->spec->outputs, rows = member->pack->rows[split];
    for (int i = 0; i < outputs; i++)
        sums[i] = member->finite ? 0 : NAN;
    for (int row = 0, count = 0; member->finite && row < rows; row += count) {
        count = forward_chunk(member, split, row, rows);
        (member->mixes_errors ? add_mapped_errors : add_scaled_errors)(member, split, row, count, sums);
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
