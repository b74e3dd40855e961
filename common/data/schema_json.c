#include "common/data/schema_json.h"

#include "common/base/encoding.h"
#include "common/base/macros.h"
#include "common/data/json_text.h"
#include "common/network/limits.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char *const COLUMN_KINDS[] = {"number", "category", "date"};
static const char *const DATE_ORDERS[] = {"none", "dmy", "mdy", "ymd"};
static const char *const FEATURE_KINDS[] = {"value", "sine", "cosine", "level", "gap"};

#define FIND_WORD(words, word) text_find((TextList){words, COUNT_OF(words)}, word)

// Both of these take the value, and give NULL in place of the container if either is lacking.
static json_t *with_item(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *with_key(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *texts_to_json(TextList texts) {
    json_t *array = json_array();
    for (int i = 0; i < texts.count; i++)
        array = with_item(array, json_text(texts.items[i]));
    return array;
}

static json_t *numbers_to_json(const double *numbers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = with_item(array, json_real(numbers[i]));
    return array;
}

static json_t *column_to_json(const char *name, const SchemaColumn *column) {
    json_t *json = with_key(json_object(), "name", json_text(name));
    if (column->kind != COLUMN_NUMBER)
        json = with_key(json, "kind", json_string(COLUMN_KINDS[column->kind]));
    if (column->offset != 0)
        json = with_key(json, "offset", json_real(column->offset));
    if (column->levels.count > 0)
        json = with_key(json, "levels", texts_to_json(column->levels));
    if (column->has_gaps)
        json = with_key(json, "has_gaps", json_true());
    if (column->is_logarithmic)
        json = with_key(json, "is_logarithmic", json_true());
    if (column->missing_count > 0)
        json = with_key(json, "missing", numbers_to_json(column->missing, column->missing_count));
    if (column->date_order != DATE_ORDER_NONE)
        json = with_key(json, "date_order", json_string(DATE_ORDERS[column->date_order]));
    if (column->array_width > 0)
        json = with_key(json, "array_width", json_integer(column->array_width));
    return json;
}

static json_t *columns_to_json(TextList names, const SchemaColumn *columns) {
    json_t *array = json_array();
    for (int i = 0; i < names.count; i++)
        array = with_item(array, column_to_json(names.items[i], &columns[i]));
    return array;
}

json_t *schema_to_json(const Schema *schema) {
    json_t *features = json_array();
    for (const Feature *f = schema->features; f < schema->features + schema->feature_count; f++)
        features = with_item(features, json_pack("{s:s, s:i, s:f}", "kind", FEATURE_KINDS[f->kind], "column",
                                                 f->column, "parameter", f->parameter));
    json_t *json = with_key(json_object(), "inputs", columns_to_json(schema->input_names, schema->inputs));
    json = with_key(json, "targets", columns_to_json(schema->target_names, schema->targets));
    json = with_key(json, "features", features);
    json = with_key(json, "missing_words", texts_to_json(schema->missing_words));
    return with_key(json, "samples_in_columns", json_boolean(schema->samples_in_columns));
}

// A list that is absent is empty.
static Status check_list(const json_t *json, const char *what, size_t most, Error *error) {
    if (json && (!json_is_array(json) || json_array_size(json) > most))
        return BAD_INPUT(error, "its %s are not a list of at most %zu", what, most);
    return STATUS_OK;
}

static Status texts_from_json(const json_t *json, const char *what, Arena *arena, TextList *texts,
                              Error *error) {
    TRY(check_list(json, what, MAX_WIDTH, error));
    const char **items = ARENA_NEW(arena, const char *, json_array_size(json));
    if (!items)
        return NO_MEMORY(error);
    *texts = (TextList){items, (int)json_array_size(json)};
    for (int i = 0; i < texts->count; i++) {
        const char *text = json_string_value(json_array_get(json, (size_t)i));
        if (!text)
            return BAD_INPUT(error, "one of its %s is not text", what);
        items[i] = arena_copy(arena, text, strlen(text));
        if (!items[i])
            return NO_MEMORY(error);
    }
    return STATUS_OK;
}

static Status missing_from_json(const json_t *json, Arena *arena, SchemaColumn *column, Error *error) {
    TRY(check_list(json, "missing values", MAX_WIDTH, error));
    double *numbers = ARENA_NEW(arena, double, json_array_size(json));
    if (!numbers)
        return NO_MEMORY(error);
    column->missing = numbers;
    column->missing_count = (int)json_array_size(json);
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!json_is_number(json_array_get(json, i)))
            return BAD_INPUT(error, "one of its missing values is not a number");
        numbers[i] = json_number_value(json_array_get(json, i));
    }
    return STATUS_OK;
}

