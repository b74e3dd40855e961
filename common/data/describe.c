#include "common/data/describe.h"

#include "common/data/census.h"
#include "common/data/remarks.h"
#include "common/network/limits.h"
#include "common/network/random.h"

#include <float.h>
#include <stdlib.h>

// A level is rare if it has fewer rows than this, or than this share of them.
enum { FEWEST_LEVEL_ROWS = 2 };
static const double RARE_SHARE = 0.001;

// Shares of a column's spread, and of its size. A range below the second is the noise of a constant.
static const double TOLERABLE_ROUNDING = 2e-4, NOISE = 1e-13;

#define DAY 86400.0

typedef struct {
    Gathering *gathering;
    const int *rows; // for training
    int row_count, most_levels;
    Buffer values, others; // of Feature
    Map gap_patterns;      // hashes of the sets of rows that have a flag already
    SomeNames categories, pooled, dates, gappy_inputs, gappy_targets;
} Describer;

static void add_feature(Describer *describer, FeatureKind kind, int input, double parameter) {
    buffer_put(kind == FEATURE_VALUE ? &describer->values : &describer->others,
               &(Feature){kind, input, parameter}, sizeof(Feature));
}

static double training_value(const Describer *describer, int i, int column) {
    return gathered_row(describer->gathering, describer->rows[i])[column];
}

static double offset_for(const Gathering *gathering, int column) {
    Census census = gathering->columns[column].census;
    double range = census.most - census.least;
    if (census.rounding == 0 || range <= NOISE * fabs(census.most))
        return 0;
    Bulk bulk = bulk_of_column(gathering, column);
    double rounding = MIN(census.rounding, FLT_EPSILON / 2 * fabs(bulk.median));
    return rounding > TOLERABLE_ROUNDING * (bulk.spread > NOISE * fabs(bulk.median) ? bulk.spread : range)
               ? bulk.median
               : 0;
}

// The most common first, and among equals numbers before words, so that the order of the rows has no say.
static int compare_levels(const void *a, const void *b, void *words) {
    const Tallied *first = a, *second = b;
    if (first->count != second->count)
        return second->count - first->count;
    if (value_is_word(first->value) != value_is_word(second->value))
        return value_is_word(first->value) ? 1 : -1;
    return value_is_word(first->value)
               ? strcmp(word_text(words, first->value), word_text(words, second->value))
               : compare_numbers(&first->value, &second->value);
}

static Status list_levels(Describer *describer, int column, int input, Tally *tally, Error *error) {
    Gathering *gathering = describer->gathering;
    GatheredColumn *gathered = &gathering->columns[column];
    for (int i = 0; i < describer->row_count; i++)
        if (!value_is_gap(training_value(describer, i, column)))
            TRY(tally_add(tally, training_value(describer, i, column), error));
    if (tally->count > 0)
        qsort_r(tally->items, (size_t)tally->count, sizeof(Tallied), compare_levels, &gathering->words);
    int count = 0;
    while (count < MIN(tally->count, describer->most_levels) &&
           tally->items[count].count >= MAX(FEWEST_LEVEL_ROWS, RARE_SHARE * describer->row_count))
        count++;
    // Many levels of one size are all rare by share, and yet are all that the column has.
    while (tally->count <= describer->most_levels && count < tally->count && tally->items[count].count >= 20)
        count++;
    const char **levels = ARENA_NEW(gathering->arena, const char *, count);
    for (int i = 0; levels && i < count; i++) {
        double value = tally->items[i].value;
        levels[i] = arena_format(gathering->arena, "%s",
                                 value_is_word(value) ? word_text(&gathering->words, value)
                                                      : format_exact(value).text);
        levels = levels[i] ? levels : NULL;
    }
    if (!levels)
        return NO_MEMORY(error);
    gathered->schema.levels = (TextList){levels, count};
    // Of two levels, the second says it all.
    for (int level = tally->count <= 2 && count == tally->count; level < count; level++)
        add_feature(describer, FEATURE_LEVEL, input, level);
    some_names_add(&describer->categories, gathered->name);
    if (count < tally->count)
        some_names_add(&describer->pooled, gathered->name);
    return STATUS_OK;
}

