#include "common/model/fit.h"

#include <math.h>

static Columns cells_of(const Samples *samples, TargetChoice choice, Split split) {
    return (Columns){samples->targets[split] + choice.first, samples->rows[split], choice.count,
                     samples->target_count};
}

// Leaves the columns where they are if none is logarithmic.
static Status take_logarithms(const SchemaColumn *targets, Arena *arena, Columns *columns, Error *error) {
    bool any = false;
    for (int i = 0; i < columns->count; i++)
        any |= targets[i].is_logarithmic;
    if (!any)
        return STATUS_OK;
    float *learnt = ARENA_NEW(arena, float, (size_t)columns->rows * columns->count);
    if (!learnt)
        return NO_MEMORY(error);
    for (size_t row = 0; row < (size_t)columns->rows; row++) {
        for (int i = 0; i < columns->count; i++) {
            double cell = columns->first[row * columns->stride + i];
            // A test row may have no logarithm. Its error is taken in the data's units anyway.
            if (targets[i].is_logarithmic)
                cell = cell <= 0 ? 0 : log(cell);
            learnt[row * columns->count + i] = (float)cell;
        }
    }
    *columns = (Columns){learnt, columns->rows, columns->count, columns->count};
    return STATUS_OK;
}

static bool is_ever_negative(Columns cells, int target, double offset) {
    for (size_t row = 0; row < (size_t)cells.rows; row++)
        if (cells.first[row * cells.stride + target] + offset < 0)
            return true;
    return false;
}

static Status set_output_rules(const SchemaColumn *targets, Columns cells, const TargetTransform *transform,
                               double scale, Arena *arena, Encoder *encoder, Error *error) {
    int n = cells.count;
    for (int i = 0; i < n; i++)
        encoder->outputs[i] =
            (OutputRule){.mean = transform->mean[i] / scale + targets[i].offset,
                         .scale = transform->inverse[i * n + i] / scale,
                         .least = is_ever_negative(cells, i, targets[i].offset) ? -INFINITY : 0,
                         .is_logarithm = targets[i].is_logarithmic};
    encoder->mixing = NULL;
    if (transform->diagonal)
        return STATUS_OK;
    if (!(encoder->mixing = ARENA_NEW(arena, double, n *n)))
        return NO_MEMORY(error);
    for (int i = 0; i < n * n; i++)
        encoder->mixing[i] = transform->inverse[i] / scale;
    return STATUS_OK;
}

TargetChoice job_target_choice(const Job *job, JobContext context) {
    Settings settings = job_effective_settings(job, context);
    return (TargetChoice){job_first_target(job), job_outputs(job, context.dataset),
                          setting_int(&settings, KEY_PREPROCESSING), settings.of[KEY_TARGET_SCALE],
                          job_needs_covariance(job, context.dataset)};
}

Status fit_targets(const Schema *schema, const Samples *samples, TargetChoice choice, Arena *arena,
                   TargetFit *fit, Encoder *encoder, Error *error) {
    const SchemaColumn *targets = schema->targets + choice.first;
    fit->has_covariance = choice.needs_covariance;
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        Columns learnt = cells_of(samples, choice, split);
        TRY(take_logarithms(targets, arena, &learnt, error));
        if (split == SPLIT_TRAIN) {
            TRY((choice.needs_covariance ? spectrum_of_columns : spectrum_of_variances)(
                learnt, choice.scale, arena, &fit->spectrum, error));
            TRY(target_transform_fit(&fit->spectrum, choice.preprocessing, arena, &fit->transform, error));
        }
        float *trained = ARENA_NEW(arena, float, (size_t)learnt.rows *choice.count);
        if (!trained)
            return NO_MEMORY(error);
        target_transform_apply(&fit->transform, learnt, choice.scale, trained);
        fit->trained[split] = trained;
    }
    return set_output_rules(targets, cells_of(samples, choice, SPLIT_TRAIN), &fit->transform, choice.scale,
                            arena, encoder, error);
}
