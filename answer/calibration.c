#include "answer/calibration.h"

#include "answer/blend.h"
#include "answer/error_size.h"
#include "answer/noise.h"
#include "common/base/macros.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

// The most rows give a 90% interval's coverage to about half a point, and the fewest to one and a half.
enum { MOST_ROWS = 4096, FEWEST_ROWS = 400 };
static const double MOST_MULTIPLY_ADDS = 3e9, MOST_FEATURES = 1e6, MOST_OUTPUTS = 4e6;

// 0 to 0.99 in hundredths, on to 0.999 in thousandths, and on to 0.9999.
enum { LEVEL_COUNT = 100 + 9 + 9 };

// Shares of their means, which are added so that a logarithm stays near the others.
static const double ERROR_FLOOR = 0.02, SPREAD_FLOOR = 0.25, VALUE_FLOOR = 0.1;

// Of one row and target. All but `predicted` are as learnt.
typedef struct {
    double truth, predicted; // by the fold that held the row out
    double size;             // of its error; NaN if there is none
    double within;           // the variance of that fold's members
    RunningMoments others;   // of the other folds' predictions
} HeldCell;

typedef struct {
    const HeldOut *held_out;
    Arena scratch;
    RowSample sample;
    size_t targets;
    Blend blend;
    HeldCell *cells; // [rows][targets]
    float *guesses;  // of the noise; likewise
    // For one target at a time: its known errors, their places in the sample, and room.
    int known, *places;
    SeenError *errors;
    double *expected, *scores;
} Calibrator;

// Ridge regression has seen the rows, so what it said without them takes its place.
static void take_unseen(void *self, const PredictorMember *member, int first, int count,
                        const double *predicted) {
    Calibrator *calibrator = self;
    if (!member_is_ridge(member)) {
        blend_take(&calibrator->blend, member, first, count, predicted);
        return;
    }
    double unseen[MAX_TARGETS];
    for (int i = first; i < first + count; i++) {
        const float *stored =
            calibrator->held_out->ridge_validation + calibrator->sample.rows[i] * calibrator->targets;
        for (size_t target = 0; target < calibrator->targets; target++)
            unseen[target] = stored[target] + calibrator->blend.schema->targets[target].offset;
        blend_take(&calibrator->blend, member, i, 1, unseen);
    }
}

static Status run_fold(Calibrator *calibrator, int fold, Error *error) {
    const RowSample *sample = &calibrator->sample;
    const Blend *blend = &calibrator->blend;
    size_t count = sample->count * calibrator->targets;
    memset(blend->predicted, 0, sizeof(double) * count);
    memset(blend->members, 0, sizeof(RunningMoments) * count);
    TRY(predictor_run_members(&calibrator->held_out->folds[fold].predictor,
                              &(PredictionRows){.count = sample->count, .cells = sample->cells},
                              (MemberSink){take_unseen, calibrator}, error));
    for (size_t at = 0; at < count; at++) {
        int i = (int)(at / calibrator->targets), target = (int)(at % calibrator->targets);
        const SchemaColumn *column = &blend->schema->targets[target];
        bool is_whole = blend->members[at].weight > 0.999;
        double learnt = as_learnt(column, blend->predicted[at]);
        HeldCell *cell = &calibrator->cells[at];
        if (i < sample->fold_starts[fold] || i >= sample->fold_starts[fold + 1]) {
            running_add(&cell->others, learnt, is_whole);
            continue;
        }
        double truth = held_out_truth(calibrator->held_out, sample->rows[i], target);
        cell->truth = as_learnt(column, truth);
        cell->predicted = blend->predicted[at];
        cell->size = is_whole && !isnan(truth) ? fabs(learnt - cell->truth) : NAN;
        cell->within = running_variance(blend->members[at]);
    }
    return STATUS_OK;
}

// The variance that all folds' predictions would have on a new row. The fold that held this row out must be
// left out of it: its distance from those that learnt the row would give the error away.
static double variance_of_folds(const HeldCell *cell) {
    double others = cell->others.weight;
    return others > 1 ? running_variance(cell->others) * others * others / (others * others - 1) : 0;
}

