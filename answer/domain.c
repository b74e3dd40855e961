// The rows are dealt into blocks, with each group whole. How far the blocks' extremes differ tells how far a
// column's tail reaches, and each block in turn plays the new rows for the others.
#include "answer/domain.h"

#include "answer/cloud.h"
#include "answer/held_out.h"
#include "common/base/macros.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCKS = 10, MOST_TRIED_ROWS = 2000, MOST_TRIED_CELLS = 1 << 20 };

// A limit lies a number of tails beyond the extreme: at least one, and as many as hold this share of rows.
static const double HELD_SHARE = 0.995;
// A tail is this share of the range, and the distance from the extreme to that of the median block.
static const double SHARE_OF_RANGE = 0.1;
// A gap or a change where there was none is no sign of anything if more than this share of new rows has one.
static const double USUAL_SURPRISES = 0.03;
static const double ROUNDING = 1e-6; // by which a constant may differ

// The high end of a column, or of its negative.
typedef struct {
    float of_blocks[BLOCKS]; // minus infinity for a block without a value
    double most, second, median;
} End;

typedef struct {
    End low, high;
    int gaps[BLOCKS], all_gaps;
} Extent;

typedef struct {
    const DatasetInfo *dataset;
    const Samples *samples;
    int inputs;
    Extent *extents;
} Survey;

static int block_of_row(const DatasetInfo *dataset, int row) {
    return dataset->cut_count > 0 ? group_of_row(dataset, row) % BLOCKS
                                  : (int)(random_bits(2, (uint64_t)row) % BLOCKS);
}

static const float *cells_of_row(const Survey *survey, int row) {
    return survey->samples->inputs[SPLIT_TRAIN] + (size_t)row * survey->inputs;
}

static int compare_descending(const void *left, const void *right) {
    float a = *(const float *)left, b = *(const float *)right;
    return (a < b) - (a > b);
}

static void sum_up_end(End *end) {
    float sorted[BLOCKS + 1] = {0};
    int count = 0;
    for (int block = 0; block < BLOCKS; block++)
        if (end->of_blocks[block] > -INFINITY)
            sorted[count++] = end->of_blocks[block];
    qsort(sorted, (size_t)count, sizeof(float), compare_descending);
    end->most = sorted[0];
    end->second = sorted[count > 1];
    end->median = sorted[count / 2];
}

// The pass over all rows keeps each block's figures side by side, where the compiler can use vectors.
static Status find_extents(const Survey *survey, Arena *scratch, Error *error) {
    size_t width = (size_t)survey->inputs;
    float *lows = ARENA_NEW(scratch, float, BLOCKS *width), *highs = ARENA_NEW(scratch, float, BLOCKS *width);
    int *gaps = ARENA_NEW(scratch, int, BLOCKS *width);
    if (!lows || !highs || !gaps)
        return NO_MEMORY(error);
    for (size_t at = 0; at < BLOCKS * width; at++)
        lows[at] = highs[at] = -INFINITY;
    const float *weights = survey->samples->weights[SPLIT_TRAIN];
    for (int row = 0; row < survey->samples->rows[SPLIT_TRAIN]; row++) {
        if (weights && weights[row] == 0)
            continue;
        const float *cells = cells_of_row(survey, row);
        for (size_t i = 0, at = block_of_row(survey->dataset, row) * width; i < width; i++, at++) {
            float cell = cells[i];
            lows[at] = MAX(-cell, lows[at]);
            highs[at] = MAX(cell, highs[at]);
            gaps[at] += isnan(cell) != 0;
        }
    }
    for (size_t i = 0; i < width; i++) {
        Extent *extent = &survey->extents[i];
        for (size_t block = 0; block < BLOCKS; block++) {
            extent->low.of_blocks[block] = lows[block * width + i];
            extent->high.of_blocks[block] = highs[block * width + i];
            extent->all_gaps += extent->gaps[block] = gaps[block * width + i];
        }
        sum_up_end(&extent->low);
        sum_up_end(&extent->high);
    }
    return STATUS_OK;
}

static double most_without(const End *end, int block) {
    return end->of_blocks[block] == end->most ? end->second : end->most;
}

static double tail_of(const End *end, double most, double range) {
    return most - end->median + SHARE_OF_RANGE * range;
}

// How a row looks to the other blocks.
typedef struct {
    float tails; // by which its farthest cell is beyond them
    bool has_new_gap, changes_constant;
} Trial;

