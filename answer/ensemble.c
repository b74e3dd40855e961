#include "answer/ensemble.h"

#include "answer/picking.h"
#include "common/base/macros.h"

#include <math.h>
#include <stdlib.h>

// The best few of all, and the best for each target if there are no more targets than that.
enum { POOLED_SETTINGS = 16 };
_Static_assert(2 * POOLED_SETTINGS + 1 <= MAX_CANDIDATES, "the pool and ridge regression are the candidates");

// A core predicts 100,000 rows with this many parameters in about a second.
static const double MOST_PARAMETERS = 8e5;

// Shares of an error, over the root of the number of rows.
static const double CAUTION = 3, TRUSTED_GAIN = 4;

// Less would add members that make the model larger and change nothing.
static const double LEAST_TRUST = 0.15;

static bool can_join(const RatedSetting *rated, const Ranking *ranking) {
    return !rated->parts && rated->completeness == SETTING_COMPLETE &&
           !isnan(rated->scores[ranking->basis].mean) &&
           settings_hold_out_alike(rated->setting, ranking->winner->setting);
}

static const Setting *best_for_target(const Study *study, const Ranking *ranking, int target) {
    const Setting *best = NULL;
    double least = INFINITY;
    for (const RatedSetting *rated = ranking->rated_list; rated < ranking->rated_list + ranking->count;
         rated++) {
        double error = can_join(rated, ranking)
                           ? setting_rate(study, rated->setting, target).errors[ranking->basis].mean
                           : NAN;
        if (error < least) {
            least = error;
            best = rated->setting;
        }
    }
    return best;
}

Status ensemble_pool(const Study *study, const Ranking *ranking, Arena *arena, Field *pool, Error *error) {
    *pool = (Field){ARENA_NEW(arena, const Setting *, 2 * POOLED_SETTINGS), 0};
    if (!pool->items)
        return NO_MEMORY(error);
    for (int i = 0; ranking->winner && i < ranking->count && pool->count < POOLED_SETTINGS; i++)
        if (can_join(&ranking->rated_list[i], ranking))
            pool->items[pool->count++] = ranking->rated_list[i].setting;
    int targets = ranking->winner ? ranking->winner->targets : 0;
    for (int target = 0; target < targets && targets <= POOLED_SETTINGS; target++) {
        const Setting *best = best_for_target(study, ranking, target);
        if (best && !field_has(*pool, best))
            pool->items[pool->count++] = best;
    }
    return STATUS_OK;
}

typedef struct {
    const EnsembleBrief *brief;
    Arena scratch;
    size_t rows, targets;
    Candidates candidates;
    const Setting *settings[MAX_CANDIDATES]; // NULL for ridge regression
    const float *validation[MAX_CANDIDATES]; // [rows][targets]
    double *weights;                         // [targets][MAX_CANDIDATES]
} Picker;

static Job job_of(const EnsembleBrief *brief, const StudyJob *job) {
    return manifest_job(brief->source.manifest, (int)(job - brief->study->jobs));
}

// The share of one job among those of its setting that hold out the same rows.
static double share_of_fold(const Setting *setting) {
    return setting->values.of[KEY_FOLDS] / setting->repeat_count;
}

// `cells` are NaN where nothing has been added yet.
static Status add_validation(const Picker *picker, const Job *job, double share, float *cells, bool *is_kept,
                             Error *error) {
    Arena arena = {0};
    const float *predictions;
    Status status = source_job_validation(picker->brief->source, job, &arena, &predictions, error);
    RowRange held_out = job_held_out(job, picker->brief->dataset);
    int outputs = job_outputs(job, picker->brief->dataset);
    *is_kept = status == STATUS_OK && predictions;
    for (size_t row = (size_t)held_out.first; *is_kept && row < (size_t)held_out.first + held_out.count;
         row++) {
        float *cell = cells + row * picker->targets + job_first_target(job);
        for (int i = 0; i < outputs; i++)
            cell[i] = (float)((isnan(cell[i]) ? 0 : cell[i]) + share * *predictions++);
    }
    arena_free(&arena);
    return status;
}

static void add_candidate(Picker *picker, const Setting *setting, const float *validation, double size) {
    int place = picker->candidates.count++;
    picker->settings[place] = setting;
    picker->validation[place] = validation;
    picker->candidates.sizes[place] = size;
}

