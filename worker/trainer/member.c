#include "worker/trainer/member.h"

#include "common/base/macros.h"
#include "common/folder/folder.h"
#include "common/job/hash.h"
#include "common/model/file.h"
#include "common/ufm/prediction.h"

#include <string.h>

static Columns input_columns(const Samples *samples, Split split) {
    return (Columns){samples->inputs[split], samples->rows[split], samples->input_count,
                     samples->input_count};
}

Status workload_prepare(const PackOrder *pack_order, const char *folder, const Samples *samples, Arena *arena,
                        Workload *workload, Error *error) {
    *workload = (Workload){pack_order, folder, samples,
                           .inputs = {samples->inputs[SPLIT_TRAIN], samples->inputs[SPLIT_TEST]}};
    if (dataset_has_images(&pack_order->dataset)) {
        workload->images = (Images){{samples->pixels[SPLIT_TRAIN], samples->pixels[SPLIT_TEST]},
                                    pack_order->dataset.images.stored,
                                    .resized = pack_order->dataset.images.resized};
        return STATUS_OK;
    }
    InputScaling scaling = setting_int(&pack_order->jobs[0].job.settings, KEY_INPUT_SCALING);
    TRY(input_transform_fit(input_columns(samples, SPLIT_TRAIN), scaling, arena, &workload->input_transform,
                            error));
    for (Split split = 0; split < DATA_SPLITS && scaling != INPUT_SCALING_NONE; split++) {
        float *scaled = ARENA_NEW(arena, float, (size_t)samples->rows[split] * samples->input_count);
        if (!scaled)
            return NO_MEMORY(error);
        input_transform_apply(&workload->input_transform, input_columns(samples, split), scaled);
        workload->inputs[split] = scaled;
    }
    return STATUS_OK;
}

static Columns target_columns(const Samples *samples, const Member *member, Split split) {
    return (Columns){samples->targets[split] + job_first_target(&member->job->job), samples->rows[split],
                     member->shape.outputs, samples->target_count};
}

static Status prepare_targets(const Samples *samples, Arena *arena, Member *member, Error *error) {
    double scale = member->settings.of[KEY_TARGET_SCALE];
    Preprocessing preprocessing = setting_int(&member->settings, KEY_PREPROCESSING);
    TRY(spectrum_of_columns(target_columns(samples, member, SPLIT_TRAIN), scale, arena, &member->spectrum,
                            error));
    TRY(target_transform_fit(&member->spectrum, preprocessing, arena, &member->transform, error));
    for (Split split = 0; split < DATA_SPLITS; split++) {
        float *trained = ARENA_NEW(arena, float, (size_t)samples->rows[split] * member->shape.outputs);
        if (!trained)
            return NO_MEMORY(error);
        target_transform_apply(&member->transform, target_columns(samples, member, split), scale, trained);
        member->spec.targets[split] = trained;
    }
    member->spec.error_map = preprocessing == PREPROCESSING_NONE ? NULL : member->transform.inverse;
    return STATUS_OK;
}

static bool same_targets(const Member *a, const Member *b) {
    return a->job->job.target == b->job->job.target &&
           a->settings.of[KEY_PREPROCESSING] == b->settings.of[KEY_PREPROCESSING] &&
           a->settings.of[KEY_TARGET_SCALE] == b->settings.of[KEY_TARGET_SCALE];
}

static MemberSpec spec_from(const Settings *settings, int outputs) {
    return (MemberSpec){
        .outputs = outputs,
        .seed = (uint64_t)settings->of[KEY_SEED],
        .shuffle = setting_int(settings, KEY_SHUFFLE),
        .learning_rate = (float)settings->of[KEY_LEARNING_RATE],
        .momentum = (float)settings->of[KEY_MOMENTUM],
        .weight_decay = (float)settings->of[KEY_WEIGHT_DECAY],
        .feature_decay = (float)settings->of[KEY_FEATURE_DECAY],
        .schedule = setting_int(settings, KEY_SCHEDULE),
        .loss = setting_int(settings, KEY_LOSS),
        .penalty = setting_int(settings, KEY_PENALTY),
    };
}

