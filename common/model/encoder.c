// All is computed in float64, and rounded to float32 once.
#include "common/model/encoder.h"

#include "common/network/limits.h"

#include <math.h>

static const double LARGEST_LOGARITHM = 88; // of what float32 holds

Status encoder_start(int input_count, int output_count, Arena *arena, Encoder *encoder, Error *error) {
    *encoder = (Encoder){.input_count = input_count,
                         .output_count = output_count,
                         .inputs = ARENA_NEW(arena, InputRule, input_count),
                         .outputs = ARENA_NEW(arena, OutputRule, output_count)};
    if (!encoder->inputs || !encoder->outputs)
        return NO_MEMORY(error);
    for (int i = 0; i < input_count; i++)
        encoder->inputs[i] = (InputRule){.scale = 1, .low = -INFINITY, .high = INFINITY};
    for (int i = 0; i < output_count; i++)
        encoder->outputs[i] = (OutputRule){.scale = 1, .least = -INFINITY};
    return STATUS_OK;
}

static double feature_of(const Schema *schema, int feature, const float *cells) {
    if (feature >= schema->value_count)
        return schema_feature(schema, feature, cells);
    int column = schema->features[feature].column;
    return cells[column] + schema->inputs[column].offset;
}

void feature_column(const Schema *schema, int feature, const float *cells, int rows, double *values) {
    for (size_t row = 0; row < (size_t)rows; row++)
        values[row] = feature_of(schema, feature, cells + row * schema->input_names.count);
}

static double apply_rule(const InputRule *rule, double feature) {
    double z = ((isnan(feature) ? rule->fill : feature) - rule->mean) / rule->scale;
    if (z >= rule->low && z <= rule->high)
        return z;
    double edge = z < rule->low ? rule->low : rule->high, beyond = z - edge;
    return edge + rule->reach * beyond / hypot(rule->reach, beyond);
}

void encoder_apply(const Encoder *encoder, const Schema *schema, const float *cells, int rows,
                   float *inputs) {
    for (int row = 0; row < rows; row++, cells += schema->input_names.count)
        for (int i = 0; i < encoder->input_count; i++)
            *inputs++ = (float)apply_rule(&encoder->inputs[i], feature_of(schema, i, cells));
}

bool encoder_changes_cells(const Encoder *encoder, const Schema *schema) {
    bool changes = !schema_is_numeric(schema);
    for (int i = 0; i < encoder->input_count && !changes; i++) {
        const InputRule *rule = &encoder->inputs[i];
        changes = schema->inputs[i].has_gaps || schema->inputs[i].offset != 0 || rule->mean != 0 ||
                  rule->scale != 1 || isfinite(rule->low) || isfinite(rule->high);
    }
    return changes;
}

double encoder_unbounded_target(const Encoder *encoder, const float *outputs, int target) {
    const OutputRule *rule = &encoder->outputs[target];
    int n = encoder->output_count;
    double value = rule->mean;
    if (encoder->mixing)
        for (int i = 0; i < n; i++)
            value += encoder->mixing[target * n + i] * outputs[i];
    else
        value += rule->scale * outputs[target];
    return rule->is_logarithm ? exp(value > LARGEST_LOGARITHM ? LARGEST_LOGARITHM : value) : value;
}

double encoder_target(const Encoder *encoder, const float *outputs, int target) {
    double value = encoder_unbounded_target(encoder, outputs, target), least = encoder->outputs[target].least;
    return value < least ? least : value;
}

bool encoder_is_sound(const Encoder *encoder) {
    bool sound = true;
    for (const InputRule *rule = encoder->inputs; rule < encoder->inputs + encoder->input_count; rule++)
        sound &= isfinite(rule->fill + rule->mean + rule->scale + rule->reach) && rule->scale != 0 &&
                 rule->low <= rule->high && rule->reach >= 0;
    return sound;
}

void encoder_encode(const Encoder *encoder, Buffer *out) {
    size_t n = (size_t)encoder->output_count;
    buffer_put_count(out, (uint64_t)encoder->input_count);
    buffer_put_count(out, n);
    buffer_put(out, encoder->inputs, sizeof(InputRule) * encoder->input_count);
    for (const OutputRule *rule = encoder->outputs; rule < encoder->outputs + n; rule++) {
        buffer_put_double(out, rule->mean);
        buffer_put_double(out, rule->scale);
        buffer_put_double(out, rule->least);
        buffer_put_count(out, rule->is_logarithm);
    }
    buffer_put_count(out, encoder->mixing != NULL);
    if (encoder->mixing)
        buffer_put(out, encoder->mixing, sizeof(double) * n * n);
}

void encoder_decode(Reader *in, Arena *arena, Encoder *encoder) {
    *encoder = (Encoder){.input_count = read_int(in, MAX_WIDTH)};
    size_t n = (size_t)(encoder->output_count = read_int(in, MAX_TARGETS));
    encoder->inputs = read_array(in, arena, (size_t)encoder->input_count, sizeof(InputRule));
    encoder->outputs = ARENA_NEW(arena, OutputRule, n);
    in->failed |= !encoder->outputs;
    for (size_t i = 0; i < n && !in->failed; i++) {
        OutputRule *rule = &encoder->outputs[i];
        rule->mean = read_double(in);
        rule->scale = read_double(in);
        rule->least = read_double(in);
        rule->is_logarithm = read_int(in, 1);
    }
    if (read_int(in, 1))
        encoder->mixing = read_array(in, arena, n * n, sizeof(double));
}
