#include "common/job/holdout.h"

#include "common/base/macros.h"

#include <string.h>

// So that 0.29 of 100 rows is 29, though their product in float64 is just below that.
static const double ROUNDING_SLACK = 1 + 1e-14;

// The position among the dataset's cuts of the one that is nearest to a row.
static int nearest_cut(const DatasetInfo *dataset, int row) {
    int low = 0, high = dataset->cut_count - 1;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (dataset->cuts[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return row - dataset->cuts[low] <= dataset->cuts[high] - row ? low : high;
}

// The first folds have a row more, as in scikit-learn's KFold.
static int even_start(int rows, int folds, int fold) {
    return fold * (rows / folds) + MIN(fold, rows % folds);
}

// With groups, a fold starts at the nearest cut that leaves a group for each of the other folds.
static int fold_start(const DatasetInfo *dataset, int folds, int fold) {
    int rows = dataset->rows[SPLIT_TRAIN];
    if (dataset->cut_count == 0 || fold == 0 || fold >= folds || folds > dataset_most_folds(dataset))
        return even_start(rows, folds, fold);
    int cut = -1;
    for (int next = 1; next <= fold; next++) {
        int nearest = nearest_cut(dataset, even_start(rows, folds, next));
        cut = MIN(MAX(nearest, cut + 1), dataset->cut_count - (folds - next));
    }
    return dataset->cuts[cut];
}

RowRange job_held_out(const Job *job, const DatasetInfo *dataset) {
    int rows = dataset->rows[SPLIT_TRAIN], fold = setting_int(&job->settings, KEY_FOLD);
    if (fold == NO_FOLD) {
        int first = rows - (int)(job->settings.of[KEY_VALIDATION] * rows * ROUNDING_SLACK);
        if (dataset->cut_count > 0 && first < rows)
            first = dataset->cuts[nearest_cut(dataset, first)];
        return (RowRange){first, rows - first};
    }
    int folds = setting_int(&job->settings, KEY_FOLDS), first = fold_start(dataset, folds, fold);
    return (RowRange){first, fold_start(dataset, folds, fold + 1) - first};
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
    TRY(cut_rows(samples->weights, all->weights[SPLIT_TRAIN] ? 1 : 0, rows, held_out, arena, error));
    return cut_rows(samples->targets, (size_t)all->target_count, rows, held_out, arena, error);
}
