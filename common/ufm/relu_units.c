#include "common/ufm/relu_units.h"

#include "common/base/macros.h"
#include "common/network/random.h"
#include "common/ufm/linear.h"

#include <math.h>
#include <string.h>

enum { MOST_SAMPLED_ROWS = 4096 };

// Steps of the golden ratio spread over the rows, and fall in with no period of theirs.
static Status sample_rows(Columns *columns, Arena *arena, Error *error) {
    int count = MIN(columns->rows, MOST_SAMPLED_ROWS);
    float *sample = ARENA_NEW(arena, float, count * columns->count);
    if (!sample)
        return NO_MEMORY(error);
    for (int i = 0; i < count; i++) {
        size_t row = count < columns->rows ? (size_t)(fmod(i * 0.6180339887, 1) * columns->rows) : (size_t)i;
        memcpy(sample + i * columns->count, columns->first + row * columns->stride,
               sizeof(float) * columns->count);
    }
    *columns = (Columns){sample, count, columns->count, columns->count};
    return STATUS_OK;
}

static double draw_uniform(ReluLayer *layer) {
    return ((double)(random_bits(0, layer->draws++) >> 12) + 0.5) * 0x1p-52;
}

static double draw_normal(ReluLayer *layer) {
    double radius = sqrt(-2 * log(draw_uniform(layer)));
    return radius * cos(2 * M_PI * draw_uniform(layer));
}

// Gives a unit the bias that bends it at a row of the data, and a length of 1.
static void place_unit(ReluLayer *layer, Unit *unit) {
    Columns inputs = layer->rows.inputs;
    const float *row = inputs.first + (size_t)(draw_uniform(layer) * inputs.rows) * inputs.stride;
    unit->bias = 0;
    for (int i = 0; i < inputs.count; i++)
        unit->bias -= unit->weights[i] * row[i];
    double length = sqrt(dot_product(unit->weights, unit->weights, inputs.count) + unit->bias * unit->bias);
    for (int i = 0; i < inputs.count && length > 0; i++)
        unit->weights[i] /= length;
    unit->bias = length > 0 ? unit->bias / length : 0;
}

// The ridge regression of some mixture of the targets, with a ridge from λ/100 to 10λ.
static void draw_regression(ReluLayer *layer, const Moments *moments, double *weights) {
    double ridge = layer->decay * pow(10, 3 * draw_uniform(layer) - 2),
           along_axes[MOST_MODELLED_INPUTS] = {0};
    double mixture[MOST_MODELLED_TARGETS];
    for (int target = 0; target < layer->n; target++)
        mixture[target] = draw_normal(layer);
    add_weighted_rows(mixture, moments->cross, layer->n, moments->inputs, moments->inputs, along_axes);
    for (int axis = 0; axis < moments->inputs; axis++)
        along_axes[axis] /= moments->variances[axis] + ridge;
    add_weighted_rows(along_axes, moments->axes, moments->inputs, moments->inputs, moments->inputs, weights);
}

static Status measure_units(ReluLayer *layer, Arena *arena, Error *error) {
    Columns inputs = layer->rows.inputs;
    float *outputs = ARENA_NEW(arena, float, inputs.rows *UNITS);
    double *weights = ARENA_NEW(arena, double, inputs.count *UNITS); // [inputs][UNITS]
    if (!outputs || !weights)
        return NO_MEMORY(error);
    for (int k = 0; k < UNITS; k++)
        for (int i = 0; i < inputs.count; i++)
            weights[i * UNITS + k] = layer->units[k].weights[i];
    for (int row = 0; row < inputs.rows; row++) {
        double values[MOST_MODELLED_INPUTS], sums[UNITS] = {0};
        for (int i = 0; i < inputs.count; i++)
            values[i] = inputs.first[row * inputs.stride + i];
        add_weighted_rows(values, weights, inputs.count, UNITS, UNITS, sums);
        for (int k = 0; k < UNITS; k++)
            outputs[row * UNITS + k] = (float)MAX(sums[k] + layer->units[k].bias, 0);
    }
    return joint_covariance((Columns){outputs, inputs.rows, UNITS, UNITS}, layer->rows.targets, arena,
                            &layer->covariance, error);
}

Status relu_units_draw(TrainingRows rows, const Moments *moments, double decay, Arena *arena,
                       ReluLayer *layer, Error *error) {
    *layer = (ReluLayer){rows, rows.targets.count, decay, .units = ARENA_NEW(arena, Unit, UNITS)};
    if (!layer->units)
        return NO_MEMORY(error);
    TRY(sample_rows(&layer->rows.inputs, arena, error));
    TRY(sample_rows(&layer->rows.targets, arena, error));
    for (int k = 0; k < UNITS; k++) {
        Unit *unit = &layer->units[k];
        if (k < UNITS / 2)
            draw_regression(layer, moments, unit->weights);
        else
            for (int i = 0; i < moments->inputs; i++)
                unit->weights[i] = draw_normal(layer);
        place_unit(layer, unit);
    }
    return measure_units(layer, arena, error);
}

static bool is_among_largest(const UsedUnits *used, int position) {
    int larger = 0;
    for (int i = 0; i < used->count; i++)
        larger += used->sizes[i] > used->sizes[position];
    return larger < UNITS / 4;
}

Status relu_units_redraw(ReluLayer *layer, const UsedUnits *used, Arena *arena, Error *error) {
    const Unit *old = layer->units;
    layer->units = ARENA_NEW(arena, Unit, UNITS);
    if (!layer->units)
        return NO_MEMORY(error);
    int kept = 0;
    for (int i = 0; i < used->count; i++)
        if (is_among_largest(used, i))
            layer->units[kept++] = old[used->units[i]];
    for (Unit *unit = layer->units + kept; unit < layer->units + UNITS; unit++) {
        for (int i = 0; i < used->count; i++) {
            double share = draw_normal(layer) * used->sizes[i];
            for (int input = 0; input < layer->rows.inputs.count; input++)
                unit->weights[input] += share * old[used->units[i]].weights[input];
        }
        place_unit(layer, unit);
    }
    return measure_units(layer, arena, error);
}
