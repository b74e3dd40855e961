#include "common/data/doubts.h"

#include <float.h>
#include <stdlib.h>

enum { LEAST_ROWS = 5, MOST_SUMMARY_ROWS = 3 };

// A summary is rounded for show. These are shares of the deviation; one column alone must match more closely.
static const double SUMMARY_TOLERANCE = 0.01, LONE_SUMMARY_TOLERANCE = 0.001;

// Shares of a column's range, and of its size. A range below the second is the noise of a constant.
static const double TOLERABLE_ROUNDING = 0.002, NOISE = 1e-13;

static bool counts_rows(const Choice *choice, const float *column) {
    if (column[0] != 0 && column[0] != 1)
        return false;
    int64_t counted = 0;
    for (int64_t row = 0; row < choice->rows; row++) {
        float value = column[row * choice->count];
        if (!isnan(value) && value != (float)((double)row + column[0]))
            return false;
        counted += !isnan(value);
    }
    return counted >= LEAST_ROWS;
}

void warn_of_row_counter(const Choice *choice, const float *cells, Buffer *warnings) {
    for (int i = 0; i < choice->input_count && choice->rows > 0; i++)
        if (counts_rows(choice, cells + i)) {
            buffer_print(warnings, "the input '%s' only counts the rows; list `inputs` without it\n",
                         choice->names[i]);
            return;
        }
}

// The sums are of the distances from the first value, so that a large offset costs no digits.
typedef struct {
    double count, first, sum, squares;
} Moments;

static void add_row(Moments *moments, const float *row, int width) {
    for (Moments *m = moments; m < moments + width; m++, row++)
        if (isfinite(*row)) {
            m->first = m->count++ > 0 ? m->first : *row;
            m->sum += *row - m->first;
            m->squares += (*row - m->first) * (*row - m->first);
        }
}

// "sum" or "mean", if most of the columns that vary say so; or NULL.
static const char *summary_kind(const Moments *moments, const float *row, int width) {
    int varying = 0, sums = 0, means = 0;
    bool are_whole = true;
    for (int i = 0; i < width; i++) {
        if (!isfinite(row[i]))
            return NULL; // it is a bad row anyway
        varying += moments[i].squares > 0;
        are_whole &= row[i] == floorf(row[i]);
    }
    for (int i = 0; i < width; i++) {
        const Moments *m = &moments[i];
        if (m->squares <= 0)
            continue;
        double offset = m->sum / m->count, mean = m->first + offset, sum = m->count * mean;
        double deviation = sqrt(m->squares / m->count - offset * offset);
        double tolerance = deviation * (varying > 1 ? SUMMARY_TOLERANCE : LONE_SUMMARY_TOLERANCE);
        // In a few columns of small whole numbers, an ordinary row often matches by chance.
        bool may_be_chance = varying < 3 && are_whole && tolerance < 1;
        if (may_be_chance && fabs(row[i] - mean) < 4 * deviation)
            continue;
        sums += fabs(row[i] - sum) <= tolerance * sqrt(m->count) + 1e-5 * fabs(sum);
        means += fabs(row[i] - mean) <= tolerance + FLT_EPSILON * fabs(mean);
    }
    if (2 * (sums + means) <= varying)
        return NULL;
    return sums >= means ? "sum" : "mean";
}

void warn_of_summary_row(const Choice *choice, const float *cells, Buffer *warnings) {
    Moments *moments = calloc((size_t)choice->count, sizeof *moments);
    warnings->failed |= !moments;
    const char *kind = NULL;
    int64_t from_end = choice->rows + 1;
    for (const float *row = cells; moments && !kind && --from_end > 0; row += choice->count) {
        if (from_end <= MOST_SUMMARY_ROWS && choice->rows - from_end + 1 >= LEAST_ROWS)
            kind = summary_kind(moments, row, choice->count);
        add_row(moments, row, choice->count);
    }
    free(moments);
    static const char *const places[MOST_SUMMARY_ROWS] = {"", " but one", " but two"};
    if (kind)
        buffer_print(warnings,
                     "the last row%s equals the %s of the rows above, but is read as a sample; if it is a "
                     "summary, take it out of the file\n",
                     places[from_end - 1], kind);
}

static bool is_flattened(Span span) {
    double range = span.most - span.least;
    return range > NOISE * fabs(span.most) && span.rounding > TOLERABLE_ROUNDING * range;
}

void warn_of_flattening(TextList names, const Span *spans, Buffer *warnings) {
    int first = 0, count = 0;
    for (int i = 0; i < names.count; i++)
        if (is_flattened(spans[i]) && count++ == 0)
            first = i;
    if (count == 0)
        return;
    Span span = spans[first];
    buffer_print(warnings,
                 "float32 flattens '%s': its values span %.3g, and rounding moves them by up to %.3g; ",
                 names.items[first], span.most - span.least, span.rounding);
    if (fabs(span.most) < FLT_MIN)
        buffer_print(warnings, "scale the column up in the file");
    else
        buffer_print(warnings, "subtract %.15g from the column in the file", span.least);
    if (count > 1)
        buffer_print(warnings, " (and likewise for %s)", format_count(count - 1, "more column").text);
    buffer_print(warnings, "\n");
}
