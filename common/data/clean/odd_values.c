// Numbers that are no measurements: those that the user names, well-known codes for a gap, and slips so large
// that a target's squared error would be about nothing else.
#include "common/data/clean/clean.h"

#include "common/data/census.h"
#include "common/data/remarks.h"
#include "common/data/table/number.h"

#include <float.h>

enum { FEWEST_NUMBERS = 10, MOST_CODES = 8 };

#define SAY_WHAT_IT_MEANS                                                                                    \
    "give `missing` (or --missing) as %s if it stands for a gap, or as none if it is real"

// A file of float32 holds -999.9 as the nearest that it can.
static bool is_listed(const SchemaColumn *schema, double value) {
    for (int i = 0; i < schema->missing_count; i++)
        if (value == schema->missing[i] || value == (float)schema->missing[i])
            return true;
    return false;
}

void blank_missing_numbers(Gathering *gathering, int column) {
    const SchemaColumn *schema = &gathering->columns[column].schema;
    for (int row = 0; row < gathering->rows && schema->missing_count > 0; row++)
        if (is_listed(schema, gathered_row(gathering, row)[column]))
            gathered_row(gathering, row)[column] = VALUE_GAP;
}

void blank_missing_words(Gathering *gathering, TextList missing) {
    double *end = gathered_row(gathering, gathering->rows);
    for (double *value = gathered_row(gathering, 0); value < end && missing.count > 0; value++)
        if (value_is_word(*value) && text_find(missing, word_text(&gathering->words, *value)) >= 0)
            *value = VALUE_GAP;
}

Status apply_missing(Gathering *gathering, TextList *missing_words, Error *error) {
    TextList given = gathering->spec->missing;
    const char **words = ARENA_NEW(gathering->arena, const char *, given.count);
    double *numbers = ARENA_NEW(gathering->arena, double, given.count);
    if (!words || !numbers)
        return NO_MEMORY(error);
    int word_count = 0, number_count = 0;
    for (int i = 0; i < given.count; i++) {
        if (parse_number(given.items[i], &numbers[number_count]))
            number_count++;
        else if (strcmp(given.items[i], "none") != 0 &&
                 !(words[word_count++] = arena_format(gathering->arena, "%s", given.items[i])))
            return NO_MEMORY(error);
    }
    *missing_words = (TextList){words, word_count};
    blank_missing_words(gathering, *missing_words);
    for (int column = 0; column < gathering->input_count + gathering->target_count; column++) {
        gathering->columns[column].schema.missing = numbers;
        gathering->columns[column].schema.missing_count = number_count;
        blank_missing_numbers(gathering, column);
    }
    return STATUS_OK;
}

// What instruments, surveys and integer types put in place of a value.
static bool looks_like_code(double value) {
    static const float codes[] = {99,       99.9f,   99.99f, 777,   888,    999,      999.25f,
                                  999.9f,   999.99f, 7777,   8888,  9998,   9999,     9999.9f,
                                  9999.99f, 32767,   32768,  65535, 99999,  99999.9f, 999999,
                                  9999999,  1e20f,   1e30f,  1e38f, FLT_MAX};
    double size = fabs(value);
    for (int i = 0; i < COUNT_OF(codes) && size >= codes[0]; i++)
        if ((float)size == codes[i])
            return true;
    return size == 99999999 || size == 999999999 || size == INT32_MAX || value == INT32_MIN ||
           size == UINT32_MAX;
}

// The values of a column that look like codes, and the range of the others.
typedef struct {
    Tallied codes[MOST_CODES];
    int code_count, others;
    double least, most;
} Codes;

static Codes find_codes(const Gathering *gathering, int column) {
    Codes found = {.least = INFINITY, .most = -INFINITY};
    for (int row = 0; row < gathering->rows; row++) {
        double value = gathered_row(gathering, row)[column];
        if (isnan(value))
            continue;
        if (!looks_like_code(value)) {
            found.others++;
            found.least = MIN(found.least, value);
            found.most = MAX(found.most, value);
            continue;
        }
        int i = 0;
        while (i < found.code_count && found.codes[i].value != value)
            i++;
        if (i < MOST_CODES) {
            found.codes[i] = (Tallied){value, found.codes[i].count + 1};
            found.code_count = MAX(found.code_count, i + 1);
        }
    }
    return found;
}

// A code lies well apart from the measurements, or is the only kind of negative number. One that repeats need
// not lie as far.
static bool stands_apart(Tallied code, double least, double most) {
    double range = most - least;
    if (code.value < 0)
        return least >= 0 || least - code.value > range * (code.count > 2 ? 0.5 : 2);
    return range > 0 && code.value - most > range * (code.count > 2 ? 3 : 10);
}

static int first_row_with(const Gathering *gathering, int column, double value) {
    int row = 0;
    while (gathered_row(gathering, row)[column] != value)
        row++;
    return row;
}

static Status refuse_value(const Gathering *gathering, int column, double value, double least, double most,
                           Error *error) {
    int row = first_row_with(gathering, column, value);
    FilePath fault =
        path_format("is far from the column's other values, which lie from %.6g to %.6g", least, most);
    return refuse_row(gathering, row, error, "%s; mend it, or " SAY_WHAT_IT_MEANS,
                      describe_cell(gathering, row, column, fault.text).text, format_exact(value).text);
}

static Status list_as_missing(Gathering *gathering, SchemaColumn *schema, double value, Error *error) {
    double *numbers = ARENA_NEW(gathering->arena, double, schema->missing_count + 1);
    if (!numbers)
        return NO_MEMORY(error);
    for (int i = 0; i < schema->missing_count; i++)
        numbers[i] = schema->missing[i];
    numbers[schema->missing_count++] = value;
    schema->missing = numbers;
    return STATUS_OK;
}

