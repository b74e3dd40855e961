// Where there are too many inputs to shuffle each by itself, blocks of neighbours are shuffled together. The
// blocks that matter most are cut up and tried again, and the inputs of the others share their block's loss.
#include "answer/importance.h"

#include "answer/blend.h"
#include "common/base/macros.h"

#include <string.h>

enum { MOST_TRIALS = 192, FEWEST_BLOCK_TRIALS = 128, FIRST_BLOCKS = 32, CUT_AT_ONCE = 6, PIECES = 4 };
enum { MOST_ROWS = 1024, FEWEST_ROWS = 32, CELLS_AT_ONCE = 1 << 20 };

// In multiply-adds. Encoding a feature takes as long as many of them, and so does decoding an output.
static const double USUAL_WORK = 2.5e9, MOST_WORK = 2e11, WORK_OF_CODING = 300;

typedef struct {
    int first, count;
    double loss; // of R², when these inputs are shuffled
} Block;

typedef struct {
    const HeldOut *held_out;
    Arena scratch;
    RowSample sample;
    size_t inputs, targets;
    int trials;             // at most
    double *truth, *shares; // [rows][targets]: as learnt, and the weight of its squared error in 1 − R²
    int room;               // in the next two, in rows
    float *cells;
    double *predicted;
} Shuffler;

static double row_weight(const Samples *samples, int row) {
    return samples->weights[SPLIT_TRAIN] ? samples->weights[SPLIT_TRAIN][row] : 1;
}

static void weigh_errors(Shuffler *shuffler) {
    const HeldOut *held_out = shuffler->held_out;
    const RowSample *sample = &shuffler->sample;
    int varying = 0;
    for (int target = 0; target < (int)shuffler->targets; target++) {
        RunningMoments moments = {0};
        for (int i = 0; i < sample->count; i++) {
            size_t at = i * shuffler->targets + target;
            double truth = held_out_truth(held_out, sample->rows[i], target);
            shuffler->truth[at] =
                isnan(truth) ? 0 : as_learnt(&held_out->dataset->schema.targets[target], truth);
            shuffler->shares[at] = isnan(truth) ? 0 : row_weight(held_out->samples, sample->rows[i]);
            running_add(&moments, shuffler->truth[at], shuffler->shares[at]);
        }
        varying += moments.squares > 0;
        for (int i = 0; i < sample->count; i++)
            shuffler->shares[i * shuffler->targets + target] *= moments.squares > 0 ? 1 / moments.squares : 0;
    }
    for (size_t at = 0; at < sample->count * shuffler->targets; at++)
        shuffler->shares[at] /= MAX(varying, 1);
}

// The sample's row `i`, with the block's cells from some other training row.
static void shuffle_row(const Shuffler *shuffler, int i, Block block, float *cells) {
    const Samples *samples = shuffler->held_out->samples;
    size_t other = random_bits(1, (uint64_t)i) % (uint64_t)samples->rows[SPLIT_TRAIN];
    memcpy(cells, shuffler->sample.cells + i * shuffler->inputs, sizeof(float) * shuffler->inputs);
    memcpy(cells + block.first, samples->inputs[SPLIT_TRAIN] + other * shuffler->inputs + block.first,
           sizeof(float) * block.count);
}

static double error_of_row(const Shuffler *shuffler, int i, const double *predicted) {
    const SchemaColumn *targets = shuffler->held_out->dataset->schema.targets;
    double sum = 0;
    for (size_t target = 0, at = i * shuffler->targets; target < shuffler->targets; target++, at++) {
        double miss = as_learnt(&targets[target], predicted[target]) - shuffler->truth[at];
        sum += shuffler->shares[at] * miss * miss;
    }
    return sum;
}

// Each of the fold's rows goes with each block, and as many of those pairs as there is room for run at once.
static Status add_fold(Shuffler *shuffler, int fold, Block *blocks, int count, Error *error) {
    int first_row = shuffler->sample.fold_starts[fold];
    int pairs = count * (shuffler->sample.fold_starts[fold + 1] - first_row);
    for (int first = 0; first < pairs; first += shuffler->room) {
        PredictionRows rows = {.count = MIN(shuffler->room, pairs - first), .cells = shuffler->cells};
        for (int i = 0, pair = first; i < rows.count; i++, pair++)
            shuffle_row(shuffler, first_row + pair / count, blocks[pair % count],
                        shuffler->cells + i * shuffler->inputs);
        TRY(predictor_run(&shuffler->held_out->folds[fold].predictor, &rows, shuffler->predicted, error));
        for (int i = 0, pair = first; i < rows.count; i++, pair++)
            blocks[pair % count].loss +=
                error_of_row(shuffler, first_row + pair / count, shuffler->predicted + i * shuffler->targets);
    }
    return STATUS_OK;
}