static double spread_of(const HeldCell *cell) {
    return sqrt(cell->within + variance_of_folds(cell));
}

static const HeldCell *known_cell(const Calibrator *calibrator, int i, size_t target) {
    return &calibrator->cells[calibrator->places[i] * calibrator->targets + target];
}

static void find_known(Calibrator *calibrator, size_t target) {
    calibrator->known = 0;
    for (int i = 0; i < calibrator->sample.count; i++)
        if (isfinite(calibrator->cells[i * calibrator->targets + target].size))
            calibrator->places[calibrator->known++] = i;
}

// Errors below this count alike when their sizes are learnt. Where a target is often at its least, as a count
// that is mostly zero, they only show how near to that a fold happens to come.
static double find_error_floor(const Calibrator *calibrator, size_t target) {
    const double often = 0.25, share_of_rise = 0.1;
    double mean = 0, least = INFINITY, rise = 0;
    int count = calibrator->known, above = 0;
    for (int i = 0; i < count; i++) {
        mean += known_cell(calibrator, i, target)->size / count;
        least = fmin(least, known_cell(calibrator, i, target)->truth);
    }
    for (int i = 0; i < count; i++) {
        above += known_cell(calibrator, i, target)->truth > least;
        rise += known_cell(calibrator, i, target)->truth - least;
    }
    bool piles_up = above > 0 && above < (1 - often) * count;
    return fmax(ERROR_FLOOR * mean, piles_up ? share_of_rise * rise / above : DBL_MIN);
}

static void take_logarithms(Calibrator *calibrator, size_t target, float *sizes) {
    find_known(calibrator, target);
    double error_floor = find_error_floor(calibrator, target);
    double mean_logarithm = 0, *logarithms = calibrator->scores;
    for (int i = 0; i < calibrator->known; i++) {
        logarithms[i] = log(known_cell(calibrator, i, target)->size + error_floor);
        mean_logarithm += logarithms[i] / calibrator->known;
    }
    for (int i = 0; i < calibrator->known; i++)
        sizes[calibrator->places[i] * calibrator->targets + target] = (float)(logarithms[i] - mean_logarithm);
}

static Status learn_noise(Calibrator *calibrator, Arena *arena, Predictor **noise, Error *error) {
    size_t count = calibrator->sample.count * calibrator->targets;
    float *sizes = ARENA_NEW(&calibrator->scratch, float, count);
    if (!sizes)
        return NO_MEMORY(error);
    for (size_t at = 0; at < count; at++)
        sizes[at] = NAN;
    for (size_t target = 0; target < calibrator->targets; target++)
        take_logarithms(calibrator, target, sizes);
    return noise_learn(calibrator->held_out->dataset, &calibrator->sample, sizes, arena, noise,
                       calibrator->guesses, error);
}

static void set_floors(const Calibrator *calibrator, size_t target, Intervals *intervals) {
    double spread = 0, value = 0;
    for (int i = 0; i < calibrator->known; i++) {
        spread += spread_of(known_cell(calibrator, i, target)) / calibrator->known;
        value += fabs(known_cell(calibrator, i, target)->predicted) / calibrator->known;
    }
    bool is_logarithmic = calibrator->blend.schema->targets[target].is_logarithmic;
    intervals->spread_floor[target] = spread > 0 ? SPREAD_FLOOR * spread : 1;
    intervals->value_floor[target] = is_logarithmic ? 1e-300 : value > 0 ? VALUE_FLOOR * value : 1;
}

