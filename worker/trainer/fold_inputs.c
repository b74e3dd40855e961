#include "worker/trainer/fold_inputs.h"

enum { MOST_REMEMBERED_BYTES = 32 << 20 };

static Status fit_and_encode(const Schema *schema, const Samples *samples, Arena *arena, FoldInputs *fold,
                             Error *error) {
    Encoder encoder;
    TRY(encoder_start(schema->feature_count, 1, arena, &encoder, error));
    TRY(fit_inputs(schema, samples, fold->scaling, &encoder, error));
    fold->rules = encoder.inputs;
    for (Split split = 0; split < SPLIT_COUNT && encoder_changes_cells(&encoder, schema); split++) {
        float *encoded = ARENA_NEW(arena, float, (size_t)samples->rows[split] * schema->feature_count);
        if (!encoded)
            return NO_MEMORY(error);
        encoder_apply(&encoder, schema, samples->inputs[split], samples->rows[split], encoded);
        fold->encoded[split] = encoded;
    }
    return STATUS_OK;
}

static bool are_the_same_fold(const FoldInputs *a, const FoldInputs *b) {
    return a->input_digest == b->input_digest && a->held_out.first == b->held_out.first &&
           a->held_out.count == b->held_out.count && a->scaling == b->scaling;
}

Status fold_inputs_prepare(FoldMemory *memory, const Schema *schema, const Samples *samples, Arena *arena,
                           FoldInputs *fold, Error *error) {
    for (int i = 0; i < memory->count; i++)
        if (are_the_same_fold(&memory->folds[i], fold)) {
            *fold = memory->folds[i];
            return STATUS_OK;
        }
    size_t bytes = sizeof(InputRule) * schema->feature_count;
    for (Split split = 0; split < SPLIT_COUNT; split++)
        bytes += sizeof(float) * schema->feature_count * samples->rows[split];
    if (memory->count == MOST_REMEMBERED_FOLDS || memory->bytes + bytes > MOST_REMEMBERED_BYTES)
        return fit_and_encode(schema, samples, arena, fold, error);
    memory->bytes += bytes;
    TRY(fit_and_encode(schema, samples, &memory->arena, fold, error));
    memory->folds[memory->count++] = *fold;
    return STATUS_OK;
}

void fold_memory_forget(FoldMemory *memory) {
    arena_free(&memory->arena);
    *memory = (FoldMemory){0};
}
