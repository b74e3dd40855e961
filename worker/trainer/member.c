#include "worker/trainer/member.h"

#include "common/base/macros.h"
#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/job/holdout.h"
#include "common/model/file.h"
#include "common/ufm/prediction.h"

#include <math.h>
#include <string.h>

static Columns input_columns(const Samples *samples, Split split) {
    return (Columns){samples->inputs[split], samples->rows[split], samples->input_count,
                     samples->input_count};
}

static Status prepare_inputs(const Workload *workload, Arena *arena, Member *member, Error *error) {
    Samples *samples = &member->samples;
    TRY(samples_hold_out(workload->samples, member->held_out, arena, samples, error));
    if (dataset_has_images(&workload->pack_order->dataset))
        return STATUS_OK;
    InputScaling scaling = setting_int(&member->settings, KEY_INPUT_SCALING);
    TRY(input_transform_fit(input_columns(samples, SPLIT_TRAIN), scaling, arena, &member->input_transform,
                            error));
    for (Split split = 0; split < SPLIT_COUNT && scaling != INPUT_SCALING_NONE; split++) {
        float *scaled = ARENA_NEW(arena, float, (size_t)samples->rows[split] * samples->input_count);
        if (!scaled)
            return NO_MEMORY(error);
        input_transform_apply(&member->input_transform, input_columns(samples, split), scaled);
        samples->inputs[split] = scaled;
    }
    return STATUS_OK;
}

static Columns target_columns(const Samples *samples, const Member *member, Split split) {
    return (Columns){samples->targets[split] + job_first_target(&member->job->job), samples->rows[split],
                     member->shape.outputs, samples->target_count};
}

static Status prepare_targets(Arena *arena, Member *member, Error *error) {
    const Samples *samples = &member->samples;
    double scale = member->settings.of[KEY_TARGET_SCALE];
    Preprocessing preprocessing = setting_int(&member->settings, KEY_PREPROCESSING);
    TRY(spectrum_of_columns(target_columns(samples, member, SPLIT_TRAIN), scale, arena, &member->spectrum,
                            error));
    TRY(target_transform_fit(&member->spectrum, preprocessing, arena, &member->transform, error));
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        float *trained = ARENA_NEW(arena, float, (size_t)samples->rows[split] * member->shape.outputs);
        if (!trained)
            return NO_MEMORY(error);
        target_transform_apply(&member->transform, target_columns(samples, member, split), scale, trained);
        member->spec.targets[split] = trained;
    }
    member->spec.error_map = preprocessing == PREPROCESSING_NONE ? NULL : member->transform.inverse;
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
    const Member *other = find_alike(member, earlier, earlier_count, same_inputs);
    if (other) {
        member->samples = other->samples;
        member->input_transform = other->input_transform;
    } else {
        TRY(prepare_inputs(workload, arena, member, error));
    }
    memcpy(member->spec.inputs, member->samples.inputs, sizeof member->spec.inputs);
    other = find_alike(member, earlier, earlier_count, same_targets);
    if (!other)
        return prepare_targets(arena, member, error);
    member->spectrum = other->spectrum;
    member->transform = other->transform;
    member->spec.error_map = other->spec.error_map;
    memcpy(member->spec.targets, other->spec.targets, sizeof other->spec.targets);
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
    return (TrainingState){job->lineage,
                           step,
                           member->seconds,
                           member->curve,
                           shape_parameter_count(&member->shape),
                           job_optimizer_slots(job),
                           weights,
                           slots,
                           .best = member->best,
                           .twin_lineage = job->twin_lineage};
}

Status member_initial_weights(const Workload *workload, const Member *member, float *weights, Error *error) {
    JobContext context = pack_job_context(workload->pack_order, member->job);
    const InitInfo *init = context.init;
    size_t taken = shape_parameter_count(&member->shape);
    if (job_draws_last_layer(&member->job->job, context)) {
        draw_initial_weights(&member->shape, member->spec.seed, 1, weights);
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

double member_ufm_mse(const Member *member) {
    const Settings *settings = &member->settings;
    if (settings->of[KEY_OPTIMIZER] ==
        OPTIMIZER_ADAMW) // its decay is no penalty, so it minimises something else
        return NAN;
    double c = ufm_decay_product(settings->of[KEY_WEIGHT_DECAY], settings->of[KEY_FEATURE_DECAY],
                                 member->spec.loss, member->shape.outputs);
    return ufm_mse(&member->spectrum, setting_int(settings, KEY_PREPROCESSING), c,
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
    if (last.inputs > COLLAPSE_MAX_WIDTH)
        return STATUS_OK;
    Arena arena = {0};
    FeatureMoments moments;
    Status status = gather_moments(member->samples.rows[SPLIT_TRAIN], last.inputs, pack, position, &arena,
                                   &moments, error);
    if (status == STATUS_OK)
        status = collapse_measure(&moments, weights + last.weight_at, member->transform.trained_covariance,
                                  last.outputs, &arena, nrc, error);
    arena_free(&arena);
    return status;
}

Status member_model(const Workload *workload, const Member *member, const float *weights, Arena *arena,
                    Model *model, Error *error) {
    const Job *job = &member->job->job;
    const DatasetInfo *dataset = &workload->pack_order->dataset;
    int n = member->shape.outputs;
    double *mean = ARENA_NEW(arena, double, n + n * n);
    const char *id = arena_format(arena, "%s", format_hash(job->id).text);
    if (!mean || !id)
        return NO_MEMORY(error);
    double *inverse = mean + n, scale = member->settings.of[KEY_TARGET_SCALE];
    for (int i = 0; i < n; i++)
        mean[i] = member->transform.mean[i] / scale;
    for (int i = 0; i < n * n; i++)
        inverse[i] = member->transform.inverse[i] / scale;
    int64_t epoch = member->best.weights ? member->best.epoch
                                         : member->curve.points[MAX(member->curve.count, 1) - 1].epoch;
    *model = (Model){member->shape,
                     weights,
                     member->input_transform,
                     mean,
                     inverse,
                     dataset->schema.input_names,
                     {dataset->schema.target_names.items + job_first_target(job), n},
                     id,
                     dataset->images.resized,
                     setting_int(&member->settings, KEY_ACTIVATION),
                     .steps = epoch * job_batches(job, dataset)};
    return STATUS_OK;
}

Status member_save_model(const Workload *workload, const Member *member, const float *weights, Error *error) {
    Arena arena = {0};
    Model model;
    Status status = member_model(workload, member, weights, &arena, &model, error);
    if (status == STATUS_OK)
        status = model_save(folder_model_path(workload->folder, member->job->job.id).text, &model, error);
    arena_free(&arena);
    return status;
}