// Sets `expected`, and the scores: each error over that.
static void fit_sizes(Calibrator *calibrator, size_t target, Predictor *predictor) {
    Intervals *intervals = &predictor->extras.intervals;
    set_floors(calibrator, target, intervals);
    for (int i = 0; i < calibrator->known; i++) {
        const HeldCell *cell = known_cell(calibrator, i, target);
        calibrator->errors[i] =
            (SeenError){cell->size,
                        {[CLUE_NOISE] = calibrator->guesses[cell - calibrator->cells],
                         [CLUE_SPREAD] = log(spread_of(cell) + intervals->spread_floor[target]),
                         [CLUE_VALUE] = log(fabs(cell->predicted) + intervals->value_floor[target])}};
    }
    double powers[CLUE_COUNT];
    fit_error_powers(calibrator->errors, calibrator->known, find_error_floor(calibrator, target),
                     calibrator->scores, powers);
    intervals->spread_power[target] = powers[CLUE_SPREAD];
    intervals->value_power[target] = powers[CLUE_VALUE];
    if (predictor->noise)
        noise_set_power(predictor->noise, (int)target, powers[CLUE_NOISE]);
    for (int i = 0; i < calibrator->known; i++) {
        double logarithm = 0;
        for (Clue clue = 0; clue < CLUE_COUNT; clue++)
            logarithm += powers[clue] * calibrator->errors[i].clues[clue];
        calibrator->expected[i] = exp(logarithm);
        calibrator->scores[i] = calibrator->errors[i].size / calibrator->expected[i];
    }
}

static double score_at(const Calibrator *calibrator, double share) {
    int rank = (int)ceil(share * calibrator->known - 1e-9);
    return rank < 1 ? 0 : calibrator->scores[rank - 1];
}

// The rows of a group tend to be off together, and then count for fewer. This is the survey statistician's
// design effect, for whether a row is among the fifth with the highest scores.
static double count_independent_rows(const Calibrator *calibrator) {
    double limit = score_at(calibrator, 0.8), share = 0, squares = 0, sum = 0;
    int count = calibrator->known, groups = 0;
    for (int i = 0; i < count; i++)
        share += (double)(calibrator->errors[i].size / calibrator->expected[i] > limit) / count;
    const DatasetInfo *dataset = calibrator->held_out->dataset;
    const int *rows = calibrator->sample.rows, *places = calibrator->places;
    for (int i = 0; i < count; i++) {
        sum += (calibrator->errors[i].size / calibrator->expected[i] > limit) - share;
        if (i + 1 < count &&
            group_of_row(dataset, rows[places[i + 1]]) == group_of_row(dataset, rows[places[i]]))
            continue;
        squares += sum * sum;
        sum = 0;
        groups++;
    }
    if (groups < 2)
        return groups;
    double effect = share > 0 ? squares / (groups - 1) * groups / (count * share * (1 - share)) : 1;
    return fmax(groups, count / fmax(effect, 1));
}

// The errors are those of one fold's networks, and `predict` averages the folds, which takes their variance
// out of its squared error. The largest scores are cut off here, as they would decide it alone.
static double gain_of_averaging(const Calibrator *calibrator, size_t target) {
    double limit = pow(score_at(calibrator, 0.95), 2), variance = 0, squares = 0;
    for (int i = 0; i < calibrator->known; i++) {
        double unit = pow(calibrator->expected[i], 2);
        variance += fmin(variance_of_folds(known_cell(calibrator, i, target)) / unit, limit);
        squares += fmin(pow(calibrator->errors[i].size, 2) / unit, limit);
    }
    return squares > 0 ? sqrt(fmax(1 - variance / squares, 1.0 / calibrator->held_out->fold_count)) : 1;
}

