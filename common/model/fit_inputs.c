#include "common/model/fit.h"

#include "common/base/macros.h"

#include <math.h>
#include <stdlib.h>

// Quantiles are taken from at most this many evenly spaced rows.
enum { ROWS_FOR_QUANTILES = 1024 };

// On each side of the median, the fence is so many times as far out as this quantile of that side's values.
static const double SIDE_QUANTILE = 0.9, FENCE_DISTANCE = 2.5;
// In units of the scale: the most from fence to fence, and how far an input can pass a fence.
static const double WIDEST_SPAN = 8, REACH = 1.5;

// The known values of one feature.
typedef struct {
    double *values;
    int count;
    double least, most;
} Known;

typedef struct {
    double mean, deviation;
} Moments;

static Known gather_known(const Schema *schema, const Samples *samples, int feature, double *room) {
    Known known = {room, 0, INFINITY, -INFINITY};
    feature_column(schema, feature, samples->inputs[SPLIT_TRAIN], samples->rows[SPLIT_TRAIN], room);
    for (int row = 0; row < samples->rows[SPLIT_TRAIN]; row++) {
        if (isnan(room[row]))
            continue;
        known.least = MIN(known.least, room[row]);
        known.most = MAX(known.most, room[row]);
        room[known.count++] = room[row];
    }
    return known.count > 0 ? known : (Known){.values = room};
}

// Of the values, cut off at `low` and `high`.
static Moments moments_within(Known known, double low, double high) {
    double mean = 0, variance = 0;
    for (int i = 0; i < known.count; i++)
        mean += MIN(MAX(known.values[i], low), high);
    mean /= MAX(known.count, 1);
    for (int i = 0; i < known.count; i++) {
        double deviation = MIN(MAX(known.values[i], low), high) - mean;
        variance += deviation * deviation / known.count;
    }
    return (Moments){mean, sqrt(variance)};
}

static void standardize(Known known, InputRule *rule) {
    Moments moments = moments_within(known, -INFINITY, INFINITY);
    rule->mean = moments.mean;
    rule->scale = moments.deviation > 0 ? moments.deviation : 1;
}

// A difference that should be zero comes out as a few small multiples of a small power of two, such as 0 and
// ±5.55e-17. Measurements in a small unit do not.
static bool is_rounding_residue(Known known) {
    double largest = fmax(-known.least, known.most), unit = largest;
    if (known.least > 0 || known.most < 0 || largest > 1e-5)
        return false;
    for (int i = 0; i < known.count; i++)
        unit = known.values[i] != 0 ? fmin(unit, fabs(known.values[i])) : unit;
    const double printing_error = 0.005; // of three digits
    double power = exp2(round(log2(unit)));
    bool is_residue = power < 1e-6 && largest <= 4096 * power;
    for (int i = 0; i < known.count && is_residue; i++) {
        double multiple = known.values[i] / power;
        is_residue = fabs(multiple - round(multiple)) <= printing_error * fabs(multiple);
    }
    return is_residue;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

typedef struct {
    double median, low, high;
} Fences;

// Each side's quantile is among the values off the median, so a column that is mostly zero has fences too.
static Fences find_fences(Known known) {
    double sorted[ROWS_FOR_QUANTILES];
    int count = MIN(known.count, ROWS_FOR_QUANTILES), below = 0, above = 0;
    for (int i = 0; i < count; i++)
        sorted[i] = known.values[(int64_t)i * known.count / count];
    qsort(sorted, (size_t)count, sizeof *sorted, compare_doubles);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    for (int i = 0; i < count; i++) {
        below += sorted[i] < median;
        above += sorted[i] > median;
    }
    double lower = below ? sorted[below - 1 - (int)(SIDE_QUANTILE * (below - 1))] : median;
    double upper = above ? sorted[count - above + (int)(SIDE_QUANTILE * (above - 1))] : median;
    if (lower == upper)
        return (Fences){median, known.least, known.most};
    double other_side = fmax(median - lower, upper - median);
    return (Fences){median,
                    fmax(known.least, median - FENCE_DISTANCE * (below ? median - lower : other_side)),
                    fmin(known.most, median + FENCE_DISTANCE * (above ? upper - median : other_side))};
}

static bool has_two_values(Known known) {
    for (int i = 0; i < known.count; i++)
        if (known.values[i] != known.least && known.values[i] != known.most)
            return false;
    return true;
}

// The fences of a column without far values are its ends, so all of it passes as if it were standardized.
static void scale_robustly(Known known, Fences fences, InputRule *rule) {
    Moments moments = moments_within(known, fences.low, fences.high);
    double span = fences.high - fences.low;
    rule->mean = moments.mean;
    rule->scale = has_two_values(known) ? span : fmax(moments.deviation, span / WIDEST_SPAN);
    rule->low = (fences.low - rule->mean) / rule->scale;
    rule->high = (fences.high - rule->mean) / rule->scale;
    rule->reach = REACH;
}

// Levels, flags and cycles are small as they are, and have no gaps.
static void fit_rule(Known known, InputScaling scaling, bool is_value, InputRule *rule) {
    if (known.least == known.most || is_rounding_residue(known)) {
        rule->fill = known.least;
        rule->mean = scaling == INPUT_SCALING_NONE ? 0 : known.least;
        rule->low = known.least - rule->mean;
        rule->high = known.most - rule->mean;
        return;
    }
    if (!is_value)
        return;
    Fences fences = find_fences(known);
    rule->fill = fences.median;
    if (scaling == INPUT_SCALING_STANDARDIZE)
        standardize(known, rule);
    else if (scaling == INPUT_SCALING_ROBUST)
        scale_robustly(known, fences, rule);
    else if (scaling == INPUT_SCALING_BOUNDED)
        scale_robustly(known, (Fences){fences.median, known.least, known.most}, rule);
}

static void fit_scale(Known known, InputScaling scaling, bool is_value, InputRule *rule) {
    if (is_value && scaling == INPUT_SCALING_STANDARDIZE)
        standardize(known, rule);
}

// Seconds since 1970, or any column whose offset was taken out for float32's sake, cannot go in as they are.
static InputScaling scaling_of(const SchemaColumn *column, InputScaling asked) {
    bool needs_scaling = column->kind == COLUMN_DATE || column->offset != 0;
    return asked == INPUT_SCALING_NONE && needs_scaling ? INPUT_SCALING_STANDARDIZE : asked;
}

static Status fit_each(void (*fit)(Known, InputScaling, bool, InputRule *), const Schema *schema,
                       const Samples *samples, InputScaling scaling, Encoder *encoder, Error *error) {
    double *room = malloc(sizeof(double) * samples->rows[SPLIT_TRAIN]);
    if (!room)
        return NO_MEMORY(error);
    for (int i = 0; i < encoder->input_count; i++)
        fit(gather_known(schema, samples, i, room),
            scaling_of(&schema->inputs[schema->features[i].column], scaling), i < schema->value_count,
            &encoder->inputs[i]);
    free(room);
    return STATUS_OK;
}

Status fit_inputs(const Schema *schema, const Samples *samples, InputScaling scaling, Encoder *encoder,
                  Error *error) {
    return fit_each(fit_rule, schema, samples, scaling, encoder, error);
}

Status fit_input_scales(const Schema *schema, const Samples *samples, InputScaling scaling, Encoder *encoder,
                        Error *error) {
    return fit_each(fit_scale, schema, samples, scaling, encoder, error);
}
