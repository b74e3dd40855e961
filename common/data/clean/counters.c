// A column of row numbers teaches a model the order of the file, which new rows do not share. Its values
// alone cannot tell it from a measurement in steps of one, such as a year, so its name has a say.
#include "common/data/clean/clean.h"

#include "common/data/census.h"
#include "common/data/remarks.h"

#include <ctype.h>

// Fewer rows than these can count up, or all differ, by chance.
enum { FEWEST_IN_ORDER = 10, FEWEST_SHUFFLED = 30 };

static const char *const ID_WORDS[] = {"id",  "uid",    "idx", "index",  "key", "no",    "nr",
                                       "row", "serial", "#",   "record", "ref", "rowid", "unnamed"};
static const char *const MEASURE_WORDS[] = {
    "t",          "time",      "timestamp", "date",    "year",   "yr",       "month",       "week",
    "day",        "hour",      "minute",    "second",  "sec",    "age",      "step",        "epoch",
    "cycle",      "iteration", "period",    "temp",    "angle",  "degree",   "temperature", "depth",
    "height",     "length",    "width",     "size",    "radius", "distance", "position",    "altitude",
    "wavelength", "frequency", "freq",      "speed",   "dose",   "load",     "pressure",    "voltage",
    "mass",       "weight",    "price",     "percent", "deg",    "ms",       "mm",          "cm",
    "km",         "nm",        "kg",        "hz"};

// The words of "PassengerId" or "time_s", each also without a plural's s.
static bool name_has_word(const char *name, TextList words) {
    ShortText word = {""};
    size_t length = 0;
    for (const char *c = name;; c++) {
        bool is_letter = isalpha((unsigned char)*c) || *c == '#';
        if (length > 0 && (!is_letter || (isupper((unsigned char)*c) && islower((unsigned char)c[-1])))) {
            word.text[length] = '\0';
            bool is_listed = text_find_any_case(words, word.text) >= 0;
            word.text[length - (word.text[length - 1] == 's')] = '\0';
            if (is_listed || text_find_any_case(words, word.text) >= 0)
                return true;
            length = 0;
        }
        if (!*c)
            return false;
        if (is_letter && length + 1 < sizeof word.text)
            word.text[length++] = *c;
    }
}

static bool is_named_as_id(const char *name) {
    return name_has_word(name, (TextList){ID_WORDS, COUNT_OF(ID_WORDS)});
}

// Brackets hold a unit. R calls its row numbers X, and people call their axis x.
static bool is_named_as_measure(const char *name) {
    return name_has_word(name, (TextList){MEASURE_WORDS, COUNT_OF(MEASURE_WORDS)}) || strpbrk(name, "([") ||
           strcmp(name, "x") == 0;
}

typedef enum { NO_COUNTER, SHUFFLED_COUNTER, CERTAIN_COUNTER } Counter;

static bool is_in_order(const Gathering *gathering, int column) {
    int rises = 0, falls = 0;
    for (int row = 1; row < gathering->own_rows; row++) {
        double step = gathered_row(gathering, row)[column] - gathered_row(gathering, row - 1)[column];
        rises += step == 1;
        falls += step == -1;
    }
    return MAX(rises, falls) >= 0.9 * (gathering->own_rows - 1);
}

// A sample of a numbered table, or its training part, lacks some of the numbers.
static Status judge_column(const Gathering *gathering, int column, Counter *counter, Error *error) {
    const GatheredColumn *gathered = &gathering->columns[column];
    Census census = gathered->census;
    double range = census.most - census.least + 1;
    bool is_id = is_named_as_id(gathered->name), is_dense = range <= 2.0 * census.numbers;
    *counter = NO_COUNTER;
    if (census.has_fractions || census.numbers < MAX(FEWEST_IN_ORDER, 0.9 * gathering->own_rows) ||
        range < 0.9 * census.numbers || !(is_id || (is_dense && !is_named_as_measure(gathered->name))))
        return STATUS_OK;
    Tally tally = {0};
    Status status = tally_column(gathering, column, &tally, error);
    bool all_differ = tally.count >= 0.95 * census.numbers;
    tally_free(&tally);
    // Chance would repeat some of these numbers, as it does in a measured "cetane index".
    bool is_by_design = (double)census.numbers * census.numbers > 20 * range;
    bool is_plain_id = name_has_word(gathered->name, (TextList){ID_WORDS, 2});
    if (all_differ && (is_plain_id || (is_id && is_by_design) || is_in_order(gathering, column)))
        *counter = CERTAIN_COUNTER;
    else if (all_differ && is_dense && census.numbers >= FEWEST_SHUFFLED)
        *counter = SHUFFLED_COUNTER;
    return status;
}

Status leave_out_counters(Gathering *gathering, Error *error) {
    if (gathering->spec->inputs.count > 0 || gathering->has_arrays)
        return STATUS_OK;
    Counter *counters = ARENA_NEW(&gathering->scratch, Counter, gathering->input_count);
    if (!counters)
        return NO_MEMORY(error);
    int counts[CERTAIN_COUNTER + 1] = {0};
    for (int column = 0; column < gathering->input_count; column++) {
        const GatheredColumn *gathered = &gathering->columns[column];
        if (!gathered->is_left_out && gathered->schema.kind == COLUMN_NUMBER)
            TRY(judge_column(gathering, column, &counters[column], error));
        counts[counters[column]] += !gathered->is_left_out;
    }
    // Several shuffled ones are a Latin hypercube, or ranks.
    Counter least = counts[SHUFFLED_COUNTER] > 1 ? CERTAIN_COUNTER : SHUFFLED_COUNTER;
    if (counts[NO_COUNTER] == 0 && least == SHUFFLED_COUNTER) // no input would be left
        least = CERTAIN_COUNTER;
    if (counts[NO_COUNTER] + counts[SHUFFLED_COUNTER] == 0)
        return STATUS_OK;
    SomeNames names = {0};
    for (int column = 0; column < gathering->input_count; column++)
        if (counters[column] >= least) {
            gathering->columns[column].is_left_out = true;
            some_names_add(&names, gathering->columns[column].name);
        }
    remark_on_columns(gathering, "left out ", &names,
                      ", which only numbers the rows; to keep it, list it in `inputs` (or --inputs)");
    return STATUS_OK;
}