// One whose states are lost is passed over.
static Status add_setting(Picker *picker, const Setting *setting, Error *error) {
    float *cells = ARENA_NEW(&picker->scratch, float, picker->rows * picker->targets);
    if (!cells)
        return NO_MEMORY(error);
    for (size_t i = 0; i < picker->rows * picker->targets; i++)
        cells[i] = NAN;
    bool is_kept = true;
    double size = 0;
    for (int i = 0; i < setting->job_count && is_kept; i++) {
        Job job = job_of(picker->brief, setting->jobs[i]);
        Shape shape = job_shape(&job, manifest_context(picker->brief->source.manifest, &job));
        size += (double)shape_parameter_count(&shape);
        TRY(add_validation(picker, &job, share_of_fold(setting), cells, &is_kept, error));
    }
    if (is_kept)
        add_candidate(picker, setting, cells, size);
    return STATUS_OK;
}

static double row_weight(const Picker *picker, size_t row) {
    const float *weights = picker->brief->samples->weights[SPLIT_TRAIN];
    return weights ? weights[row] : 1;
}

// A target that is learnt as a logarithm is judged as one. Returns the target's variance, in the same terms.
static double measure_misses(const Picker *picker, size_t target, MissProducts *products) {
    bool is_logarithmic = picker->brief->dataset->schema.targets[target].is_logarithmic;
    int count = picker->candidates.count;
    double total = 0, mean = 0, squares = 0, misses[MAX_CANDIDATES];
    *products = (MissProducts){{{0}}};
    for (size_t row = 0, at = target; row < picker->rows; row++, at += picker->targets) {
        double truth = picker->brief->samples->targets[SPLIT_TRAIN][at], weight = row_weight(picker, row);
        if (isnan(truth + picker->validation[0][at]) || weight == 0)
            continue;
        for (int i = 0; i < count; i++) {
            double predicted = picker->validation[i][at];
            misses[i] = is_logarithmic ? log(fmax(predicted, 1e-45) / truth) : predicted - truth;
            for (int j = 0; j <= i; j++)
                products->of[i][j] += weight * misses[i] * misses[j];
        }
        double step = (is_logarithmic ? log(truth) : truth) - mean;
        total += weight;
        mean += step * weight / total;
        squares += weight * step * step * (1 - weight / total);
    }
    for (int i = 0; i < count; i++)
        for (int j = 0; j <= i; j++)
            products->of[j][i] = products->of[i][j] /= fmax(total, 1e-300);
    return total > 0 ? squares / total : 0;
}

static double *weights_of(const Picker *picker, size_t target) {
    return picker->weights + target * MAX_CANDIDATES;
}

// On few rows the best weights are partly luck. A surcharge on each candidate's own error spreads them.
static void add_caution(const Picker *picker, MissProducts *products) {
    for (int i = 0; i < picker->candidates.count; i++)
        products->of[i][i] *= 1 + CAUTION / sqrt((double)picker->rows);
}

// Those that have a weight are in the predictor, and add nothing more to its size.
static void count_as_chosen(const double *weights, Candidates *candidates) {
    for (int i = 0; i < candidates->count; i++) {
        if (weights[i] > 0) {
            candidates->most_size -= candidates->sizes[i];
            candidates->sizes[i] = 0;
        }
    }
}

// From the weights of all targets towards its own, as far as their gain is more than chance would give.
static void lean_to_own_weights(const Picker *picker, const MissProducts *products,
                                const Candidates *candidates, const double *shared, double *weights) {
    double own[MAX_CANDIDATES];
    pick_greedily(products, candidates, own);
    double gain = 1 - error_of_weights(products, candidates->count, own) /
                          error_of_weights(products, candidates->count, shared);
    double trust = gain > 0 ? fmin(gain * sqrt((double)picker->rows) / TRUSTED_GAIN, 1) : 0;
    if (trust < LEAST_TRUST)
        trust = 0;
    for (int i = 0; i < candidates->count; i++)
        weights[i] = trust * own[i] + (1 - trust) * shared[i];
}

static Status choose_weights(Picker *picker, Error *error) {
    MissProducts *products = ARENA_NEW(&picker->scratch, MissProducts, picker->targets + 1);
    if (!products)
        return NO_MEMORY(error);
    MissProducts *all = &products[picker->targets];
    Candidates candidates = picker->candidates;
    candidates.most_size = fmax(MOST_PARAMETERS, candidates.sizes[0]); // the best setting always fits
    bool is_relative = picker->settings[0]->values.of[KEY_SCORE] == SCORE_RELATIVE;
    for (size_t target = 0; target < picker->targets; target++) {
        double variance = measure_misses(picker, target, &products[target]);
        add_caution(picker, &products[target]);
        for (int i = 0; i < candidates.count && variance > 0; i++)
            for (int j = 0; j < candidates.count; j++)
                all->of[i][j] += products[target].of[i][j] / (is_relative ? variance : 1);
    }
    double shared[MAX_CANDIDATES];
    pick_greedily(all, &candidates, shared);
    count_as_chosen(shared, &candidates);
    for (size_t target = 0; target < picker->targets; target++) {
        lean_to_own_weights(picker, &products[target], &candidates, shared, weights_of(picker, target));
        count_as_chosen(weights_of(picker, target), &candidates);
    }
    return STATUS_OK;
}

