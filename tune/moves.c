#include "tune/moves.h"

#include "common/base/macros.h"

#include <math.h>

const Move MOVES[MOVE_COUNT] = {
    {TRAIT_EMBEDDING, 0, 0.5}, {TRAIT_EMBEDDING, 1, 0.6},  {TRAIT_EMBEDDING, -1, 0.4},
    {TRAIT_DECAY, 1, 0.9},     {TRAIT_DECAY, -1, 0.8},     {TRAIT_WIDTH, 1, 0.45},
    {TRAIT_WIDTH, -1, 0.15},   {TRAIT_BATCH, -1, 0.25},    {TRAIT_BATCH, 1, 0.15},
    {TRAIT_LENGTH, -1, 0.3},   {TRAIT_LENGTH, 1, 0.3},     {TRAIT_RATE, -1, 0.2},
    {TRAIT_RATE, 1, 0.15},     {TRAIT_ACTIVATION, 0, 0.2}, {TRAIT_DEPTH, 1, 0.1},
    {TRAIT_DEPTH, -1, 0.1},    {TRAIT_FAR_INPUTS, 0, 0.55}};

// Multiples of 16 fill the vector kernels. The folds of the widest still predict quickly.
static const int WIDTHS[] = {16, 32, 64, 96, 128, 192, 256};

// The embedding makes five inputs of each, which past the first number seldom pays and past the second never
// does.
enum { FEW_INPUTS = 60, MOST_EMBEDDED = 300 };
enum { SMALLEST_BATCH = 16, LARGEST_BATCH = 2048, LEAST_DEPTH = 1, MOST_DEPTH = 5, FEWEST_EPOCHS = 16 };

static const double FIRST_SCALE = 1, LEAST_SCALE = 0.06, MOST_SCALE = 16;
static const double LEAST_SHRINKING = 1e-4, MOST_SHRINKING = 1, LEAST_RATE = 0.004, MOST_RATE = 0.1;

TunedSetting first_setting(const TunedTable *table) {
    const Schema *schema = &table->dataset->schema;
    int rows = table->dataset->rows[SPLIT_TRAIN];
    return (TunedSetting){.width = schema->target_names.count > 32 ? 64 : 32,
                          .depth = 3,
                          .batch_size = rows < 1000 ? 32 : 128,
                          .epochs = 1,
                          .most_epochs = 5000,
                          .embedding_scale =
                              schema->value_count > 0 && schema->value_count <= FEW_INPUTS ? FIRST_SCALE : 0,
                          .learning_rate = 0.04,
                          .shrinking = 0.02,
                          .activation = ACTIVATION_SILU,
                          .preprocessing = PREPROCESSING_NORMALIZE};
}

// As a prior's weight against the data grows with the noise.
double shrinking_for_noise(double relative_error) {
    return fmin(fmax(0.4 * relative_error, 0.002), 0.1);
}

// A small fold picks its best epoch mostly by luck. It still pays where noise or many inputs invite
// overfitting.
bool last_epoch_serves_better(const TunedTable *table, double relative_error) {
    const double little_noise = 0.25, rows_a_feature = 20;
    const DatasetInfo *dataset = table->dataset;
    return table->has_few_rows && relative_error < little_noise &&
           dataset->rows[SPLIT_TRAIN] >= rows_a_feature * dataset->schema.feature_count;
}

static bool scale_within(double *value, double factor, int direction, double least, double most) {
    double moved = direction > 0 ? *value * factor : *value / factor;
    if (moved < least || moved > most)
        return false;
    *value = moved;
    return true;
}

static bool step_within(int *value, int moved, int least, int most) {
    if (moved < least || moved > most)
        return false;
    *value = moved;
    return true;
}

static bool move_embedding(const TunedTable *table, int direction, double *scale) {
    int inputs = table->dataset->schema.value_count;
    if (direction != 0)
        return scale_within(scale, 4, direction, LEAST_SCALE, MOST_SCALE);
    if (inputs == 0 || inputs > MOST_EMBEDDED)
        return false;
    *scale = *scale > 0 ? 0 : FIRST_SCALE / 4;
    return true;
}

static bool move_width(int direction, int *width) {
    int place = 0;
    while (WIDTHS[place] < *width)
        place++;
    if (!step_within(&place, place + direction, 0, COUNT_OF(WIDTHS) - 1))
        return false;
    *width = WIDTHS[place];
    return true;
}

// Longer is a move only where the effort would pay for more than the setting allows itself.
static bool move_length(int direction, TunedSetting *setting) {
    if (direction < 0)
        return step_within(&setting->most_epochs, setting->epochs / 3, FEWEST_EPOCHS, setting->most_epochs);
    return setting->epochs == setting->most_epochs &&
           step_within(&setting->most_epochs, 3 * setting->most_epochs, 0, MOST_TUNED_EPOCHS);
}

bool move_apply(const TunedTable *table, Move move, TunedSetting *setting) {
    int batch = setting->batch_size, rows = table->dataset->rows[SPLIT_TRAIN];
    switch (move.trait) {
    case TRAIT_DECAY:
        return scale_within(&setting->shrinking, 3, move.direction, LEAST_SHRINKING, MOST_SHRINKING);
    case TRAIT_EMBEDDING:
        return move_embedding(table, move.direction, &setting->embedding_scale);
    case TRAIT_WIDTH:
        return move_width(move.direction, &setting->width);
    case TRAIT_BATCH:
        return step_within(&setting->batch_size, move.direction > 0 ? 2 * batch : batch / 2, SMALLEST_BATCH,
                           MIN(LARGEST_BATCH, rows));
    case TRAIT_LENGTH:
        return move_length(move.direction, setting);
    case TRAIT_RATE:
        return scale_within(&setting->learning_rate, 2, move.direction, LEAST_RATE, MOST_RATE);
    case TRAIT_ACTIVATION:
        setting->activation = setting->activation == ACTIVATION_SILU ? ACTIVATION_RELU : ACTIVATION_SILU;
        return true;
    case TRAIT_FAR_INPUTS:
        setting->takes_far_inputs = table->far_inputs_matter && !setting->takes_far_inputs;
        return table->far_inputs_matter;
    default:
        return step_within(&setting->depth, setting->depth + move.direction, LEAST_DEPTH, MOST_DEPTH);
    }
}
