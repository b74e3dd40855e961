#include "common/data/census.h"

#include "common/network/random.h"

#include <stdlib.h>

enum { BULK_SAMPLE = 201, MOST_DRAWS = 100 * BULK_SAMPLE };

static void count_value(Census *census, double value) {
    if (!isfinite(value)) {
        census->gaps += value_is_gap(value);
        census->words += value_is_word(value);
        census->bad_cells += value == VALUE_BAD;
        return;
    }
    census->numbers++;
    census->has_fractions = census->has_fractions || value != floor(value);
    census->least = MIN(census->least, value);
    census->most = MAX(census->most, value);
    census->rounding = MAX(census->rounding, fabs((float)value - value));
}

void gathering_take_census(Gathering *gathering, int rows) {
    for (int column = 0; column < gathering->width; column++)
        gathering->columns[column].census = (Census){.least = INFINITY, .most = -INFINITY};
    for (int row = 0; row < rows; row++) {
        const double *values = gathered_row(gathering, row);
        for (int column = 0; column < gathering->width; column++)
            count_value(&gathering->columns[column].census, values[column]);
    }
}

Status tally_column(const Gathering *gathering, int column, Tally *tally, Error *error) {
    for (int row = 0; row < gathering->own_rows; row++) {
        double value = gathered_row(gathering, row)[column];
        if (!value_is_gap(value) && value != VALUE_BAD)
            TRY(tally_add(tally, value, error));
    }
    return STATUS_OK;
}

int compare_numbers(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

// The rows are drawn at random, since even steps could fall in with the period of a grid.
Bulk bulk_of_column(const Gathering *gathering, int column) {
    double sample[BULK_SAMPLE];
    int count = 0, rows = gathering->own_rows;
    RowOrder order = row_order(0, (uint32_t)rows);
    for (int i = 0; i < MIN(rows, MOST_DRAWS) && count < BULK_SAMPLE; i++) {
        double value = gathered_row(gathering, (int)row_order_at(&order, (uint32_t)i))[column];
        if (isfinite(value))
            sample[count++] = value;
    }
    if (count == 0)
        return (Bulk){0};
    qsort(sample, (size_t)count, sizeof *sample, compare_numbers);
    return (Bulk){sample[count / 2], sample[count - 1 - count / 10] - sample[count / 10]};
}