static Status add_member(const Picker *picker, int candidate, const Model *model, int first_target,
                         double share, Arena *arena, Predictor *predictor, Error *error) {
    TRY(predictor_add(predictor, model, first_target, 0, arena, error));
    double *weights = predictor->members[predictor->member_count - 1].weights;
    for (int i = 0; i < model->shape.outputs; i++)
        weights[i] = share * weights_of(picker, (size_t)first_target + i)[candidate];
    return STATUS_OK;
}

static bool is_picked(const Picker *picker, int candidate, int first_target, int targets) {
    for (int target = first_target; target < first_target + targets; target++)
        if (weights_of(picker, (size_t)target)[candidate] > 0)
            return true;
    return false;
}

static Status add_fold(const Picker *picker, int candidate, int fold, Arena *arena, Predictor *predictor,
                       Error *error) {
    const Setting *setting = picker->settings[candidate];
    for (int i = 0; i < setting->job_count; i++) {
        Job job = job_of(picker->brief, setting->jobs[i]);
        if (MAX(setting_int(&job.settings, KEY_FOLD), 0) != fold ||
            !is_picked(picker, candidate, job_first_target(&job), job_outputs(&job, picker->brief->dataset)))
            continue;
        Model model;
        TRY(source_job_model(picker->brief->source, &job, arena, &model, error));
        TRY(add_member(picker, candidate, &model, job_first_target(&job), 1.0 / setting->repeat_count, arena,
                       predictor, error));
    }
    return STATUS_OK;
}

// Fold by fold, since the networks of one share their inputs.
static Status add_members(const Picker *picker, Arena *arena, Predictor *predictor, Error *error) {
    int count = picker->candidates.count;
    for (int fold = 0; fold < setting_int(&picker->settings[0]->values, KEY_FOLDS); fold++)
        for (int i = 0; i < count && picker->settings[i]; i++)
            TRY(add_fold(picker, i, fold, arena, predictor, error));
    if (picker->settings[count - 1] || !is_picked(picker, count - 1, 0, (int)picker->targets))
        return STATUS_OK;
    return add_member(picker, count - 1, picker->brief->ridge.model, 0, 1, arena, predictor, error);
}

static void blend_validation(const Picker *picker, float *cells, double *mse) {
    for (size_t target = 0; target < picker->targets; target++) {
        const double *weights = weights_of(picker, target);
        double total = 0;
        for (size_t row = 0, at = target; row < picker->rows; row++, at += picker->targets) {
            double predicted = 0;
            for (int i = 0; i < picker->candidates.count; i++)
                predicted += weights[i] * picker->validation[i][at];
            cells[at] = (float)predicted;
            double miss = predicted - picker->brief->samples->targets[SPLIT_TRAIN][at];
            mse[target] += isnan(miss) ? 0 : row_weight(picker, row) * miss * miss;
            total += isnan(miss) ? 0 : row_weight(picker, row);
        }
        mse[target] /= total;
    }
}

static Status pick(Picker *picker, Arena *arena, Predictor *predictor, const float **validation,
                   Error *error) {
    const EnsembleBrief *brief = picker->brief;
    for (int i = 0; i < brief->pool.count; i++)
        TRY(add_setting(picker, brief->pool.items[i], error));
    if (picker->candidates.count == 0)
        return BAD_INPUT(error,
                         "the states of the best settings in %s are gone; `ufmsweep run %s --rerun "
                         "status=done` trains them again",
                         brief->source.journal->folder, brief->source.journal->folder);
    if (brief->ridge.model)
        add_candidate(picker, NULL, brief->ridge.validation, 0);
    float *cells = ARENA_NEW(arena, float, picker->rows * picker->targets);
    predictor->validation_mse = ARENA_NEW(arena, double, picker->targets);
    picker->weights = ARENA_NEW(&picker->scratch, double, picker->targets *MAX_CANDIDATES);
    if (!cells || !predictor->validation_mse || !picker->weights)
        return NO_MEMORY(error);
    TRY(choose_weights(picker, error));
    blend_validation(picker, cells, predictor->validation_mse);
    *validation = cells;
    return add_members(picker, arena, predictor, error);
}

Status ensemble_pick(const EnsembleBrief *brief, Arena *arena, Predictor *predictor, const float **validation,
                     Error *error) {
    Picker picker = {brief, .rows = (size_t)brief->samples->rows[SPLIT_TRAIN],
                     .targets = (size_t)brief->samples->target_count};
    Status status = pick(&picker, arena, predictor, validation, error);
    arena_free(&picker.scratch);
    return status;
}
