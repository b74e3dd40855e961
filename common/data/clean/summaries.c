// Rows of sums or means that nothing labels as such. They are refused, so only a match that chance would
// hardly give counts.
#include "common/data/clean/clean.h"

enum { FEWEST_SAMPLES = 4, MOST_LAST_ROWS = 3 };

// A sum that stands out from its column may be rounded for show, by this share of itself. Any other summary
// must match to this share of the column's range.
static const double SHOWN_ROUNDING = 0.005, CLOSE = 2e-5;

typedef struct {
    double count, sum, least, most;
} Totals;

typedef enum { MATCHES_NOTHING, MATCHES_CENTRE, MATCHES_MEAN, MATCHES_SUM, MATCH_COUNT } Match;

static void add_row(const Gathering *gathering, int row, Totals *totals) {
    const double *values = gathered_row(gathering, row);
    for (Totals *t = totals; t < totals + gathering->width; t++, values++)
        if (isfinite(*values)) {
            t->least = t->count > 0 ? MIN(t->least, *values) : *values;
            t->most = t->count++ > 0 ? MAX(t->most, *values) : *values;
            t->sum += *values;
        }
}

static Match match_of(double value, const Totals *totals) {
    double close = CLOSE * (totals->most - totals->least), mean = totals->sum / totals->count;
    bool stands_out = value < totals->least || value > totals->most, is_whole = value == floor(value);
    // In 1, 2, 4, 8 and so on, each number is about the sum of those before it.
    bool doubles = fabs(value - 2 * totals->most) <= SHOWN_ROUNDING * fabs(value);
    if (stands_out ? !doubles && fabs(value - totals->sum) <= SHOWN_ROUNDING * fabs(totals->sum)
                   : !is_whole && fabs(value - totals->sum) <= close)
        return MATCHES_SUM;
    if (fabs(value - mean) > close)
        return fabs(value - mean) <= 100 * close ? MATCHES_CENTRE : MATCHES_NOTHING;
    // A designed experiment often ends with its centre.
    return is_whole || fabs(value - (totals->least + totals->most) / 2) <= close ? MATCHES_CENTRE
                                                                                 : MATCHES_MEAN;
}

// A row of sums may have means where a sum makes no sense.
static bool is_summary(const Gathering *gathering, int row, const Totals *totals) {
    int matches[MATCH_COUNT] = {0}, judged = 0;
    for (int column = 0; column < gathering->input_count + gathering->target_count; column++) {
        const GatheredColumn *gathered = &gathering->columns[column];
        double value = gathered_row(gathering, row)[column];
        if (gathered->is_left_out || gathered->schema.kind != COLUMN_NUMBER || !isfinite(value) ||
            totals[column].count < FEWEST_SAMPLES || totals[column].least == totals[column].most)
            continue;
        matches[match_of(value, &totals[column])]++;
        judged++;
    }
    if (matches[MATCHES_SUM] > 0)
        return 2 * (matches[MATCHES_SUM] + matches[MATCHES_MEAN] + matches[MATCHES_CENTRE]) > judged;
    return matches[MATCHES_MEAN] >= 2 && 2 * matches[MATCHES_MEAN] > judged && matches[MATCHES_NOTHING] == 0;
}

Status find_summaries(const Gathering *gathering, RowRange rows, Summaries *summaries, Error *error) {
    *summaries = (Summaries){0};
    if (rows.count <= FEWEST_SAMPLES)
        return STATUS_OK;
    Arena arena = {0};
    Totals *above = ARENA_NEW(&arena, Totals, 2 * gathering->width), *below = above + gathering->width;
    if (!above)
        return NO_MEMORY(error);
    int end = rows.first + rows.count, tail = end - MOST_LAST_ROWS;
    for (int row = rows.first + 1; row < tail; row++)
        add_row(gathering, row, above);
    memcpy(below, above, sizeof *above * gathering->width);
    add_row(gathering, rows.first, above);
    for (int row = tail; row < end && summaries->last_count == 0; row++) {
        if (is_summary(gathering, row, above))
            summaries->last_count = end - row;
        add_row(gathering, row, above);
        add_row(gathering, row, below);
    }
    summaries->first = summaries->last_count == 0 && is_summary(gathering, rows.first, below);
    arena_free(&arena);
    return STATUS_OK;
}