static Status column_from_json(json_t *json, Arena *arena, const char **name, SchemaColumn *column,
                               Error *error) {
    const char *text, *kind = COLUMN_KINDS[COLUMN_NUMBER], *order = DATE_ORDERS[DATE_ORDER_NONE];
    int has_gaps = false, is_logarithmic = false;
    json_t *levels = NULL, *missing = NULL;
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{s:s, s?s, s?F, s?o, s?b, s?b, s?o, s?s, s?i}", "name", &text,
                       "kind", &kind, "offset", &column->offset, "levels", &levels, "has_gaps", &has_gaps,
                       "is_logarithmic", &is_logarithmic, "missing", &missing, "date_order", &order,
                       "array_width", &column->array_width) != 0)
        return BAD_INPUT(error, "%s", fault.text);
    if (FIND_WORD(COLUMN_KINDS, kind) < 0 || FIND_WORD(DATE_ORDERS, order) < 0 || column->array_width < 0)
        return BAD_INPUT(error, "its kind, its order of dates or its array's width is not known");
    column->kind = FIND_WORD(COLUMN_KINDS, kind);
    column->date_order = FIND_WORD(DATE_ORDERS, order);
    column->has_gaps = has_gaps;
    column->is_logarithmic = is_logarithmic;
    *name = arena_copy(arena, text, strlen(text));
    if (!*name)
        return NO_MEMORY(error);
    TRY(texts_from_json(levels, "levels", arena, &column->levels, error));
    return missing_from_json(missing, arena, column, error);
}

static Status columns_from_json(const json_t *json, const char *what, size_t most, Arena *arena,
                                TextList *names, SchemaColumn **columns, Error *error) {
    TRY(check_list(json, what, most, error));
    const char **items = ARENA_NEW(arena, const char *, json_array_size(json));
    *columns = ARENA_NEW(arena, SchemaColumn, json_array_size(json));
    if (!items || !*columns)
        return NO_MEMORY(error);
    *names = (TextList){items, (int)json_array_size(json)};
    for (size_t i = 0; i < json_array_size(json); i++)
        TRY_IN(column_from_json(json_array_get(json, i), arena, &items[i], &(*columns)[i], error), error,
               "number %zu of its %s", i, what);
    return STATUS_OK;
}

static bool feature_fits(Feature feature, const SchemaColumn *column) {
    switch (feature.kind) {
    case FEATURE_VALUE:
        return column->kind != COLUMN_CATEGORY;
    case FEATURE_LEVEL:
        return feature.parameter >= 0 && feature.parameter < column->levels.count;
    case FEATURE_GAP:
        return true;
    default:
        return column->kind == COLUMN_DATE && feature.parameter >= 1;
    }
}

static Status add_feature(json_t *json, Schema *schema, Error *error) {
    const char *kind;
    Feature feature = {0};
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{s:s, s:i, s?F}", "kind", &kind, "column", &feature.column,
                       "parameter", &feature.parameter) != 0)
        return BAD_INPUT(error, "%s", fault.text);
    if (FIND_WORD(FEATURE_KINDS, kind) < 0)
        return BAD_INPUT(error, "its kind is not known");
    feature.kind = FIND_WORD(FEATURE_KINDS, kind);
    if (feature.column < 0 || feature.column >= schema->input_names.count ||
        !feature_fits(feature, &schema->inputs[feature.column]))
        return BAD_INPUT(error, "it does not fit its column");
    if (feature.kind == FEATURE_VALUE && schema->value_count++ < schema->feature_count)
        return BAD_INPUT(error, "values must come before the other features");
    schema->features[schema->feature_count++] = feature;
    return STATUS_OK;
}

static Status read_schema(json_t *json, Arena *arena, Schema *schema, Error *error) {
    json_t *inputs, *targets, *features, *words = NULL;
    int in_columns = false;
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{s:o, s:o, s:o, s?o, s?b}", "inputs", &inputs, "targets", &targets,
                       "features", &features, "missing_words", &words, "samples_in_columns",
                       &in_columns) != 0)
        return BAD_INPUT(error, "%s", fault.text);
    schema->samples_in_columns = in_columns;
    TRY(columns_from_json(inputs, "inputs", MAX_WIDTH, arena, &schema->input_names, &schema->inputs, error));
    TRY(columns_from_json(targets, "targets", MAX_TARGETS, arena, &schema->target_names, &schema->targets,
                          error));
    TRY(texts_from_json(words, "missing words", arena, &schema->missing_words, error));
    TRY(check_list(features, "features", MAX_WIDTH, error));
    schema->features = ARENA_NEW(arena, Feature, json_array_size(features));
    if (!schema->features)
        return NO_MEMORY(error);
    for (size_t i = 0; i < json_array_size(features); i++)
        TRY_IN(add_feature(json_array_get(features, i), schema, error), error, "feature %zu", i);
    if (schema->input_names.count > 0 && schema->feature_count == 0)
        return BAD_INPUT(error, "it has inputs but no features");
    return STATUS_OK;
}

Status schema_from_json(const json_t *json, Arena *arena, Schema *schema, Error *error) {
    *schema = (Schema){0};
    TRY_IN(read_schema((json_t *)json, arena, schema, error), error, "the schema of its columns");
    return STATUS_OK;
}

void schema_encode(const Schema *schema, Buffer *out) {
    json_t *json = schema_to_json(schema);
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    out->failed |= !text;
    buffer_put_text(out, text ? text : "");
    free(text);
    json_decref(json);
}

void schema_decode(Reader *in, Arena *arena, Schema *schema) {
    json_t *json = json_loads(read_text(in), 0, NULL);
    if (schema_from_json(json, arena, schema, &(Error){""}) != STATUS_OK) {
        *schema = (Schema){0};
        in->failed = true;
    }
    json_decref(json);
}

Status schema_copy(const Schema *schema, Arena *arena, Schema *copy, Error *error) {
    json_t *json = schema_to_json(schema);
    Status status = json ? schema_from_json(json, arena, copy, error) : NO_MEMORY(error);
    json_decref(json);
    return status;
}
