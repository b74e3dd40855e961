#include "answer/prediction_interval.h"

#include "answer/blend.h"

static const double LARGEST_LOGARITHM = 700; // whose exponential float64 holds

double intervals_highest_level(const Intervals *intervals, int target) {
    int i = intervals->level_count - 1;
    while (i >= 0 && !isfinite(intervals->factors[target * intervals->level_count + i]))
        i--;
    return i >= 0 ? intervals->levels[i] : 0;
}

Status intervals_check_level(const Predictor *predictor, double level, Error *error) {
    const Intervals *intervals = &predictor->extras.intervals;
    if (!intervals->levels)
        return BAD_INPUT(error,
                         "this model has no intervals, which are calibrated on the validation rows of a "
                         "table. The answer of `tune` has them, and so has that of a sweep with `folds` "
                         "or `validation`: give its folder, or the file of `export --model best`");
    for (int target = 0; target < predictor->schema.target_names.count; target++)
        if (level > intervals_highest_level(intervals, target))
            return BAD_INPUT(error,
                             "too few rows for intervals at %s: those of %s rest on %s, which allows levels "
                             "up to %g. The rows of a group count for fewer as far as they err together",
                             format_exact(level).text, predictor->schema.target_names.items[target],
                             format_count(floor(intervals->rows[target]), "held-out row").text,
                             intervals_highest_level(intervals, target));
    return STATUS_OK;
}

Status predictor_run_sized(const Predictor *predictor, const PredictionRows *rows, Arena *arena,
                           SizedPredictions *sized, Error *error) {
    const Intervals *intervals = &predictor->extras.intervals;
    size_t targets = (size_t)predictor->schema.target_names.count;
    double *sizes = ARENA_NEW(arena, double, targets * rows->count);
    if (!sizes)
        return NO_MEMORY(error);
    Blend blend;
    TRY(blend_start(&predictor->schema, rows->count, arena, &blend, error));
    TRY(predictor_run_members(predictor, rows, (MemberSink){blend_take, &blend}, error));
    if (predictor->noise)
        TRY(predictor_run(predictor->noise, rows, sizes, error));
    for (size_t at = 0; at < targets * rows->count; at++) {
        size_t target = at % targets;
        double spread = sqrt(running_variance(blend.members[at]));
        sizes[at] =
            (predictor->noise ? sizes[at] : 1) *
            pow(spread + intervals->spread_floor[target], intervals->spread_power[target]) *
            pow(fabs(blend.predicted[at]) + intervals->value_floor[target], intervals->value_power[target]);
    }
    *sized = (SizedPredictions){predictor, blend.predicted, sizes};
    return STATUS_OK;
}

static double factor_at(const Intervals *intervals, int target, double level) {
    const double *levels = intervals->levels, *factors = intervals->factors + target * intervals->level_count;
    int above = intervals->level_count - 1;
    while (above > 0 && levels[above - 1] >= level)
        above--;
    if (above == 0)
        return factors[0];
    double share = (level - levels[above - 1]) / (levels[above] - levels[above - 1]);
    return factors[above - 1] + share * (factors[above] - factors[above - 1]);
}

Interval prediction_interval(const SizedPredictions *sized, int row, int target, double level) {
    const Schema *schema = &sized->predictor->schema;
    const Intervals *intervals = &sized->predictor->extras.intervals;
    size_t at = (size_t)row * schema->target_names.count + target;
    double middle = sized->predicted[at], half = factor_at(intervals, target, level) * sized->sizes[at];
    if (!schema->targets[target].is_logarithmic)
        return (Interval){fmax(middle - half, intervals->least[target]), middle + half};
    double ratio = exp(fmin(half, LARGEST_LOGARITHM));
    return (Interval){middle / ratio, middle * ratio};
}

double intervals_coverage(const SizedPredictions *sized, int rows, const double *truth, double level) {
    size_t targets = (size_t)sized->predictor->schema.target_names.count;
    double known = 0, inside = 0;
    for (int target = 0; target < (int)targets; target++) {
        if (level > intervals_highest_level(&sized->predictor->extras.intervals, target))
            continue;
        for (int row = 0; row < rows; row++) {
            Interval interval = prediction_interval(sized, row, target, level);
            double value = truth[row * targets + target];
            known += !isnan(value);
            inside += value >= interval.least && value <= interval.most;
        }
    }
    return known > 0 ? inside / known : NAN;
}