// A fold's rows also chose its epoch and the model, which flatters their errors the more the fewer they are.
static double loss_of_choosing(const Calibrator *calibrator) {
    const double rows_spent = 3; // by simulation on tables of a few hundred rows
    return rows_spent / calibrator->held_out->folds[0].rows.count;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double least_of_target(const Predictor *predictor, int target) {
    double least = INFINITY;
    for (const PredictorMember *member = predictor->members;
         member < predictor->members + predictor->member_count; member++)
        if (target >= member->first_target && target < member->first_target + member->model.shape.outputs)
            least = fmin(least, member->model.encoder.outputs[target - member->first_target].least);
    return least;
}

// A new row is one more among the independent ones, and may be the worst of them. The gain lowers the share,
// as it would for errors with exponential tails, and not the quantile: where scores pile up, as for a count
// that is mostly zero, a slightly shorter interval would lose them all.
static void calibrate_target(Calibrator *calibrator, size_t target, Predictor *predictor) {
    Intervals *intervals = &predictor->extras.intervals;
    find_known(calibrator, target);
    fit_sizes(calibrator, target, predictor);
    qsort(calibrator->scores, (size_t)calibrator->known, sizeof(double), compare_doubles);
    double rows = count_independent_rows(calibrator);
    double gain = gain_of_averaging(calibrator, target) + loss_of_choosing(calibrator);
    intervals->rows[target] = rows;
    intervals->least[target] = least_of_target(predictor, (int)target);
    for (int i = 1; i < LEVEL_COUNT; i++) {
        double share = intervals->levels[i] * (rows + 1) / rows;
        intervals->factors[target * LEVEL_COUNT + i] =
            share <= 1 + 1e-9 ? score_at(calibrator, 1 - pow(fmax(1 - share, 0), gain)) : INFINITY;
    }
}

static int count_affordable_rows(const Predictor *predictor) {
    double outputs = 0;
    for (int i = 0; i < predictor->member_count; i++)
        outputs += predictor->members[i].model.shape.outputs;
    double rows = fmin(MOST_MULTIPLY_ADDS / predictor_size(predictor),
                       fmin(MOST_FEATURES / predictor->schema.feature_count, MOST_OUTPUTS / outputs));
    return (int)fmin(fmax(rows, FEWEST_ROWS), MOST_ROWS);
}

static Status start(Calibrator *calibrator, const Predictor *predictor, Error *error) {
    Arena *scratch = &calibrator->scratch;
    TRY(held_out_sample(calibrator->held_out, count_affordable_rows(predictor), scratch, &calibrator->sample,
                        error));
    int rows = calibrator->sample.count;
    calibrator->cells = ARENA_NEW(scratch, HeldCell, calibrator->targets * rows);
    calibrator->guesses = ARENA_NEW(scratch, float, calibrator->targets *rows);
    calibrator->places = ARENA_NEW(scratch, int, rows);
    calibrator->errors = ARENA_NEW(scratch, SeenError, rows);
    calibrator->expected = ARENA_NEW(scratch, double, rows);
    calibrator->scores = ARENA_NEW(scratch, double, rows);
    if (!calibrator->cells || !calibrator->guesses || !calibrator->places || !calibrator->errors ||
        !calibrator->expected || !calibrator->scores)
        return NO_MEMORY(error);
    return blend_start(&predictor->schema, rows, scratch, &calibrator->blend, error);
}

static Status calibrate(Calibrator *calibrator, Arena *arena, Predictor *predictor, Error *error) {
    TRY(start(calibrator, predictor, error));
    for (int fold = 0; fold < calibrator->held_out->fold_count; fold++)
        TRY(run_fold(calibrator, fold, error));
    TRY(learn_noise(calibrator, arena, &predictor->noise, error));
    Intervals *intervals = &predictor->extras.intervals;
    intervals->level_count = LEVEL_COUNT;
    TRY(intervals_start(&predictor->schema, arena, intervals, error));
    for (int i = 0; i < LEVEL_COUNT; i++)
        intervals->levels[i] = i < 100 ? i / 100.0 : i < 109 ? (891 + i) / 1000.0 : (9882 + i) / 10000.0;
    for (size_t target = 0; target < calibrator->targets; target++)
        calibrate_target(calibrator, target, predictor);
    return STATUS_OK;
}

Status calibrate_intervals(const HeldOut *held_out, Arena *arena, Predictor *predictor, Error *error) {
    Calibrator calibrator = {held_out, .targets = (size_t)predictor->schema.target_names.count};
    Status status = calibrate(&calibrator, arena, predictor, error);
    arena_free(&calibrator.scratch);
    return status;
}
