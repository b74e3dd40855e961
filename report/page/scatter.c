#include "report/page/scatter.h"

#include "common/base/macros.h"
#include "report/best/wording.h"
#include "report/page/chart.h"
#include "report/page/html.h"

#include <math.h>

enum {
    MOST_TARGETS = 24,
    MOST_TEST_ROWS = 1000,
    DOTS_OF_A_SECTION = 60000,
    LETTERS_ON_AXIS = 36,
    MOST_NAMES = 6
};

static const double LEAST_RATIO_FOR_LOG = 8;

static int stride_for(int count, int most) {
    return (count - 1) / MAX(most, 1) + 1;
}

static void put_target(const Answer *answer, int target, int stride, Buffer *page) {
    size_t n = answer->dataset->n, end = answer->dataset->rows[SPLIT_TEST] * n;
    Spread values = {0};
    for (size_t i = target; i < end; i += stride * n) {
        spread_add(&values, answer->truth[i]);
        spread_add(&values, answer->predicted[i]);
    }
    Ticks ticks = ticks_linear(values, 5);
    Chart chart = chart_start((Axis){SCALE_LINEAR, ticks, "true"}, (Axis){SCALE_LINEAR, ticks, "predicted"});
    chart.has_diagonal = true;
    for (size_t i = target; i < end; i += stride * n)
        chart_add_dot(&chart, DOTS_PLAIN, answer->truth[i], answer->predicted[i]);
    chart_put(&chart, answer->dataset->target_names.items[target], page);
}

void scatter_put_predictions(const Answer *answer, int sharers, Buffer *page) {
    int n = answer->dataset->n, targets = MIN(n, MOST_TARGETS), rows = answer->dataset->rows[SPLIT_TEST];
    int stride = stride_for(rows, MIN(MOST_TEST_ROWS, DOTS_OF_A_SECTION / sharers / targets));
    buffer_print(page, "<div class=\"charts\">\n");
    for (int target = 0; target < targets; target++)
        put_target(answer, target, stride, page);
    buffer_print(
        page,
        "</div>\n<p class=\"aside\">What <code>predict</code> gives against the truth. A dot is a test row");
    if (stride > 1)
        buffer_print(page, ", and one in %d is drawn", stride);
    if (targets < n)
        buffer_print(page, "; these are the first %d of %d targets", targets, n);
    buffer_print(page, ".</p>\n");
}

static bool is_named(Key key) {
    return key_info(key)->kind == VALUE_CHOICE || key_info(key)->kind == VALUE_REFERENCE;
}

static double value_of(const RatedSetting *rated, Key key) {
    return rated_mixes(rated, key) ? NAN : setting_number(&rated->setting->values, key);
}

static Axis axis_of_names(const Study *study, Key key, Spread values) {
    Axis axis = {SCALE_NAMES, {.least = values.least - 0.5, .most = values.most + 0.5}, key_info(key)->name};
    int count = (int)(values.most - values.least) + 1, stride = stride_for(count, MOST_NAMES);
    Settings settings = {{0}};
    for (int i = 0; i < count; i += stride) {
        settings.of[key] = axis.ticks.places[axis.ticks.count] = values.least + i;
        snprintf(axis.ticks.labels[axis.ticks.count++].text, sizeof(ShortText), "%.*s",
                 LETTERS_ON_AXIS / stride_for(count, stride) + 2, phrase_value(study, &settings, key).text);
    }
    return axis;
}

static Axis axis_of_key(const Study *study, const Ranking *ranking, Key key) {
    Spread values = {0}, positive = {0};
    for (int i = 0; i < ranking->count; i++) {
        double value = value_of(&ranking->rated_list[i], key);
        spread_add(&values, value);
        spread_add(&positive, value > 0 ? value : NAN);
    }
    if (is_named(key))
        return axis_of_names(study, key, values);
    if (positive.count > 0 && positive.most >= LEAST_RATIO_FOR_LOG * positive.least)
        return (Axis){SCALE_LOG, ticks_logarithmic(positive, values.least == 0, 5), key_info(key)->name};
    return (Axis){SCALE_LINEAR, ticks_linear(values, 4), key_info(key)->name};
}

// An error far above that of predicting the mean would squeeze all the others.
static Axis axis_of_errors(const Answer *answer) {
    const Ranking *ranking = &answer->ranking;
    Spread errors = {0};
    for (int i = 0; i < ranking->count; i++)
        if (ranking->rated_list[i].errors[ranking->basis].mean > 0)
            spread_add(&errors, ranking->rated_list[i].errors[ranking->basis].mean);
    errors.most = fmin(errors.most, 10 * fmax(errors.least, answer->total.variance));
    return (Axis){SCALE_LOG, ticks_logarithmic(errors, false, 6), measure_words(ranking->basis)};
}

// Dots of one name are spread out by the golden ratio, so that they do not hide each other.
static void add_rated(Chart *chart, const Ranking *ranking, int position, Key key) {
    const RatedSetting *rated = &ranking->rated_list[position];
    double offset = is_named(key) ? (fmod(0.5 + position * 0.618034, 1) - 0.5) / 2 : 0;
    DotKind kind = rated->completeness == SETTING_COMPLETE ? DOTS_PLAIN : DOTS_FAINT;
    chart_add_dot(chart, rated == ranking->winner ? DOTS_MARKED : kind, value_of(rated, key) + offset,
                  rated->errors[ranking->basis].mean);
}

void scatter_put_settings(const Study *study, const Answer *answer, int sharers, Buffer *page) {
    const Ranking *ranking = &answer->ranking;
    KeySet keys = ranking_keys(ranking);
    int stride = stride_for(ranking->count, DOTS_OF_A_SECTION / sharers / MAX(__builtin_popcountll(keys), 1));
    Axis errors = axis_of_errors(answer);
    buffer_print(page, "<div class=\"charts\">\n");
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (!(keys & KEY_BIT(key)))
            continue;
        Chart chart = chart_start(axis_of_key(study, ranking, key), errors);
        for (int i = 0; i < ranking->count; i += stride)
            add_rated(&chart, ranking, i, key);
        chart_put(&chart, "", page);
    }
    buffer_print(page, "</div>\n");
    if (stride > 1)
        buffer_print(page, "<p class=\"aside\">One setting in %d is drawn, by rank.</p>\n", stride);
}
