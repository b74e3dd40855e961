#include "answer/held_out.h"

#include "common/base/macros.h"
#include "common/job/job.h"

#include <math.h>
#include <string.h>

static int range_end(RowRange range) {
    return range.first + range.count;
}

// One that overlaps another is left out. Only single-task networks with different `folds` can give such.
static void add_fold(HeldOut *held_out, RowRange rows) {
    Fold *folds = held_out->folds;
    int at = 0;
    while (at < held_out->fold_count && range_end(folds[at].rows) <= rows.first)
        at++;
    if (rows.count == 0 || (at < held_out->fold_count && folds[at].rows.first < range_end(rows)))
        return;
    memmove(folds + at + 1, folds + at, sizeof(Fold) * (held_out->fold_count++ - at));
    folds[at].rows = rows;
}

// ranges [members]: the rows that each network held out.
static Status gather_members(const Predictor *whole, const RowRange *ranges, Arena *arena, Fold *fold,
                             Error *error) {
    int targets = whole->schema.target_names.count;
    double *of_all = ARENA_NEW(arena, double, targets), *of_fold = ARENA_NEW(arena, double, targets);
    if (!of_all || !of_fold)
        return NO_MEMORY(error);
    Predictor *part = &fold->predictor;
    *part = (Predictor){.schema = whole->schema};
    for (int m = 0; m < whole->member_count; m++) {
        const PredictorMember *member = &whole->members[m];
        bool belongs = ranges[m].first == fold->rows.first && ranges[m].count == fold->rows.count;
        for (int i = 0; i < member->model.shape.outputs && !member_is_ridge(member); i++) {
            of_all[member->first_target + i] += member->weights[i];
            of_fold[member->first_target + i] += belongs ? member->weights[i] : 0;
        }
        if (!belongs && !member_is_ridge(member))
            continue;
        TRY(predictor_add(part, &member->model, member->first_target, 0, arena, error));
        memcpy(part->members[part->member_count - 1].weights, member->weights,
               sizeof(double) * member->model.shape.outputs);
    }
    for (PredictorMember *member = part->members; member < part->members + part->member_count; member++)
        for (int i = 0; i < member->model.shape.outputs && !member_is_ridge(member); i++)
            if (member->weights[i] > 0)
                member->weights[i] *= of_all[member->first_target + i] / of_fold[member->first_target + i];
    return STATUS_OK;
}

Status held_out_divide(JobSource source, const Predictor *predictor, Arena *arena, HeldOut *held_out,
                       Error *error) {
    RowRange *ranges = ARENA_NEW(arena, RowRange, predictor->member_count);
    held_out->folds = ARENA_NEW(arena, Fold, predictor->member_count);
    held_out->fold_count = 0;
    if (!ranges || !held_out->folds)
        return NO_MEMORY(error);
    for (int m = 0; m < predictor->member_count; m++) {
        if (member_is_ridge(&predictor->members[m]))
            continue;
        Job job;
        TRY(source_find_job(source, predictor->members[m].model.job, &job, error));
        ranges[m] = job_held_out(&job, held_out->dataset);
        add_fold(held_out, ranges[m]);
    }
    if (predictor->member_count == 1 && member_is_ridge(predictor->members))
        add_fold(held_out, (RowRange){0, held_out->samples->rows[SPLIT_TRAIN]});
    for (int k = 0; k < held_out->fold_count; k++)
        TRY(gather_members(predictor, ranges, arena, &held_out->folds[k], error));
    return STATUS_OK;
}

int spread_evenly(int i, int count, int total) {
    int first = (int)((int64_t)i * total / count), end = (int)((int64_t)(i + 1) * total / count);
    return first + (int)(random_bits(0, (uint64_t)i) % (uint64_t)(end - first));
}

static bool has_weight(const Samples *samples, int row) {
    return !samples->weights[SPLIT_TRAIN] || samples->weights[SPLIT_TRAIN][row] > 0;
}

// Whether a held-out row can be in a sample for one target, or for ALL_TARGETS.
static bool serves(const HeldOut *held_out, int row, int target) {
    return has_weight(held_out->samples, row) &&
           (target == ALL_TARGETS || !isnan(held_out_truth(held_out, row, target)));
}

static int count_serving(const HeldOut *held_out, int target) {
    int count = 0;
    for (const Fold *fold = held_out->folds; fold < held_out->folds + held_out->fold_count; fold++)
        for (int row = fold->rows.first; row < range_end(fold->rows); row++)
            count += serves(held_out, row, target);
    return count;
}

// Returns how many of them were not chosen before.
static int choose_evenly(const HeldOut *held_out, int target, int most, bool *is_chosen) {
    int total = count_serving(held_out, target), count = MIN(most, total), taken = 0, place = 0, added = 0;
    for (const Fold *fold = held_out->folds; fold < held_out->folds + held_out->fold_count; fold++) {
        for (int row = fold->rows.first; row < range_end(fold->rows) && taken < count; row++) {
            if (!serves(held_out, row, target) || place++ != spread_evenly(taken, count, total))
                continue;
            taken++;
            added += !is_chosen[row];
            is_chosen[row] = true;
        }
    }
    return added;
}

// An even sample of a large table can miss a target that few rows have.
static int choose_rows(const HeldOut *held_out, int most, bool *is_chosen) {
    const Schema *schema = &held_out->dataset->schema;
    int count = choose_evenly(held_out, ALL_TARGETS, most, is_chosen), targets = schema->target_names.count;
    int wanted = most / MAX(targets, 4);
    double share = (double)count / MAX(count_serving(held_out, ALL_TARGETS), 1);
    for (int target = 0; target < targets && share < 1; target++)
        if (schema->targets[target].has_gaps && share * count_serving(held_out, target) < wanted)
            count += choose_evenly(held_out, target, wanted, is_chosen);
    return count;
}

Status held_out_sample(const HeldOut *held_out, int most, Arena *arena, RowSample *sample, Error *error) {
    const Samples *samples = held_out->samples;
    bool *is_chosen = ARENA_NEW(arena, bool, samples->rows[SPLIT_TRAIN]);
    if (!is_chosen)
        return NO_MEMORY(error);
    size_t width = (size_t)samples->input_count;
    int count = choose_rows(held_out, most, is_chosen);
    *sample = (RowSample){0, ARENA_NEW(arena, int, count), ARENA_NEW(arena, int, held_out->fold_count + 1),
                          ARENA_NEW(arena, float, width *count)};
    if (!sample->rows || !sample->fold_starts || !sample->cells)
        return NO_MEMORY(error);
    for (int k = 0; k < held_out->fold_count; k++) {
        for (int row = held_out->folds[k].rows.first; row < range_end(held_out->folds[k].rows); row++) {
            if (!is_chosen[row])
                continue;
            memcpy(sample->cells + sample->count * width, samples->inputs[SPLIT_TRAIN] + row * width,
                   sizeof(float) * width);
            sample->rows[sample->count++] = row;
        }
        sample->fold_starts[k + 1] = sample->count;
    }
    return STATUS_OK;
}

double held_out_truth(const HeldOut *held_out, int row, int target) {
    const Samples *samples = held_out->samples;
    return samples->targets[SPLIT_TRAIN][(size_t)row * samples->target_count + target] +
           held_out->dataset->schema.targets[target].offset;
}

int group_of_row(const DatasetInfo *dataset, int row) {
    int low = 0, high = dataset->cut_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (dataset->cuts[middle] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return dataset->cut_count > 0 ? low : row;
}