static Trial try_row(const Survey *survey, int row) {
    Trial trial = {0};
    int block = block_of_row(survey->dataset, row);
    for (int i = 0; i < survey->inputs; i++) {
        const Extent *extent = &survey->extents[i];
        double cell = cells_of_row(survey, row)[i];
        double low = most_without(&extent->low, block), high = most_without(&extent->high, block);
        trial.has_new_gap |= isnan(cell) && extent->gaps[block] == extent->all_gaps;
        if (!(cell > high || -cell > low) || survey->dataset->schema.inputs[i].kind == COLUMN_CATEGORY)
            continue;
        if (low + high <= 0)
            trial.changes_constant = true;
        else if (cell > high)
            trial.tails =
                fmaxf(trial.tails, (float)((cell - high) / tail_of(&extent->high, high, low + high)));
        else
            trial.tails = fmaxf(trial.tails, (float)((-cell - low) / tail_of(&extent->low, low, low + high)));
    }
    return trial;
}

typedef struct {
    double tails;
    bool takes_new_gaps, takes_changes;
} Tolerance;

static Tolerance find_tolerance(const Survey *survey) {
    const Samples *samples = survey->samples;
    int rows = samples->rows[SPLIT_TRAIN], gaps = 0, changes = 0;
    int count = MIN(rows, MIN(MOST_TRIED_ROWS, MOST_TRIED_CELLS / survey->inputs));
    float tails[MOST_TRIED_ROWS];
    for (int i = 0; i < count; i++) {
        int row = spread_evenly(i, count, rows);
        bool counts = !samples->weights[SPLIT_TRAIN] || samples->weights[SPLIT_TRAIN][row] > 0;
        Trial trial = counts ? try_row(survey, row) : (Trial){0};
        tails[i] = trial.tails;
        gaps += trial.has_new_gap;
        changes += trial.changes_constant;
    }
    qsort(tails, (size_t)count, sizeof(float), compare_descending);
    // In a small table, too, one wild row must not set every column's limits.
    int passed_over = MIN(count - 1, MAX(1, (int)((1 - HELD_SHARE) * count)));
    double usual = MAX(1, USUAL_SURPRISES * count);
    return (Tolerance){fmax(1, tails[passed_over]), gaps > usual, changes > usual};
}

// A category's levels come by frequency, and then any other level, so those seen have the lowest cells.
static void set_limits(const Survey *survey, Tolerance tolerance, int i, Domain *domain) {
    const Extent *extent = &survey->extents[i];
    const SchemaColumn *column = &survey->dataset->schema.inputs[i];
    double least = 0 - extent->low.most, most = extent->high.most, below = 0, above = 0;
    if (column->kind != COLUMN_CATEGORY && least < most) {
        below = tolerance.tails * tail_of(&extent->low, -least, most - least);
        above = tolerance.tails * tail_of(&extent->high, most, most - least);
    } else if (column->kind != COLUMN_CATEGORY) {
        below = above = tolerance.takes_changes ? INFINITY : ROUNDING * fabs(most);
    }
    domain->least[i] = least;
    domain->most[i] = most;
    domain->low[i] = least - below;
    domain->high[i] = most + above;
    domain->takes_gaps[i] = extent->all_gaps > 0 || tolerance.takes_new_gaps;
}

static Status fit(Survey *survey, Arena *scratch, Arena *arena, Domain *domain, Error *error) {
    survey->extents = ARENA_NEW(scratch, Extent, survey->inputs);
    int *gaps = ARENA_NEW(scratch, int, survey->inputs);
    if (!survey->extents || !gaps)
        return NO_MEMORY(error);
    TRY(find_extents(survey, scratch, error));
    TRY(domain_start(&survey->dataset->schema, arena, domain, error));
    Tolerance tolerance = find_tolerance(survey);
    for (int i = 0; i < survey->inputs; i++) {
        set_limits(survey, tolerance, i, domain);
        gaps[i] = survey->extents[i].all_gaps;
    }
    return cloud_fit(survey->dataset, survey->samples, gaps, arena, domain, error);
}

Status domain_fit(const DatasetInfo *dataset, const Samples *samples, Arena *arena, Domain *domain,
                  Error *error) {
    Survey survey = {dataset, samples, .inputs = samples->input_count};
    Arena scratch = {0};
    Status status = fit(&survey, &scratch, arena, domain, error);
    arena_free(&scratch);
    return status;
}
