// Whether a column's dates, if they are spelt like 1/2/03, have the day, the month or the year first.
#include "common/data/clean/clean.h"

#include "common/data/remarks.h"
#include "common/data/table/date.h"

// How a column's dates come out in one order.
typedef struct {
    int count;
    double first, last;
} DateReading;

// Gives the date's seconds, or NaN if it does not read in this order.
static double try_order(const char *text, DateOrder order, DateReading *readings) {
    DateReading *reading = &readings[order];
    double seconds;
    if (!date_parse(text, order, &seconds))
        return NAN;
    reading->first = reading->count > 0 ? MIN(reading->first, seconds) : seconds;
    reading->last = reading->count > 0 ? MAX(reading->last, seconds) : seconds;
    reading->count++;
    return seconds;
}

// The wrong place for the year spreads the dates over decades.
static bool is_year_first(const DateReading *readings, DateOrder other) {
    const DateReading *mine = &readings[DATE_ORDER_YMD], *theirs = &readings[other];
    if (mine->count != theirs->count)
        return mine->count > theirs->count;
    return 2 * (mine->last - mine->first) < theirs->last - theirs->first;
}

static Status refuse_doubt(const Gathering *gathering, int row, int column, Error *error) {
    return refuse_row(gathering, row, error,
                      "%s, and no other date there shows which; write the dates as in 2024-01-31%s",
                      describe_cell(gathering, row, column, "could have the day or the month first").text,
                      gathering->is_new_data ? "" : ", or give the column to `exclude` (or --exclude)");
}

Status settle_date_order(Gathering *gathering, int column, Error *error) {
    DateReading readings[DATE_ORDER_YMD + 1] = {0};
    int doubtful_row = -1;
    for (int row = 0; row < gathering->rows; row++) {
        double value = gathered_row(gathering, row)[column];
        const char *text = value_is_word(value) ? word_text(&gathering->words, value) : NULL;
        if (!text || date_parse(text, DATE_ORDER_NONE, &(double){0}))
            continue;
        try_order(text, DATE_ORDER_YMD, readings);
        double difference =
            try_order(text, DATE_ORDER_DMY, readings) - try_order(text, DATE_ORDER_MDY, readings);
        bool has_points = text[strspn(text, "0123456789")] == '.'; // where those are used, the day is first
        if (doubtful_row < 0 && fabs(difference) > 0 && !has_points)
            doubtful_row = row;
    }
    int day_first = readings[DATE_ORDER_DMY].count, month_first = readings[DATE_ORDER_MDY].count;
    DateOrder order = month_first > day_first ? DATE_ORDER_MDY : DATE_ORDER_DMY;
    if (is_year_first(readings, order))
        order = DATE_ORDER_YMD;
    else if (day_first == month_first && doubtful_row >= 0)
        return refuse_doubt(gathering, doubtful_row, column, error);
    gathering->columns[column].schema.date_order = readings[order].count > 0 ? order : DATE_ORDER_NONE;
    return STATUS_OK;
}
