#include "report/page/scatter.h"

#include "common/base/macros.h"
#include "report/best/wording.h"
#include "report/page/chart.h"
#include "report/page/html.h"

#include <math.h>

enum { LETTERS_ON_AXIS = 36, MOST_NAMES = 6 };

static const double LEAST_RATIO_FOR_LOG = 8;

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
Axis scatter_axis_of_errors(const Answer *answer, double also) {
    const Ranking *ranking = &answer->ranking;
    bool is_relative = ranking_is_relative(ranking);
    Spread errors = {0};
    for (int i = 0; i < ranking->count; i++) {
        double error = ranked_figure(ranking, &ranking->rated_list[i]).mean;
        spread_add(&errors, error > 0 ? error : NAN);
    }
    spread_add(&errors, also > 0 ? also : NAN);
    errors.most = fmin(errors.most, 10 * fmax(errors.least, is_relative ? 1 : answer->total.variance));
    static const char *const relative_words[] = {"relative training error", "relative test error",
                                                 "relative validation error"};
    return (Axis){SCALE_LOG, ticks_logarithmic(errors, false, 6),
                  is_relative ? relative_words[ranking->basis] : measure_words(ranking->basis)};
}

// Dots of one name are spread out by the golden ratio, so that they do not hide each other.
static void add_rated(Chart *chart, const Ranking *ranking, int position, Key key) {
    const RatedSetting *rated = &ranking->rated_list[position];
    double offset = is_named(key) ? (fmod(0.5 + position * 0.618034, 1) - 0.5) / 2 : 0;
    DotKind kind = rated->completeness == SETTING_COMPLETE ? DOTS_PLAIN : DOTS_FAINT;
    chart_add_dot(chart, rated == ranking->winner ? DOTS_MARKED : kind, value_of(rated, key) + offset,
                  ranked_figure(ranking, rated).mean);
}

void scatter_put_settings(const Study *study, const Answer *answer, int sharers, Buffer *page) {
    const Ranking *ranking = &answer->ranking;
    KeySet keys = ranking_keys(ranking);
    int stride = stride_for(ranking->count, DOTS_OF_A_SECTION / sharers / MAX(__builtin_popcountll(keys), 1));
    Axis errors = scatter_axis_of_errors(answer, NAN);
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
