#include "worker/trainer/linear_mse.h"

#include "common/job/hash.h"
#include "common/ufm/deep_linear.h"

#include <math.h>

enum { REMEMBERED = 4096 };

// By a digest of all that the figure depends on. A newer one takes the place of an older.
static struct {
    uint64_t digest;
    double mse;
} remembered[REMEMBERED];

// The model has plain squared errors, and a penalty on the weights of dense layers.
static bool applies(const Workload *workload, const Member *member) {
    const Shape *shape = &member->shape;
    return optimizer_minimises_penalty(setting_int(&member->settings, KEY_OPTIMIZER)) &&
           member->spec.penalty == PENALTY_WEIGHTS &&
           job_has_plain_targets(&member->job->job, &workload->pack_order->dataset) &&
           shape->architecture.kind == ARCHITECTURE_MLP && shape->embedded == 0 &&
           can_be_modelled(shape->inputs, shape->outputs);
}

static uint64_t digest_of(TrainingRows rows, DecayedNetwork network) {
    size_t n = (size_t)rows.targets.count, count = (size_t)rows.inputs.rows;
    double numbers[] = {network.decay, network.matrices, MIN(network.most_rank, (int)n), (double)n,
                        (double)count};
    uint64_t digest = hash_bytes(0, numbers, sizeof numbers);
    digest = hash_bytes(digest, rows.inputs.first, sizeof(float) * count * rows.inputs.count);
    digest = hash_bytes(digest, rows.targets.first, sizeof(float) * count * n);
    return rows.error_map ? hash_bytes(digest, rows.error_map, sizeof(double) * n * n) : digest;
}

static Status compute(TrainingRows rows, DecayedNetwork network, double *mse, Error *error) {
    Arena arena = {0};
    Moments moments;
    Status status = moments_measure(rows, &arena, &moments, error);
    if (status == STATUS_OK)
        *mse = deep_linear_fit(&moments, network).mse;
    arena_free(&arena);
    // A job must not fail because LAPACK found no axes for its inputs.
    return status == STATUS_NO_MEMORY ? status : STATUS_OK;
}

Status member_linear_mse(const Workload *workload, const Member *member, double *mse, Error *error) {
    *mse = NAN;
    if (!applies(workload, member))
        return STATUS_OK;
    const MemberSpec *spec = &member->spec;
    int count = member->samples.rows[SPLIT_TRAIN], inputs = member->shape.inputs, n = member->shape.outputs;
    TrainingRows rows = {{spec->inputs[SPLIT_TRAIN], count, inputs, inputs},
                         {spec->targets[SPLIT_TRAIN], count, n, n},
                         spec->error_map};
    double decay = member->settings.of[KEY_WEIGHT_DECAY] * (spec->loss == LOSS_MEAN ? n : 1);
    DecayedNetwork network = decayed_network(&member->shape.architecture, decay);
    uint64_t digest = digest_of(rows, network);
    size_t place = digest % REMEMBERED;
    if (remembered[place].digest != digest) {
        TRY(compute(rows, network, mse, error));
        remembered[place].digest = digest;
        remembered[place].mse = *mse;
    }
    *mse = remembered[place].mse;
    return STATUS_OK;
}
