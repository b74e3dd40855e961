#include "report/page/target_curves.h"

#include "common/base/macros.h"
#include "report/best/extras.h"
#include "report/page/chart.h"
#include "report/page/html.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_TARGETS = 12, MOST_ROWS = 2000 };

// The mean correlation of targets that are `step` apart, among those that vary.
static double correlation_at(const StudyDataset *dataset, int step) {
    Spread correlations = {0};
    for (int i = 0; i + step < dataset->n; i++)
        spread_add(&correlations,
                   dataset->covariance[i * dataset->n + i + step] /
                       sqrt(study_target_variance(dataset, i) * study_target_variance(dataset, i + step)));
    return spread_mean(correlations);
}

// As "t_0" and "t_10" do, or "400.5nm" and "401nm".
static bool differ_only_in_numbers(const char *a, const char *b) {
    static const char digits[] = "0123456789.-";
    for (;; a++, b++) {
        a += strspn(a, digits);
        b += strspn(b, digits);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

// Neighbours move together. So do targets that all grow with one size, but those are no closer for being
// neighbours, and have names of their own.
bool targets_form_a_curve(const StudyDataset *dataset) {
    if (dataset->n < FEWEST_TARGETS)
        return false;
    bool is_numbered = true;
    for (int i = 1; i < dataset->n; i++)
        is_numbered &= differ_only_in_numbers(dataset->target_names.items[0], dataset->target_names.items[i]);
    double near = correlation_at(dataset, 1), far = correlation_at(dataset, dataset->n / 3);
    return is_numbered ? near > 0.6 : near > 0.8 && 1 - near < (1 - far) / 4;
}

typedef struct {
    int row;
    double error; // squared, and averaged over its known targets
} RowError;

static int compare_rows(const void *left, const void *right) {
    const RowError *a = left, *b = right;
    return a->error == b->error ? a->row - b->row : a->error < b->error ? -1 : 1;
}

static int rank_rows(const Answer *answer, RowError *ranked) {
    int rows = answer->dataset->rows[SPLIT_TEST], count = 0;
    size_t n = (size_t)answer->dataset->n;
    for (int row = 0; row < rows; row += stride_for(rows, MOST_ROWS)) {
        Spread squares = {0};
        for (size_t at = row * n; at < (row + 1) * n; at++)
            spread_add(&squares, pow(answer->predicted[at] - answer->truth[at], 2));
        if (squares.count > 0)
            ranked[count++] = (RowError){row, spread_mean(squares)};
    }
    qsort(ranked, (size_t)count, sizeof *ranked, compare_rows);
    return count;
}

static Axis axis_of_targets(int n) {
    return (Axis){SCALE_LINEAR, ticks_linear((Spread){n, .least = 1, .most = n}, 5), "target"};
}

static bool has_band(const Answer *answer) {
    return answer->intervals.sizes &&
           intervals_check_level(&answer->predictor, USUAL_LEVEL, &(Error){""}) == STATUS_OK;
}

static void put_row(const Answer *answer, int row, const char *caption, Buffer *page) {
    int n = answer->dataset->n, banded = has_band(answer) ? n : 0;
    const double *truth = answer->truth + (size_t)row * n, *predicted = answer->predicted + (size_t)row * n;
    Spread values = {0};
    for (int i = 0; i < n; i++) {
        spread_add(&values, truth[i]);
        spread_add(&values, predicted[i]);
    }
    Chart chart = chart_start_wide(
        axis_of_targets(n),
        axis_of_values(values, values, answer->info->schema.targets[n / 2].is_logarithmic, "value"));
    for (int i = 0; i < n; i++) {
        chart_draw_to(&chart, LINE_PLAIN, i + 1, truth[i]);
        chart_draw_to(&chart, LINE_MARKED, i + 1, predicted[i]);
    }
    for (int i = 0; i < banded; i++)
        chart_draw_to(&chart, LINE_BAND, i + 1,
                      prediction_interval(&answer->intervals, row, i, USUAL_LEVEL).least);
    for (int i = banded - 1; i >= 0; i--)
        chart_draw_to(&chart, LINE_BAND, i + 1,
                      prediction_interval(&answer->intervals, row, i, USUAL_LEVEL).most);
    chart_put(&chart, caption, page);
}

static void put_r2(const Answer *answer, Buffer *page) {
    int n = answer->dataset->n;
    Spread values = {0};
    spread_add(&values, 1);
    for (int i = 0; i < n; i++)
        spread_add(&values, answer_r2(answer, i));
    values.least = fmax(values.least, -1);
    Chart chart = chart_start_wide(axis_of_targets(n), (Axis){SCALE_LINEAR, ticks_linear(values, 5), "R²"});
    for (int i = 0; i < n; i++)
        chart_draw_to(&chart, LINE_PLAIN, i + 1, answer_r2(answer, i));
    chart_put(&chart, "R² along the curve", page);
}

void target_curves_put(const Answer *answer, Buffer *page) {
    static const struct {
        double rank;
        const char *caption;
    } SHOWN[] = {{0, "The best predicted row"},
                 {0.25, "A quarter of the rows are better"},
                 {0.5, "Half are better"},
                 {0.9, "Nine in ten are better"},
                 {1, "The worst"}};
    RowError ranked[MOST_ROWS];
    int count = rank_rows(answer, ranked);
    TextList names = answer->dataset->target_names;
    buffer_print(page, "<div class=\"charts\">\n");
    for (int i = 0; i < COUNT_OF(SHOWN) && count > 0; i++)
        put_row(answer, ranked[lround(SHOWN[i].rank * (count - 1))].row, SHOWN[i].caption, page);
    put_r2(answer, page);
    buffer_print(page, "</div>\n");
    html_paragraph(
        page, "aside",
        phrase_format("The %d targets, from %.100s to %.100s, as a curve for each of some test rows. Blue is "
                      "true, and orange is predicted%s.",
                      names.count, names.items[0], names.items[names.count - 1],
                      has_band(answer) ? ", with its 90% interval" : "")
            .text);
}
