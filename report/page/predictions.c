#include "report/page/predictions.h"

#include "common/base/macros.h"
#include "report/best/sheets.h"
#include "report/page/chart.h"
#include "report/page/target_curves.h"

#include <math.h>

enum { MOST_TARGETS = 24, MOST_TEST_ROWS = 1000 };

static void put_target(const Answer *answer, int target, int stride, Buffer *page) {
    size_t n = answer->dataset->n, end = answer->dataset->rows[SPLIT_TEST] * n;
    Spread truths = {0}, values = {0};
    for (size_t i = target; i < end; i += stride * n) {
        spread_add(&truths, answer->truth[i]);
        spread_add(&values, answer->truth[i]);
        spread_add(&values, isnan(answer->truth[i]) ? NAN : answer->predicted[i]);
    }
    if (values.count == 0)
        return;
    Axis x = axis_of_values(truths, values, answer->info->schema.targets[target].is_logarithmic, "true"),
         y = x;
    y.title = "predicted";
    Chart chart = chart_start(x, y);
    chart.has_diagonal = true;
    for (size_t i = target; i < end; i += stride * n)
        chart_add_dot(&chart, DOTS_PLAIN, answer->truth[i], answer->predicted[i]);
    chart_put(&chart, answer->dataset->target_names.items[target], page);
}

void predictions_put(const Answer *answer, int sharers, Buffer *page) {
    if (targets_form_a_curve(answer->dataset)) {
        target_curves_put(answer, page);
        return;
    }
    int n = answer->dataset->n, targets = MIN(n, MOST_TARGETS), rows = answer->dataset->rows[SPLIT_TEST];
    int stride = stride_for(rows, MIN(MOST_TEST_ROWS, DOTS_OF_A_SECTION / sharers / targets));
    int order[MAX_TARGETS] = {0};
    order_targets(answer, answer_r2, MOST_TARGETS, order);
    buffer_print(page, "<div class=\"charts\">\n");
    for (int i = 0; i < targets; i++)
        put_target(answer, order[i], stride, page);
    buffer_print(
        page,
        "</div>\n<p class=\"aside\">What <code>predict</code> gives against the truth. A dot is a test row");
    if (stride > 1)
        buffer_print(page, ", and one in %d is drawn", stride);
    if (targets < n)
        buffer_print(page, "; these are the %d of %d targets with the lowest R²", targets, n);
    buffer_print(page, ".</p>\n");
}