// A cycle needs the dates to go round it more than once, and some of them to fall within half of it.
static Status add_cycles(Describer *describer, int column, int input, Error *error) {
    static const struct {
        double period, whole;
    } cycles[] = {{DAY / 2, DAY}, {DAY, DAY}, {7 * DAY, 7 * DAY}, {365.2425 * DAY, 365.2425 * DAY}};
    double *times = malloc(sizeof *times * describer->row_count), least_step = INFINITY;
    if (!times)
        return NO_MEMORY(error);
    int count = 0;
    for (int i = 0; i < describer->row_count; i++)
        if (!isnan(training_value(describer, i, column)))
            times[count++] = training_value(describer, i, column);
    qsort(times, (size_t)count, sizeof *times, compare_numbers);
    for (int i = 1; i < count; i++)
        if (times[i] > times[i - 1])
            least_step = MIN(least_step, times[i] - times[i - 1]);
    for (int i = 0; i < COUNT_OF(cycles) && count > 0; i++)
        if (times[count - 1] - times[0] >= 1.5 * cycles[i].whole && least_step <= cycles[i].period / 2) {
            add_feature(describer, FEATURE_SINE, input, cycles[i].period);
            add_feature(describer, FEATURE_COSINE, input, cycles[i].period);
        }
    free(times);
    return STATUS_OK;
}

// Also says whether any training row has a value.
static Status flag_gaps(Describer *describer, int column, int input, bool *has_values, Error *error) {
    GatheredColumn *gathered = &describer->gathering->columns[column];
    uint64_t pattern = 0;
    int gaps = 0;
    for (int i = 0; i < describer->row_count && gathered->census.gaps > 0; i++)
        if (value_is_gap(training_value(describer, i, column))) {
            pattern = random_bits(pattern, (uint64_t)i);
            gaps++;
        }
    *has_values = gaps < describer->row_count;
    gathered->schema.has_gaps = gathered->census.gaps > 0;
    if (gathered->schema.has_gaps)
        some_names_add(&describer->gappy_inputs, gathered->name);
    if (gaps == 0 || !*has_values || map_get(&describer->gap_patterns, pattern) != MAP_ABSENT)
        return STATUS_OK;
    add_feature(describer, FEATURE_GAP, input, 0);
    return map_put(&describer->gap_patterns, pattern, input, error);
}

// Its values would all round to zero, or nearly.
static Status check_size(const Gathering *gathering, int column, Error *error) {
    const GatheredColumn *gathered = &gathering->columns[column];
    Census census = gathered->census;
    double size = MAX(fabs(census.least), fabs(census.most));
    if (size >= FLT_MIN || census.least == census.most || census.rounding <= 0.002 * size)
        return STATUS_OK;
    return BAD_INPUT(error,
                     "%s: %s: the values of '%s' are at most %.3g, too small for float32; scale them up%s",
                     gathering->spec->where[DATASET_PATH], gathering->spec->path, gathered->name, size,
                     column < gathering->input_count ? ", or give the column to `exclude`" : "");
}

static Status describe_input(Describer *describer, int column, int input, Error *error) {
    GatheredColumn *gathered = &describer->gathering->columns[column];
    bool has_values;
    TRY(flag_gaps(describer, column, input, &has_values, error));
    if (gathered->schema.kind == COLUMN_CATEGORY) {
        Tally tally = {0};
        Status status = list_levels(describer, column, input, &tally, error);
        tally_free(&tally);
        return status;
    }
    if (has_values)
        add_feature(describer, FEATURE_VALUE, input, 0);
    if (gathered->schema.kind == COLUMN_NUMBER) {
        gathered->schema.offset = offset_for(describer->gathering, column);
        return check_size(describer->gathering, column, error);
    }
    gathered->schema.offset = bulk_of_column(describer->gathering, column).median;
    some_names_add(&describer->dates, gathered->name);
    return add_cycles(describer, column, input, error);
}

static Status describe_target(Describer *describer, int column, Error *error) {
    const Gathering *gathering = describer->gathering;
    GatheredColumn *target = &gathering->columns[column];
    int known = 0;
    while (known < describer->row_count && isnan(training_value(describer, known, column)))
        known++;
    if (known == describer->row_count)
        return BAD_INPUT(error,
                         "%s: %s: no training row has a value of '%s'; choose other targets, or other rows",
                         gathering->spec->where[DATASET_TARGETS], gathering->spec->path, target->name);
    for (int i = 0; i < describer->row_count && target->schema.is_logarithmic; i++)
        if ((float)training_value(describer, i, column) <= 0)
            return refuse_row(gathering, describer->rows[i], error,
                              "%s; take the column out of `log_targets`",
                              describe_cell(gathering, describer->rows[i], column, "has no logarithm").text);
    target->schema.offset = target->schema.is_logarithmic ? 0 : offset_for(gathering, column);
    target->schema.has_gaps = target->census.gaps > 0;
    if (target->schema.has_gaps)
        some_names_add(&describer->gappy_targets, target->name);
    return check_size(gathering, column, error);
}

