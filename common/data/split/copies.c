// Rows that repeat each other. Equal inputs alone make copies, unless the inputs have so few values that new
// rows would repeat them too, as in a designed experiment. There, the targets must be equal as well.
#include "common/data/split/split.h"

#include "common/data/census.h"
#include "common/network/random.h"

enum { FEWEST_ORIGINALS = 20, ROWS_TO_GLANCE_AT = 1 << 15 };

// Fewer copies than this share of the rows cannot move an error by more.
static const double HARMLESS_SHARE = 0.01;

// A row that makes up more than this share of the table is as common in new data.
static const double COMMON_SHARE = 0.1;

static uint64_t hash_row(const Gathering *gathering, int row, int columns) {
    const double *values = gathered_row(gathering, row);
    uint64_t hash = 0;
    for (int column = 0; column < columns; column++)
        if (!gathering->columns[column].is_left_out)
            hash += random_bits(value_bits(values[column]), (uint64_t)column);
    return hash;
}

typedef struct {
    int *originals, *sizes; // for each row; an original's size counts itself and its copies
    int rows, copies;       // that were looked at, and that repeat an earlier one
    double pairs;           // of equal rows
} Repeats;

// By their first `columns` columns. Looks at the rows whose hash has none of the mask's bits, which takes in
// either all of a row's copies or none.
static Status find_repeats(Gathering *gathering, int columns, uint64_t mask, Repeats *repeats, Error *error) {
    *repeats = (Repeats){.originals = ARENA_NEW(&gathering->scratch, int, mask ? 0 : gathering->rows),
                         .sizes = ARENA_NEW(&gathering->scratch, int, mask ? 0 : gathering->rows)};
    Map first_rows = {0};
    Status status = repeats->originals && repeats->sizes ? STATUS_OK : NO_MEMORY(error);
    for (int row = 0; row < gathering->rows && status == STATUS_OK; row++) {
        uint64_t hash = hash_row(gathering, row, columns);
        if (hash & mask)
            continue;
        int original = map_get(&first_rows, hash);
        repeats->rows++;
        repeats->copies += original != MAP_ABSENT;
        if (original == MAP_ABSENT)
            status = map_put(&first_rows, hash, original = row, error);
        if (!mask) {
            repeats->originals[row] = original;
            repeats->pairs += repeats->sizes[original]++;
        }
    }
    map_free(&first_rows);
    return status;
}

// The chance that two rows have equal inputs, if the columns had nothing to do with each other.
static Status chance_of_equal_inputs(const Gathering *gathering, double *chance, Error *error) {
    double rows = gathering->own_rows;
    *chance = 1;
    for (int column = 0; column<gathering->input_count && * chance> 1e-3 / (rows * rows); column++) {
        if (gathering->columns[column].is_left_out)
            continue;
        Tally tally = {0};
        Status status = tally_column(gathering, column, &tally, error);
        double gaps = rows, squares = 0;
        for (int i = 0; i < tally.count; i++) {
            squares += (double)tally.items[i].count * tally.items[i].count;
            gaps -= tally.items[i].count;
        }
        tally_free(&tally);
        TRY(status);
        *chance *= (squares + gaps * gaps) / (rows * rows);
    }
    return STATUS_OK;
}

// With only categories as inputs, a group would hold all that there is to know of its levels.
static bool has_measured_input(const Gathering *gathering) {
    for (int column = 0; column < gathering->input_count; column++)
        if (!gathering->columns[column].is_left_out &&
            gathering->columns[column].schema.kind != COLUMN_CATEGORY)
            return true;
    return false;
}

Status find_copies(Gathering *gathering, int **originals, Error *error) {
    *originals = NULL;
    if (!has_measured_input(gathering))
        return STATUS_OK;
    Repeats repeats;
    uint64_t mask = 0;
    while (gathering->rows / (mask + 1) > ROWS_TO_GLANCE_AT)
        mask = 2 * mask + 1;
    TRY(find_repeats(gathering, gathering->input_count, mask, &repeats, error));
    if (repeats.copies <= HARMLESS_SHARE / 2 * repeats.rows)
        return STATUS_OK;
    if (mask)
        TRY(find_repeats(gathering, gathering->input_count, 0, &repeats, error));

    double chance, rows = gathering->rows, pairs_of_inputs = repeats.pairs;
    TRY(chance_of_equal_inputs(gathering, &chance, error));
    if (pairs_of_inputs < 10 * chance * rows * (rows - 1) / 2) {
        TRY(find_repeats(gathering, gathering->input_count + gathering->target_count, 0, &repeats, error));
        if (repeats.pairs < pairs_of_inputs / 2) // the targets too are equal by chance
            return STATUS_OK;
    }
    int copies = 0;
    for (int row = 0; row < gathering->rows; row++) {
        if (repeats.sizes[repeats.originals[row]] > COMMON_SHARE * rows)
            repeats.originals[row] = row;
        copies += repeats.originals[row] != row;
    }
    if (copies > HARMLESS_SHARE * rows && repeats.rows - repeats.copies >= FEWEST_ORIGINALS)
        *originals = repeats.originals;
    return STATUS_OK;
}
