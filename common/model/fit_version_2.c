#include "common/model/fit.h"

#include "common/job/holdout.h"

#include <math.h>

static Status refit(const Job *job, JobContext context, const Samples *all, Arena *arena, Arena *scratch,
                    Encoder *encoder, Error *error) {
    const Schema *schema = &context.dataset->schema;
    TargetChoice choice = job_target_choice(job, context);
    Samples samples;
    TargetFit targets;
    TRY(samples_hold_out(all, job_held_out(job, context.dataset), scratch, &samples, error));
    TRY(encoder_start(schema->feature_count, choice.count, arena, encoder, error));
    TRY(fit_input_scales(schema, &samples, setting_int(&job->settings, KEY_INPUT_SCALING), encoder, error));
    TRY(fit_targets(schema, &samples, choice, scratch, &targets, encoder, error));
    for (int i = 0; i < choice.count; i++)
        encoder->outputs[i].least = -INFINITY;
    if (!encoder->mixing)
        return STATUS_OK;
    encoder->mixing = arena_copy(arena, encoder->mixing, sizeof(double) * choice.count * choice.count);
    return encoder->mixing ? STATUS_OK : NO_MEMORY(error);
}

Status fit_as_version_2(const Job *job, JobContext context, const Samples *all, Arena *arena,
                        Encoder *encoder, Error *error) {
    Arena scratch = {0};
    Status status = refit(job, context, all, arena, &scratch, encoder, error);
    arena_free(&scratch);
    return status;
}
