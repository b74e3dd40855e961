#include "common/job/holdout.h"

#include "common/base/macros.h"

#include <string.h>

// So that 0.29 of 100 rows is 29, though their product in float64 is just below that.
static const double ROUNDING_SLACK = 1 + 1e-14;

// The first folds have a row more, as in scikit-learn's KFold.
RowRange job_held_out(const Job *job, const DatasetInfo *dataset) {
    int rows = dataset->rows[SPLIT_TRAIN], fold = setting_int(&job->settings, KEY_FOLD);
    if (fold == NO_FOLD) {
        int count = (int)(job->settings.of[KEY_VALIDATION] * rows * ROUNDING_SLACK);
        return (RowRange){rows - count, count};
    }
    int folds = setting_int(&job->settings, KEY_FOLDS), size = rows / folds, longer = rows % folds;
    return (RowRange){fold * size + MIN(fold, longer), size + (fold < longer)};
}

bool job_can_hold_out(const Job *job, const DatasetInfo *dataset) {
    const double *of = job->settings.of;
    return of[KEY_FOLD] < of[KEY_FOLDS] && job_train_rows(job, dataset) > 0;
}

static Status cut_rows(const float *arrays[SPLIT_COUNT], size_t width, int rows, RowRange held_out,
                       Arena *arena, Error *error) {
    const float *all = arrays[SPLIT_TRAIN];
    size_t before = held_out.first * width, after = (size_t)(rows - held_out.first - held_out.count) * width;
    if (width == 0)
        return STATUS_OK;
    arrays[SPLIT_VALIDATION] = all + before;
    if (after == 0)
        return STATUS_OK;
    float *kept = ARENA_NEW(arena, float, before + after);
    if (!kept)
        return NO_MEMORY(error);
    memcpy(kept, all, sizeof(float) * before);
    memcpy(kept + before, all + before + held_out.count * width, sizeof(float) * after);
    arrays[SPLIT_TRAIN] = kept;
    return STATUS_OK;
}

Status samples_hold_out(const Samples *all, RowRange held_out, Arena *arena, Samples *samples, Error *error) {
    int rows = all->rows[SPLIT_TRAIN];
    *samples = *all;
    samples->rows[SPLIT_TRAIN] -= held_out.count;
    samples->rows[SPLIT_VALIDATION] = held_out.count;
    TRY(cut_rows(samples->inputs, (size_t)all->input_count, rows, held_out, arena, error));
    return cut_rows(samples->targets, (size_t)all->target_count, rows, held_out, arena, error);
}