// The list needs room for one block more, an empty one, which gives the error without any shuffling.
static Status try_blocks(Shuffler *shuffler, Block *blocks, int count, Error *error) {
    blocks[count] = (Block){0, 0, 0};
    for (int fold = 0; fold < shuffler->held_out->fold_count; fold++)
        TRY(add_fold(shuffler, fold, blocks, count + 1, error));
    for (int i = 0; i < count; i++)
        blocks[i].loss -= blocks[count].loss;
    return STATUS_OK;
}

// Returns how many pieces there are.
static int cut_block(Block whole, int most, Block *pieces) {
    int count = MIN(whole.count, most);
    for (int i = 0; i < count; i++) {
        int first = i * whole.count / count;
        pieces[i] = (Block){whole.first + first, (i + 1) * whole.count / count - first, 0};
    }
    return count;
}

// Of the blocks of several inputs, the one with the highest loss for each; or NULL.
static Block *find_most_promising(Block *blocks, int count) {
    Block *best = NULL;
    for (Block *block = blocks; block < blocks + count; block++)
        if (block->count > 1 && (!best || block->loss / block->count > best->loss / best->count))
            best = block;
    return best;
}

static Status search_blocks(Shuffler *shuffler, double *importance, Error *error) {
    Block blocks[MOST_TRIALS + 1];
    int inputs = (int)shuffler->inputs, tried = 0;
    int count = cut_block((Block){0, inputs, 0}, inputs <= MOST_TRIALS ? inputs : FIRST_BLOCKS, blocks);
    while (tried < count) {
        TRY(try_blocks(shuffler, blocks + tried, count - tried, error));
        for (; tried < count; tried++)
            for (int i = 0; i < blocks[tried].count; i++)
                importance[blocks[tried].first + i] = blocks[tried].loss / blocks[tried].count;
        for (int cuts = 0; cuts < CUT_AT_ONCE && count + PIECES <= shuffler->trials; cuts++) {
            Block *chosen = find_most_promising(blocks, tried);
            if (!chosen)
                break;
            count += cut_block(*chosen, PIECES, blocks + count);
            chosen->count = 0;
        }
    }
    return STATUS_OK;
}

static Status measure(Shuffler *shuffler, int rows, double *importance, Error *error) {
    Arena *scratch = &shuffler->scratch;
    TRY(held_out_sample(shuffler->held_out, rows, scratch, &shuffler->sample, error));
    int pairs = shuffler->sample.count * (shuffler->trials + 1);
    shuffler->room = MIN(pairs, CELLS_AT_ONCE / (int)(shuffler->inputs + 2 * shuffler->targets));
    shuffler->truth = ARENA_NEW(scratch, double, shuffler->targets * shuffler->sample.count);
    shuffler->shares = ARENA_NEW(scratch, double, shuffler->targets * shuffler->sample.count);
    shuffler->cells = ARENA_NEW(scratch, float, shuffler->inputs * shuffler->room);
    shuffler->predicted = ARENA_NEW(scratch, double, shuffler->targets * shuffler->room);
    if (!shuffler->truth || !shuffler->shares || !shuffler->cells || !shuffler->predicted)
        return NO_MEMORY(error);
    weigh_errors(shuffler);
    return search_blocks(shuffler, importance, error);
}

static double work_of_row(const Predictor *fold) {
    double work = predictor_size(fold) + WORK_OF_CODING * fold->schema.feature_count;
    for (int i = 0; i < fold->member_count; i++)
        work += WORK_OF_CODING * fold->members[i].model.shape.outputs;
    return work;
}

static int count_trials(int inputs, double work_of_one_row) {
    double affordable = USUAL_WORK / (FEWEST_ROWS * work_of_one_row);
    return inputs <= MOST_TRIALS ? inputs : (int)fmin(fmax(affordable, FEWEST_BLOCK_TRIALS), MOST_TRIALS);
}

Status measure_importance(const HeldOut *held_out, Arena *arena, Predictor *predictor, Error *error) {
    double work = work_of_row(&held_out->folds[0].predictor);
    int trials = count_trials(predictor->schema.input_names.count, work);
    if (FEWEST_ROWS * trials * work > MOST_WORK)
        return STATUS_OK;
    Shuffler shuffler = {held_out, .inputs = (size_t)predictor->schema.input_names.count,
                         .targets = (size_t)predictor->schema.target_names.count, .trials = trials};
    if (!(predictor->extras.importance = ARENA_NEW(arena, double, shuffler.inputs)))
        return NO_MEMORY(error);
    int rows = (int)fmin(fmax(USUAL_WORK / (trials * work), FEWEST_ROWS), MOST_ROWS);
    Status status = measure(&shuffler, rows, predictor->extras.importance, error);
    arena_free(&shuffler.scratch);
    return status;
}

int list_important_inputs(const Predictor *predictor, int most, int *order) {
    const double *importance = predictor->extras.importance;
    int count = 0;
    for (int input = 0; importance && input < predictor->schema.input_names.count; input++) {
        int at = count;
        for (; at > 0 && importance[input] > importance[order[at - 1]]; at--)
            if (at < most)
                order[at] = order[at - 1];
        if (at < most)
            order[at] = input;
        count = MIN(count + 1, most);
    }
    return count;
}
