// What kind of column each input is, judged by all its cells in `path`.
#include "common/data/clean/clean.h"

#include "common/data/census.h"
#include "common/data/remarks.h"
#include "common/data/table/date.h"
#include "common/data/table/number.h"

enum { FEW_VALUES = 20 }; // distinct ones
enum { LONGEST_UNIT = 10 };

#define LIST_OF(array) ((TextList){array, COUNT_OF(array)})

// Among numbers and dates these are gaps, and bad cells. Among words they are levels like any other.
static const char *const BLANKS[] = {"none", "-", "--", "."};
static const char *const INFINITIES[] = {"inf", "-inf", "+inf", "infinity", "-infinity"};

// Each is a count of cells, and of distinct values.
typedef struct {
    int cells, distinct;
} Amount;

typedef struct {
    Amount numbers, words; // blanks and infinities are neither
    Amount dates;          // of the words
    Amount quantities;     // of the words: numbers that share a unit, such as "1.2 kg" or "$300"
} Profile;

static void add_amount(Amount *amount, Tallied item) {
    amount->cells += item.count;
    amount->distinct++;
}

static bool may_be_date(const char *text) {
    double seconds;
    for (DateOrder order = DATE_ORDER_DMY; order <= DATE_ORDER_YMD; order++)
        if (date_parse(text, order, &seconds))
            return true;
    return false;
}

// What follows the number in a quantity, which may be ""; or NULL if the text is none.
static const char *unit_of(const char *text) {
    const char *number = text + strspn(text, "$€£¥<>~+- ");
    const char *unit = number + strspn(number, "0123456789., ");
    bool is_quantity =
        *number >= '0' && *number <= '9' && strlen(unit) <= LONGEST_UNIT && !strpbrk(unit, "0123456789");
    return is_quantity ? unit : NULL;
}

static Profile profile_of(const Words *words, const Tally *tally) {
    Profile profile = {0};
    const char *first_unit = NULL;
    for (int i = 0; i < tally->count; i++) {
        Tallied item = tally->items[i];
        if (!value_is_word(item.value)) {
            add_amount(&profile.numbers, item);
            continue;
        }
        const char *text = word_text(words, item.value), *unit = unit_of(text);
        if (text_find_any_case(LIST_OF(BLANKS), text) >= 0 ||
            text_find_any_case(LIST_OF(INFINITIES), text) >= 0)
            continue;
        add_amount(&profile.words, item);
        first_unit = first_unit ? first_unit : unit;
        if (may_be_date(text))
            add_amount(&profile.dates, item);
        else if (unit && strcmp(unit, first_unit) == 0)
            add_amount(&profile.quantities, item);
    }
    return profile;
}

// Seasons such as 2011-12 and 2012-13 are no dates, though some of them could be.
static bool holds_dates(Profile profile) {
    int filled = profile.numbers.cells + profile.words.cells, others = filled - profile.dates.cells;
    return others < profile.dates.cells &&
           (profile.words.distinct - profile.dates.distinct <= 2 || others <= filled / 20);
}

// In a column of numbers, the words are faults.
static bool holds_numbers(Profile profile, bool may_be_codes) {
    Amount numbers = profile.numbers, words = profile.words;
    int filled = numbers.cells + words.cells;
    bool are_quantities = profile.quantities.cells > words.cells / 2;
    if (words.cells == 0 || (are_quantities && words.distinct > FEW_VALUES))
        return true;
    if (words.cells > numbers.cells)
        return numbers.distinct > MAX(FEW_VALUES, words.distinct);
    bool are_levels = numbers.distinct <= FEW_VALUES && // 0, 1, 2, 3+
                      words.cells >= MAX(5 * words.distinct, filled / 50);
    bool are_names = words.distinct > FEW_VALUES && words.cells >= filled / 10; // 3101, PC 17599
    return !(may_be_codes && (are_levels || are_names));
}

static bool is_free_text(Profile profile) {
    int filled = profile.numbers.cells + profile.words.cells;
    int distinct = profile.numbers.distinct + profile.words.distinct;
    return distinct == filled || (distinct > FEW_VALUES && distinct > filled / 2);
}

static Status settle_kind(Gathering *gathering, int column, Error *error) {
    GatheredColumn *gathered = &gathering->columns[column];
    Tally tally = {0};
    Status status = tally_column(gathering, column, &tally, error);
    Profile profile = profile_of(&gathering->words, &tally);
    tally_free(&tally);
    if (holds_dates(profile)) {
        gathered->schema.kind = COLUMN_DATE;
    } else if (!holds_numbers(profile, !gathered->census.has_fractions && !gathering->spec->drop_bad_rows)) {
        gathered->schema.kind = COLUMN_CATEGORY;
        gathered->is_left_out = is_free_text(profile);
    }
    return status;
}

Status read_words(Gathering *gathering, int column, Error *error) {
    const SchemaColumn *schema = &gathering->columns[column].schema;
    if (schema->kind == COLUMN_CATEGORY)
        return STATUS_OK;
    if (schema->kind == COLUMN_DATE && schema->date_order == DATE_ORDER_NONE)
        TRY(settle_date_order(gathering, column, error));
    for (int row = 0; row < gathering->rows; row++) {
        double *value = &gathered_row(gathering, row)[column], seconds;
        const char *text = value_is_word(*value) ? word_text(&gathering->words, *value) : NULL;
        if (text && schema->kind == COLUMN_DATE && date_parse(text, schema->date_order, &seconds))
            *value = value_of_number(seconds);
        else if (text)
            *value = text_find_any_case(LIST_OF(BLANKS), text) >= 0 ? VALUE_GAP : VALUE_BAD;
        else if (schema->kind == COLUMN_DATE && isfinite(*value))
            *value = VALUE_BAD;
    }
    return STATUS_OK;
}

static void leave_out_empty_inputs(Gathering *gathering) {
    SomeNames empty = {0};
    for (GatheredColumn *input = gathering->columns; input < gathering->columns + gathering->input_count;
         input++)
        if (input->census.gaps == gathering->own_rows) {
            input->is_left_out = true;
            some_names_add(&empty, input->name);
        }
    remark_on_columns(gathering, "left out ", &empty, ": no row has a value there");
}

Status settle_kinds(Gathering *gathering, Error *error) {
    bool has_words = gathering->words.starts.size > 0;
    SomeNames free_text = {0};
    gathering_take_census(gathering, gathering->own_rows);
    for (int column = 0; column < gathering->width && has_words; column++) {
        GatheredColumn *gathered = &gathering->columns[column];
        if (column < gathering->input_count && gathered->schema.kind == COLUMN_NUMBER &&
            gathered->census.words)
            TRY(settle_kind(gathering, column, error));
        if (gathered->is_left_out)
            some_names_add(&free_text, gathered->name);
        else if (column != gathering->group_column && (gathered->census.words || gathering->spec->test_path))
            TRY(read_words(gathering, column, error));
    }
    remark_on_columns(gathering, "left out ", &free_text,
                      ": free text, or a name for each row (`categories` keeps a column)");
    if (has_words)
        gathering_take_census(gathering, gathering->own_rows);
    leave_out_empty_inputs(gathering);
    return STATUS_OK;
}