static Status list_columns(Gathering *gathering, int first, int count, TextList *names,
                           SchemaColumn **columns, Error *error) {
    const char **items = ARENA_NEW(gathering->arena, const char *, count);
    *columns = ARENA_NEW(gathering->arena, SchemaColumn, count);
    if (!items || !*columns)
        return NO_MEMORY(error);
    *names = (TextList){items, 0};
    for (const GatheredColumn *column = gathering->columns + first; count-- > 0; column++)
        if (!column->is_left_out) {
            items[names->count] = column->name;
            (*columns)[names->count++] = column->schema;
        }
    return STATUS_OK;
}

static Status list_features(Describer *describer, Schema *schema, Error *error) {
    const Gathering *gathering = describer->gathering;
    const DatasetSpec *spec = gathering->spec;
    schema->value_count = (int)(describer->values.size / sizeof(Feature));
    buffer_put(&describer->values, describer->others.bytes, describer->others.size);
    schema->feature_count = (int)(describer->values.size / sizeof(Feature));
    schema->features = arena_copy(gathering->arena, describer->values.bytes, describer->values.size);
    if (!schema->features || describer->values.failed || describer->others.failed)
        return NO_MEMORY(error);
    if (schema->feature_count > MAX_WIDTH)
        return BAD_INPUT(error, "%s: %s: with their levels, cycles and gaps, the inputs pass the limit of %s",
                         spec->where[DATASET_INPUTS], spec->path, format_count(MAX_WIDTH, "number").text);
    if (schema->feature_count == 0 && gathering->input_count > 0)
        return BAD_INPUT(
            error,
            "%s: %s: no input is left to learn from: each is empty, one word throughout, or words that "
            "do not repeat, as '%s' is",
            spec->where[DATASET_INPUTS], spec->path, gathering->columns[0].name);
    return STATUS_OK;
}

static Status describe(Describer *describer, Schema *schema, Error *error) {
    Gathering *gathering = describer->gathering;
    int categories = 0;
    for (int column = 0; column < gathering->input_count; column++)
        categories += !gathering->columns[column].is_left_out &&
                      gathering->columns[column].schema.kind == COLUMN_CATEGORY;
    describer->most_levels = MAX(MIN(MAX_ALL_LEVELS / MAX(categories, 1), MAX_LEVELS), FEWEST_LEVELS);
    for (int column = 0, input = 0; column < gathering->input_count; column++)
        if (!gathering->columns[column].is_left_out)
            TRY(describe_input(describer, column, input++, error));
    for (int i = 0; i < gathering->target_count; i++)
        TRY(describe_target(describer, gathering->input_count + i, error));
    TRY(list_columns(gathering, 0, gathering->input_count, &schema->input_names, &schema->inputs, error));
    TRY(list_columns(gathering, gathering->input_count, gathering->target_count, &schema->target_names,
                     &schema->targets, error));
    return list_features(describer, schema, error);
}

Status describe_columns(Gathering *gathering, const Splitting *splitting, Schema *schema, Error *error) {
    Describer describer = {gathering, splitting->rows[SPLIT_TRAIN],
                           .row_count = splitting->counts[SPLIT_TRAIN]};
    Status status = describe(&describer, schema, error);
    buffer_free(&describer.values);
    buffer_free(&describer.others);
    map_free(&describer.gap_patterns);
    remark_on_columns(gathering, "read ", &describer.categories, " as categories");
    remark_on_columns(gathering, "pooled the rare levels of ", &describer.pooled, "");
    remark_on_columns(gathering, "read ", &describer.dates, " as dates or times");
    remark_on_columns(gathering, "filled and flagged the gaps in ", &describer.gappy_inputs, "");
    remark_on_columns(gathering, "there are gaps in ", &describer.gappy_targets,
                      "; each row teaches and scores the targets that it has");
    return status;
}
