#include "common/data/schema.h"

#include <math.h>

Status schema_of_numbers(TextList input_names, TextList target_names, Arena *arena, Schema *schema,
                         Error *error) {
    *schema = (Schema){.input_names = input_names,
                       .target_names = target_names,
                       .inputs = ARENA_NEW(arena, SchemaColumn, input_names.count),
                       .targets = ARENA_NEW(arena, SchemaColumn, target_names.count),
                       .features = ARENA_NEW(arena, Feature, input_names.count),
                       .feature_count = input_names.count,
                       .value_count = input_names.count};
    if (!schema->inputs || !schema->targets || !schema->features)
        return NO_MEMORY(error);
    for (int i = 0; i < input_names.count; i++)
        schema->features[i] = (Feature){.kind = FEATURE_VALUE, .column = i};
    return STATUS_OK;
}

double schema_feature(const Schema *schema, int feature, const float *cells) {
    Feature wanted = schema->features[feature];
    double cell = cells[wanted.column];
    switch (wanted.kind) {
    case FEATURE_VALUE:
        return cell;
    case FEATURE_LEVEL:
        return cell == wanted.parameter;
    case FEATURE_GAP:
        return isnan(cell) ? 1 : 0;
    default:
        break;
    }
    if (isnan(cell))
        return 0;
    double angle = 2 * M_PI * (cell + schema->inputs[wanted.column].offset) / wanted.parameter;
    return wanted.kind == FEATURE_SINE ? sin(angle) : cos(angle);
}