// The codes that were taken as gaps, and where.
typedef struct {
    double values[MOST_CODES];
    SomeNames columns[MOST_CODES];
    int count;
} Blanked;

static void note_blanked(Blanked *blanked, double value, const char *name) {
    int i = 0;
    while (i < blanked->count && blanked->values[i] != value)
        i++;
    i = MIN(i, MOST_CODES - 1);
    blanked->values[i] = value;
    some_names_add(&blanked->columns[i], name);
    blanked->count = MAX(blanked->count, i + 1);
}

// An input loses nothing by it, since its gaps are flagged. A target's 999 may be a cap, so the user must
// say.
static Status blank_codes(Gathering *gathering, int column, Blanked *blanked, Error *error) {
    GatheredColumn *gathered = &gathering->columns[column];
    if (!looks_like_code(gathered->census.least) && !looks_like_code(gathered->census.most))
        return STATUS_OK;
    Codes found = find_codes(gathering, column);
    for (int i = 0; i < found.code_count && found.others >= FEWEST_NUMBERS; i++) {
        double value = found.codes[i].value;
        if (!stands_apart(found.codes[i], found.least, found.most))
            continue;
        if (value > 0 && column >= gathering->input_count)
            return refuse_value(gathering, column, value, found.least, found.most, error);
        TRY(list_as_missing(gathering, &gathered->schema, value, error));
        note_blanked(blanked, value, gathered->name);
    }
    blank_missing_numbers(gathering, column);
    return STATUS_OK;
}

// New data may have the table's codes in columns where these rows had none.
static Status expect_codes(Gathering *gathering, GatheredColumn *input, const Blanked *blanked,
                           Error *error) {
    for (int i = 0; i < blanked->count; i++)
        if (!is_listed(&input->schema, blanked->values[i]) &&
            stands_apart((Tallied){blanked->values[i], 1}, input->census.least, input->census.most))
            TRY(list_as_missing(gathering, &input->schema, blanked->values[i], error));
    return STATUS_OK;
}

// The values whose distance from the median has one binary exponent.
typedef struct {
    int count;
    double nearest, farthest; // as distances
    double least, most;
} Shell;

enum { SHELLS = 2 * FLT_MAX_EXP + 2 };

static void add_to_shell(Shell *shell, Shell more) {
    if (more.count > 0 && shell->count > 0)
        *shell = (Shell){shell->count + more.count, MIN(shell->nearest, more.nearest),
                         MAX(shell->farthest, more.farthest), MIN(shell->least, more.least),
                         MAX(shell->most, more.most)};
    else if (more.count > 0)
        *shell = more;
}

// How many times further out than all the others a value must lie to be wild. In a real heavy tail, or among
// few rows, the largest value is often several times the next.
static double wild_factor(double reach, double spread, int count) {
    double tail = spread > 0 ? reach / spread : INFINITY;
    return MIN(MAX(20 * tail, 20), 1e4) * (1 + 100.0 / count);
}

static Status check_target(const Gathering *gathering, int column, Error *error) {
    Census census = gathering->columns[column].census;
    Bulk bulk = bulk_of_column(gathering, column);
    if (census.numbers < FEWEST_NUMBERS || census.most - census.least <= 10 * bulk.spread)
        return STATUS_OK;
    Shell shells[SHELLS] = {0}, inner = {0};
    for (int row = 0; row < gathering->rows; row++) {
        double value = gathered_row(gathering, row)[column], distance = fabs(value - bulk.median);
        if (!isnan(value))
            add_to_shell(&shells[distance < FLT_MIN ? 0 : ilogb(distance) + FLT_MAX_EXP],
                         (Shell){1, distance, distance, value, value});
    }
    for (const Shell *shell = shells; shell < shells + SHELLS; add_to_shell(&inner, *shell++)) {
        int outer = census.numbers - inner.count;
        bool is_one_value = shell->count == outer && shell->least == shell->most;
        if (shell->count > 0 && inner.farthest > 0 &&
            outer <= MAX(1, census.numbers / (is_one_value ? 10 : 40)) &&
            shell->nearest > inner.farthest * wild_factor(inner.farthest, bulk.spread, inner.count))
            return refuse_value(gathering, column, shell->most, inner.least, inner.most, error);
    }
    return STATUS_OK;
}

static bool holds_measurements(const GatheredColumn *column) {
    return !column->is_left_out && column->schema.kind == COLUMN_NUMBER;
}

Status mend_odd_values(Gathering *gathering, Error *error) {
    if (text_find(gathering->spec->missing, "none") >= 0 || gathering->image_size.height)
        return STATUS_OK;
    int end = gathering->input_count + gathering->target_count;
    Blanked blanked = {0};
    for (int column = 0; column < end; column++)
        if (holds_measurements(&gathering->columns[column]))
            TRY(blank_codes(gathering, column, &blanked, error));
    for (int i = 0; i < blanked.count; i++)
        add_remark(gathering,
                   "took %.10g as a gap in %s; if it is real, give `missing` (or --missing) as none",
                   blanked.values[i], some_names_text(&blanked.columns[i]).text);
    if (blanked.count > 0)
        gathering_take_census(gathering, gathering->rows);
    for (int column = 0; column < gathering->input_count; column++)
        if (holds_measurements(&gathering->columns[column]))
            TRY(expect_codes(gathering, &gathering->columns[column], &blanked, error));
    for (int column = gathering->input_count; column < end; column++)
        TRY(check_target(gathering, column, error));
    return STATUS_OK;
}