Status member_prepare(const Workload *workload, int index, const Member *earlier, int earlier_count,
                      Arena *arena, Member *member, Error *error) {
    const PackJob *job = &workload->pack_order->jobs[index];
    JobContext context = pack_job_context(workload->pack_order, job);
    *member = (Member){job, index, job_effective_settings(&job->job, context), job_shape(&job->job, context),
                       .seconds = 0};
    member->spec = spec_from(&member->settings, member->shape.outputs);
    memcpy(member->spec.inputs, workload->inputs, sizeof workload->inputs);
    for (const Member *other = earlier; other < earlier + earlier_count; other++) {
        if (!same_targets(member, other))
            continue;
        member->spectrum = other->spectrum;
        member->transform = other->transform;
        member->spec.error_map = other->spec.error_map;
        memcpy(member->spec.targets, other->spec.targets, sizeof other->spec.targets);
        return STATUS_OK;
    }
    return prepare_targets(workload->samples, arena, member, error);
}

TrainingState member_state(const Member *member, int64_t step, float *weights, float *velocity) {
    return (TrainingState){member->job->job.lineage,
                           step,
                           member->seconds,
                           member->curve,
                           shape_parameter_count(&member->shape),
                           weights,
                           .velocity = member->spec.momentum > 0 ? velocity : NULL};
}

Status member_initial_weights(const Workload *workload, const Member *member, float *weights, Error *error) {
    JobContext context = pack_job_context(workload->pack_order, member->job);
    const InitInfo *init = context.init;
    size_t taken = shape_parameter_count(&member->shape);
    if (job_draws_last_layer(&member->job->job, context)) {
        draw_initial_weights(&member->shape, member->spec.seed, weights);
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

Status member_measure_collapse(const Workload *workload, const Member *member, Pack *pack, int position,
                               const float *weights, double nrc[COLLAPSE_MEASURES], Error *error) {
    Layer last = shape_layer(&member->shape, member->shape.architecture.depth);
    if (last.inputs > COLLAPSE_MAX_WIDTH)
        return STATUS_OK;
    Arena arena = {0};
    FeatureMoments moments;
    Status status = gather_moments(workload->samples->rows[SPLIT_TRAIN], last.inputs, pack, position, &arena,
                                   &moments, error);
    if (status == STATUS_OK)
        status = collapse_measure(&moments, weights + last.weight_at, member->transform.trained_covariance,
                                  last.outputs, &arena, nrc, error);
    arena_free(&arena);
    return status;
}

Status member_save_model(const Workload *workload, const Member *member, const float *weights, Error *error) {
    const Job *job = &member->job->job;
    const DatasetInfo *dataset = &workload->pack_order->dataset;
    int n = member->shape.outputs;
    Arena arena = {0};
    double *mean = ARENA_NEW(&arena, double, n + n * n);
    if (!mean)
        return NO_MEMORY(error);
    double *inverse = mean + n, scale = member->settings.of[KEY_TARGET_SCALE];
    for (int i = 0; i < n; i++)
        mean[i] = member->transform.mean[i] / scale;
    for (int i = 0; i < n * n; i++)
        inverse[i] = member->transform.inverse[i] / scale;
    ShortText id = format_hash(job->id);
    Model model = {member->shape,
                   weights,
                   workload->input_transform,
                   mean,
                   inverse,
                   dataset->input_names,
                   {dataset->target_names.items + job_first_target(job), n},
                   id.text,
                   dataset->images.resized,
                   job_steps(job, dataset)};
    Status status = model_save(folder_model_path(workload->folder, job->id).text, &model, error);
    arena_free(&arena);
    return status;
}
