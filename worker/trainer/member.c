#include "worker/trainer/member.h"

#include "common/base/macros.h"
#include "common/folder/folder.h"
#include "common/job/holdout.h"
#include "common/model/file.h"
#include "common/ufm/prediction.h"

#include <math.h>
#include <string.h>

static Status prepare_inputs(const Workload *workload, Arena *arena, Member *member, Error *error) {
    const Schema *schema = &workload->pack_order->dataset.schema;
    Samples *samples = &member->samples;
    TRY(samples_hold_out(workload->samples, member->held_out, arena, samples, error));
    if (dataset_has_images(&workload->pack_order->dataset))
        return STATUS_OK;
    FoldInputs fold = {workload->pack_order->dataset.input_digest, member->held_out,
                       .scaling = setting_int(&member->settings, KEY_INPUT_SCALING)};
    TRY(fold_inputs_prepare(workload->folds, schema, samples, arena, &fold, error));
    member->encoder.inputs = fold.rules;
    for (Split split = 0; split < SPLIT_COUNT; split++)
        member->spec.inputs[split] = fold.encoded[split] ? fold.encoded[split] : samples->inputs[split];
    return STATUS_OK;
}

static Status prepare_targets(const Workload *workload, Arena *arena, Member *member, Error *error) {
    JobContext context = pack_job_context(workload->pack_order, member->job);
    const Samples *samples = &member->samples;
    TRY(fit_targets(&context.dataset->schema, samples, job_target_choice(&member->job->job, context), arena,
                    &member->targets, &member->encoder, error));
    size_t n = (size_t)member->shape.outputs;
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        const float *weights = samples->weights[split], *trained = member->targets.trained[split];
        if (!(member->known[split] = ARENA_NEW(arena, double, n)))
            return NO_MEMORY(error);
        for (size_t row = 0; row < (size_t)samples->rows[split]; row++)
            for (size_t i = 0; i < n; i++)
                if (!isnan(trained[row * n + i]))
                    member->known[split][i] += weights ? weights[row] : 1;
    }
    return STATUS_OK;
}

// The members of a pack share their input scaling.
static bool same_inputs(const Member *a, const Member *b) {
    return a->held_out.first == b->held_out.first && a->held_out.count == b->held_out.count;
}

static bool same_targets(const Member *a, const Member *b) {
    return same_inputs(a, b) && a->job->job.target == b->job->job.target &&
           a->settings.of[KEY_PREPROCESSING] == b->settings.of[KEY_PREPROCESSING] &&
           a->settings.of[KEY_TARGET_SCALE] == b->settings.of[KEY_TARGET_SCALE];
}

MemberSpec member_spec_from(const Settings *settings, int outputs) {
    return (MemberSpec){
        .outputs = outputs,
        .seed = (uint64_t)settings->of[KEY_SEED],
        .shuffle = setting_int(settings, KEY_SHUFFLE),
        .learning_rate = (float)settings->of[KEY_LEARNING_RATE],
        .momentum = (float)settings->of[KEY_MOMENTUM],
        .beta1 = settings->of[KEY_BETA1],
        .beta2 = settings->of[KEY_BETA2],
        .epsilon = settings->of[KEY_EPSILON],
        .clip_norm = (float)settings->of[KEY_CLIP_NORM],
        .warmup = (int64_t)settings->of[KEY_WARMUP],
        .weight_decay = (float)settings->of[KEY_WEIGHT_DECAY],
        .feature_decay = (float)settings->of[KEY_FEATURE_DECAY],
        .schedule = setting_int(settings, KEY_SCHEDULE),
        .loss = setting_int(settings, KEY_LOSS),
        .penalty = setting_int(settings, KEY_PENALTY),
    };
}

static const Member *find_alike(const Member *member, const Member *others, int count,
                                bool (*alike)(const Member *, const Member *)) {
    for (int i = 0; i < count; i++)
        if (alike(member, &others[i]))
            return &others[i];
    return NULL;
}

static Status prepare_rows(const Workload *workload, const Member *earlier, int earlier_count, Arena *arena,
                           Member *member, Error *error) {
    TRY(encoder_start(member->shape.inputs, member->shape.outputs, arena, &member->encoder, error));
    const Member *other = find_alike(member, earlier, earlier_count, same_inputs);
    if (other) {
        member->samples = other->samples;
        member->encoder.inputs = other->encoder.inputs;
        memcpy(member->spec.inputs, other->spec.inputs, sizeof member->spec.inputs);
    } else {
        TRY(prepare_inputs(workload, arena, member, error));
    }
    other = find_alike(member, earlier, earlier_count, same_targets);
    if (other) {
        member->targets = other->targets;
        member->encoder = other->encoder;
        memcpy(member->known, other->known, sizeof member->known);
    } else {
        TRY(prepare_targets(workload, arena, member, error));
    }
    memcpy(member->spec.targets, member->targets.trained, sizeof member->spec.targets);
    memcpy(member->spec.row_weights, member->samples.weights, sizeof member->spec.row_weights);
    if (member->settings.of[KEY_PREPROCESSING] != PREPROCESSING_NONE)
        member->spec.error_map = member->targets.transform.inverse;
    return STATUS_OK;
}

