#include "common/model/encoder_metadata.h"

#include "common/base/macros.h"

#include <stddef.h>

#define FILL_KEY "input_fill"
#define MATRIX_KEY "target_inverse"
#define LOGARITHM_KEY "target_logarithm"

typedef struct {
    const char *key;
    size_t offset;
} RuleField;

static const RuleField INPUT_FIELDS[] = {
    {"input_mean", offsetof(InputRule, mean)}, {"input_scale", offsetof(InputRule, scale)},
    {FILL_KEY, offsetof(InputRule, fill)},     {"input_low", offsetof(InputRule, low)},
    {"input_high", offsetof(InputRule, high)}, {"input_reach", offsetof(InputRule, reach)}};

static const RuleField OUTPUT_FIELDS[] = {{"target_mean", offsetof(OutputRule, mean)},
                                          {"target_scale", offsetof(OutputRule, scale)},
                                          {"target_least", offsetof(OutputRule, least)}};

static double *first_of(void *rules, RuleField field) {
    return (double *)((char *)rules + field.offset);
}

static json_t *matrix_of(const Encoder *encoder) {
    json_t *rows = json_array();
    for (int i = 0, n = encoder->output_count; i < n; i++) {
        json_t *row = json_array();
        for (int j = 0; j < n; j++) {
            double unmixed = i == j ? encoder->outputs[i].scale : 0;
            json_array_append_new(row, json_real(encoder->mixing ? encoder->mixing[i * n + j] : unmixed));
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

void encoder_write(const Encoder *encoder, bool as_matrix, FileBuilder *builder) {
    for (int i = 0; i < COUNT_OF(INPUT_FIELDS) && encoder->input_count > 0; i++)
        builder_add_json(builder, INPUT_FIELDS[i].key,
                         json_of_numbers(first_of(encoder->inputs, INPUT_FIELDS[i]), encoder->input_count,
                                         sizeof(InputRule)));
    for (int i = 0; i < COUNT_OF(OUTPUT_FIELDS); i++)
        builder_add_json(builder, OUTPUT_FIELDS[i].key,
                         json_of_numbers(first_of(encoder->outputs, OUTPUT_FIELDS[i]), encoder->output_count,
                                         sizeof(OutputRule)));
    json_t *logarithms = json_array();
    for (int i = 0; i < encoder->output_count; i++)
        json_array_append_new(logarithms, json_boolean(encoder->outputs[i].is_logarithm));
    builder_add_json(builder, LOGARITHM_KEY, logarithms);
    if (as_matrix || encoder->mixing)
        builder_add_json(builder, MATRIX_KEY, matrix_of(encoder));
}

static bool read_field(const TensorFile *file, RuleField field, void *rules, int count, size_t stride) {
    return count == 0 || !metadata_find(file, field.key) ||
           metadata_numbers(file, field.key, first_of(rules, field), count, stride);
}

static bool read_matrix(const TensorFile *file, Arena *arena, Encoder *encoder) {
    if (!metadata_find(file, MATRIX_KEY))
        return true;
    int n = encoder->output_count;
    json_t *rows = metadata_json(file, MATRIX_KEY);
    bool sound = json_array_size(rows) == (size_t)n && (encoder->mixing = ARENA_NEW(arena, double, n *n));
    for (int i = 0; sound && i < n; i++)
        sound = json_to_numbers(json_array_get(rows, (size_t)i), encoder->mixing + i * n, n, sizeof(double));
    json_decref(rows);
    return sound;
}

Status encoder_read(const TensorFile *file, Arena *arena, Encoder *encoder, Error *error) {
    bool sound = read_matrix(file, arena, encoder);
    for (int i = 0; i < COUNT_OF(INPUT_FIELDS); i++)
        sound &= read_field(file, INPUT_FIELDS[i], encoder->inputs, encoder->input_count, sizeof(InputRule));
    if (!metadata_find(file, FILL_KEY)) // up to format version 2 there were no gaps
        for (int i = 0; i < encoder->input_count; i++)
            encoder->inputs[i].fill = encoder->inputs[i].mean;
    for (int i = 0; i < COUNT_OF(OUTPUT_FIELDS); i++)
        sound &=
            read_field(file, OUTPUT_FIELDS[i], encoder->outputs, encoder->output_count, sizeof(OutputRule));
    json_t *logarithms = metadata_json(file, LOGARITHM_KEY);
    for (int i = 0; i < encoder->output_count; i++)
        encoder->outputs[i].is_logarithm = json_is_true(json_array_get(logarithms, (size_t)i));
    json_decref(logarithms);
    return sound && encoder_is_sound(encoder)
               ? STATUS_OK
               : BAD_INPUT(error, "the transforms in its metadata do not fit its layers");
}
