#include "report/page/model_charts.h"

#include "answer/importance.h"
#include "report/best/extras.h"
#include "report/best/wording.h"
#include "report/page/chart.h"
#include "report/page/html.h"
#include "report/page/scatter.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_INPUTS = 15 };

void model_put_importance(const Answer *answer, Buffer *page) {
    const double *importance = answer->predictor.extras.importance;
    TextList names = answer->predictor.schema.input_names;
    int order[MOST_INPUTS], count = list_important_inputs(&answer->predictor, MOST_INPUTS, order);
    if (count == 0)
        return;
    // So that mere noise gets no long bar.
    double longest = fmax(importance[order[0]], 0.1);
    buffer_print(page, "<table class=\"bars\">\n");
    for (const int *input = order; input < order + count; input++) {
        buffer_print(page, "<tr>");
        html_element(page, "td", names.items[*input]);
        buffer_print(page, "<td>%.3f</td><td><div style=\"width: %.1f%%\"></div></td></tr>\n",
                     round(1000 * importance[*input]) / 1000 + 0.0,
                     100 * fmax(importance[*input], 0) / longest);
    }
    buffer_print(page, "</table>\n");
    Phrase which =
        phrase_format(" These are the first %d of %s.", count, format_count(names.count, "input").text);
    html_paragraph(
        page, "aside",
        phrase_format("How much R² falls on held-out rows when one input is shuffled. It says what the model "
                      "leans on, and not what causes what.%s",
                      count < names.count ? which.text : "")
            .text);
}

void model_put_coverage(const Answer *answer, Buffer *page) {
    static const double LEVELS[] = {0.5, 0.6, 0.7, 0.8, USUAL_LEVEL, 0.95, 0.99};
    double coverages[COUNT_OF(LEVELS)];
    Spread percents = {.count = 2, .least = 50, .most = 100};
    for (int i = 0; i < COUNT_OF(LEVELS); i++) {
        coverages[i] = answer_coverage(answer, LEVELS[i]);
        spread_add(&percents, 100 * coverages[i]);
    }
    if (isnan(coverages[0]))
        return;
    Ticks ticks = ticks_linear(percents, 5);
    Chart chart =
        chart_start((Axis){SCALE_LINEAR, ticks, "asked for (%)"}, (Axis){SCALE_LINEAR, ticks, "held (%)"});
    chart.has_diagonal = true;
    for (int i = 0; i < COUNT_OF(LEVELS); i++)
        chart_add_dot(&chart, LEVELS[i] == USUAL_LEVEL ? DOTS_MARKED : DOTS_PLAIN, 100 * LEVELS[i],
                      100 * coverages[i]);
    html_sentence(page, "reason", phrase_coverage(answer).text);
    buffer_print(page, "<div class=\"charts\">\n");
    chart_put(&chart, "", page);
    buffer_print(page, "</div>\n");
    int rows = answer->dataset->rows[SPLIT_TEST];
    html_paragraph(
        page, "aside",
        phrase_format("The intervals were calibrated without these %s. Chance alone moves the figure at 90%% "
                      "by up to %.1f points either way, and by more if rows come in groups.",
                      format_count(rows, "test row").text, 200 * sqrt(USUAL_LEVEL * (1 - USUAL_LEVEL) / rows))
            .text);
}

// In the terms of the ranking.
static double ensemble_error(const Answer *answer) {
    if (!answer->predictor.validation_mse)
        return NAN;
    if (ranking_is_relative(&answer->ranking))
        return 1 - answer_validation_r2(answer, ALL_TARGETS);
    double sum = 0;
    for (int target = 0; target < answer->dataset->n; target++)
        sum += answer->predictor.validation_mse[target];
    return sum;
}

// ended [jobs]: the setting of which each job is the last, or NULL.
static void find_last_jobs(const Study *study, const Ranking *ranking, const RatedSetting **ended) {
    for (const RatedSetting *rated = ranking->rated_list; rated < ranking->rated_list + ranking->count;
         rated++) {
        ptrdiff_t last = 0;
        for (int i = 0; i < rated->setting->job_count; i++)
            last = MAX(last, rated->setting->jobs[i] - study->jobs);
        if (!rated->parts)
            ended[last] = rated;
    }
}

// The jobs are in the order in which they were tried.
static void draw_progress(const Study *study, const Ranking *ranking, const Array *seconds,
                          const RatedSetting **ended, Chart *chart) {
    double spent = 0, best = NAN;
    for (int job = 0; job < study->job_count; job++) {
        spent += fmax(array_number(seconds, (size_t)job), 0);
        if (!ended[job])
            continue;
        double error = ranked_figure(ranking, ended[job]).mean;
        bool is_complete = ended[job]->completeness == SETTING_COMPLETE;
        chart_add_dot(chart, is_complete ? DOTS_PLAIN : DOTS_FAINT, spent, error);
        chart_draw_to(chart, LINE_PLAIN, spent, best);
        best = is_complete ? fmin(best, error) : best;
        chart_draw_to(chart, LINE_PLAIN, spent, best);
    }
}

void model_put_progress(const Study *study, const Answer *answer, Buffer *page) {
    const Array *seconds = results_find(study->results, "/jobs", "seconds");
    if (study->job_count == 0 || !seconds || seconds->shape[0] != (size_t)study->job_count)
        return;
    Spread each = {0};
    for (size_t job = 0; job < seconds->shape[0]; job++)
        spread_add(&each, array_number(seconds, job));
    if (!answer->ranking.winner || each.sum <= 0)
        return;
    const RatedSetting **ended = calloc((size_t)study->job_count, sizeof(const RatedSetting *));
    page->failed |= !ended;
    if (!ended)
        return;
    double ensemble = ensemble_error(answer);
    Axis time = {SCALE_LINEAR, ticks_linear((Spread){2, .most = each.sum}, 5),
                 "seconds of training, over all trainers"};
    Chart chart = chart_start_wide(time, scatter_axis_of_errors(answer, ensemble));
    find_last_jobs(study, &answer->ranking, ended);
    draw_progress(study, &answer->ranking, seconds, ended, &chart);
    free(ended);
    chart_add_dot(&chart, DOTS_MARKED, each.sum, ensemble);
    buffer_print(page, "<div class=\"charts\">\n");
    chart_put(&chart, "", page);
    buffer_print(page, "</div>\n");
    html_paragraph(
        page, "aside",
        phrase_format(
            "A blue dot is a setting, and a grey one was not tried on all folds. The line is the best "
            "so far: while it still falls, a larger budget is likely to help.%s",
            isnan(ensemble) ? "" : " The orange dot is the ensemble.")
            .text);
}
