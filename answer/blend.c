#include "answer/blend.h"

Status blend_start(const Schema *schema, int rows, Arena *arena, Blend *blend, Error *error) {
    size_t count = (size_t)rows * schema->target_names.count;
    *blend = (Blend){schema, ARENA_NEW(arena, double, count), ARENA_NEW(arena, RunningMoments, count)};
    return blend->predicted && blend->members ? STATUS_OK : NO_MEMORY(error);
}

void blend_take(void *blend, const PredictorMember *member, int first, int count, const double *predicted) {
    const Blend *sums = blend;
    for (size_t row = (size_t)first; row < (size_t)first + count; row++) {
        for (int i = 0; i < member->model.shape.outputs; i++, predicted++) {
            int target = member->first_target + i;
            size_t at = row * sums->schema->target_names.count + target;
            sums->predicted[at] += member->weights[i] * *predicted;
            running_add(&sums->members[at], as_learnt(&sums->schema->targets[target], *predicted),
                        member->weights[i]);
        }
    }
}