Status member_prepare(const Workload *workload, int index, const Member *earlier, int earlier_count,
                      Arena *arena, Member *member, Error *error) {
    const PackJob *job = &workload->pack_order->jobs[index];
    JobContext context = pack_job_context(workload->pack_order, job);
    *member = (Member){job,
                       index,
                       job_effective_settings(&job->job, context),
                       job_shape(&job->job, context),
                       job_held_out(&job->job, context.dataset),
                       .best = {.error = INFINITY}};
    member->spec = member_spec_from(&member->settings, member->shape.outputs);
    if (member->settings.of[KEY_STOP] == STOP_VALIDATION) {
        member->best.weights = ARENA_NEW(arena, float, shape_parameter_count(&member->shape));
        if (!member->best.weights)
            return NO_MEMORY(error);
    }
    return prepare_rows(workload, earlier, earlier_count, arena, member, error);
}

TrainingState member_state(const Member *member, int64_t step, float *weights, float *slots) {
    const Job *job = &member->job->job;
    return (TrainingState){.lineage = job->lineage,
                           .step = step,
                           .seconds = member->seconds,
                           .curve = member->curve,
                           .parameter_count = shape_parameter_count(&member->shape),
                           .slot_count = job_optimizer_slots(job),
                           .weights = weights,
                           .slots = slots,
                           .best = member->best,
                           .twin_lineage = job->twin_lineage};
}

Status member_initial_weights(const Workload *workload, const Member *member, float *weights, Error *error) {
    JobContext context = pack_job_context(workload->pack_order, member->job);
    const InitInfo *init = context.init;
    size_t taken = shape_parameter_count(&member->shape);
    if (job_draws_last_layer(&member->job->job, context)) {
        draw_initial_weights(&member->shape, member->spec.seed,
                             (float)member->settings.of[KEY_EMBEDDING_SCALE], weights);
        taken = shape_layer(&member->shape, member->shape.architecture.depth).weight_at;
    }
    if (!init)
        return STATUS_OK;
    Arena arena = {0};
    Model model;
    FilePath path = folder_init_path(workload->folder, init->digest);
    Status status = model_load(path.text, &arena, &model, error);
    if (status == STATUS_OK && init_digest(&model.shape, model.weights) != init->digest)
        status = BAD_INPUT(error, "%s is damaged; running the sweep file again renews it", path.text);
    if (status == STATUS_OK)
        memcpy(weights, model.weights, sizeof(float) * taken);
    arena_free(&arena);
    return status;
}

double member_ufm_mse(const Workload *workload, const Member *member) {
    const Settings *settings = &member->settings;
    if (!optimizer_minimises_penalty(setting_int(settings, KEY_OPTIMIZER)) ||
        !job_has_plain_targets(&member->job->job, &workload->pack_order->dataset))
        return NAN;
    double c = ufm_decay_product(settings->of[KEY_WEIGHT_DECAY], settings->of[KEY_FEATURE_DECAY],
                                 member->spec.loss, member->shape.outputs);
    return ufm_mse(&member->targets.spectrum, setting_int(settings, KEY_PREPROCESSING), c,
                   shape_feature_count(&member->shape));
}

static Status gather_moments(int rows, int width, Pack *pack, int position, Arena *arena,
                             FeatureMoments *moments, Error *error) {
    float *features = ARENA_NEW(arena, float, COLLAPSE_MAX_ROWS_AT_ONCE *width);
    if (!features)
        return NO_MEMORY(error);
    TRY(feature_moments_start(width, arena, moments, error));
    for (int first = 0; first < rows; first += COLLAPSE_MAX_ROWS_AT_ONCE) {
        int count = MIN(COLLAPSE_MAX_ROWS_AT_ONCE, rows - first);
        TRY(pack_forward(pack, position, SPLIT_TRAIN, first, count, NULL, features, error));
        feature_moments_add(moments, features, count);
    }
    return STATUS_OK;
}

Status member_measure_collapse(const Member *member, Pack *pack, int position, const float *weights,
                               double nrc[COLLAPSE_MEASURES], Error *error) {
    Layer last = shape_layer(&member->shape, member->shape.architecture.depth);
    if (last.inputs > COLLAPSE_MAX_WIDTH || !member->targets.has_covariance)
        return STATUS_OK;
    Arena arena = {0};
    FeatureMoments moments;
    Status status = gather_moments(member->samples.rows[SPLIT_TRAIN], last.inputs, pack, position, &arena,
                                   &moments, error);
    if (status == STATUS_OK)
        status =
            collapse_measure(&moments, weights + last.weight_at, member->targets.transform.trained_covariance,
                             last.outputs, &arena, nrc, error);
    arena_free(&arena);
    return status;
}

static Status save_model(const Workload *workload, const Member *member, TrainingState *state, Arena *arena,
                         Error *error) {
    const Job *job = &member->job->job;
    JobContext context = pack_job_context(workload->pack_order, member->job);
    if (!state->encoder.outputs)
        TRY(fit_as_version_2(job, context, workload->samples, arena, &state->encoder, error));
    Model model;
    TRY(state_model(state, job, context, arena, &model, error));
    return model_save_job(folder_model_path(workload->folder, job->id).text, job, context.dataset, &model,
                          error);
}

Status member_save_model(const Workload *workload, const Member *member, TrainingState state, Error *error) {
    Arena arena = {0};
    Status status = save_model(workload, member, &state, &arena, error);
    arena_free(&arena);
    return status;
}
