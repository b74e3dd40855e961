#include "report/page/board.h"

#include "common/base/macros.h"
#include "common/job/curve.h"
#include "report/best/sheets.h"
#include "report/page/assets.h"
#include "report/page/html.h"

#include <math.h>

// Rows beyond those shown wait for a sort or a filter, and share the points that are left for curves.
enum { SHOWN_ROWS = 200, MOST_CELLS = 160000, MOST_ROWS = 12000, POINTS_OF_HIDDEN_ROWS = 100000 };

// Summed over targets and averaged over repeats. A job that ended sooner than others keeps its last errors.
typedef struct {
    int points;
    const double *epochs;
    double errors[MAX_CURVE_POINTS][SPLIT_COUNT];
} MeanCurve;

static const StudyJob *job_with_curve(const Repeat *repeat, int target) {
    const StudyJob *job = repeat_job(repeat, target);
    return job && !repeat->is_copy && job->state <= STATE_PRUNED && job->curve_points > 0 ? job : NULL;
}

static void add_job(MeanCurve *curve, const StudyJob *job, double weight) {
    int points = MIN(job->curve_points, MAX_CURVE_POINTS);
    if (curve->points == 0 || job->curve_epoch[points - 1] > curve->epochs[curve->points - 1]) {
        curve->points = points;
        curve->epochs = job->curve_epoch;
    }
    for (Split split = 0; split < SPLIT_COUNT; split++)
        for (int i = 0; i < MAX_CURVE_POINTS; i++)
            curve->errors[i][split] +=
                job->curve_mse[split] ? weight * job->curve_mse[split][MIN(i, points - 1)] : NAN;
}

// False if no repeat has a curve for that target.
static bool add_part(MeanCurve *curve, const Setting *part, int target) {
    int count = 0;
    for (int i = 0; i < part->repeat_count; i++)
        count += job_with_curve(&part->repeats[i], target) != NULL;
    for (int i = 0; i < part->repeat_count; i++)
        if (job_with_curve(&part->repeats[i], target))
            add_job(curve, job_with_curve(&part->repeats[i], target),
                    settings_unscaling(&part->values) / count);
    return count > 0;
}

// As JSON: a list of [epoch, training, test, validation], with 0 for an error that there is not.
static void put_curve(const RatedSetting *rated, int most_points, Buffer *page) {
    MeanCurve curve = {0};
    bool is_whole = true;
    for (int target = 0; target < rated_networks(rated); target++)
        is_whole &= add_part(&curve, rated_part(rated, target), target);
    int count = is_whole ? MIN(curve.points, most_points) : 0;
    buffer_print(page, "[");
    for (int i = 0; i < count; i++) {
        int point = i * (curve.points - 1) / MAX(count - 1, 1);
        buffer_print(page, "%s[%.0f", i ? "," : "", curve.epochs[point]);
        for (Split split = 0; split < SPLIT_COUNT; split++)
            buffer_print(page, ",%.3g",
                         isfinite(curve.errors[point][split]) ? curve.errors[point][split] : 0);
        buffer_print(page, "]");
    }
    buffer_print(page, "]");
}

typedef struct {
    BoardColumns columns;
    int datasets, rows, rated_list;
    int rows_of_dataset, shown_of_dataset; // at most
} BoardPlan;

static int count_rows(const Answers *answers, int datasets, int most_of_each) {
    int rows = 0;
    for (int i = 0; i < datasets; i++)
        rows += MIN(answers->items[i].ranking.count, most_of_each);
    return rows;
}

static BoardPlan plan_board(const Answers *answers) {
    BoardPlan plan = {{.keys = answers->study.axes & SETTING_KEYS},
                      .rated_list = count_rows(answers, answers->count, MAX_JOBS)};
    for (int i = 0; i < answers->count; i++)
        board_widen(&plan.columns, &answers->items[i].ranking);
    int room = MIN(MOST_ROWS, MOST_CELLS / (__builtin_popcountll(plan.columns.keys) + 2 + ERROR_MEASURES));
    plan.datasets = MIN(answers->count, room);
    plan.rows_of_dataset = plan.rated_list <= room ? room : room / plan.datasets;
    plan.shown_of_dataset = plan.rated_list <= SHOWN_ROWS ? SHOWN_ROWS : MAX(1, SHOWN_ROWS / plan.datasets);
    plan.rows = count_rows(answers, plan.datasets, plan.rows_of_dataset);
    return plan;
}

static void put_curves(const Answers *answers, const BoardPlan *plan, Buffer *page) {
    for (int dataset = 0, row = 0; dataset < plan->datasets; dataset++) {
        const Ranking *ranking = &answers->items[dataset].ranking;
        for (int i = 0; i < MIN(ranking->count, plan->rows_of_dataset); i++, row++) {
            bool is_in_full = i < plan->shown_of_dataset && dataset < SHOWN_ROWS;
            buffer_print(page, "%s", row ? "," : "[");
            put_curve(&ranking->rated_list[i],
                      is_in_full ? MAX_CURVE_POINTS : POINTS_OF_HIDDEN_ROWS / plan->rows, page);
        }
    }
    buffer_print(page, "]");
}

static void put_table(const Answers *answers, const BoardPlan *plan, Buffer *page) {
    Sheet sheet = board_start(&plan->columns);
    for (int i = 0; i < plan->datasets; i++) {
        int first = sheet.rows;
        board_add(&sheet, &plan->columns, &answers->study, &answers->items[i].ranking, plan->rows_of_dataset);
        sheet_hide_rows_from(&sheet, first + plan->shown_of_dataset);
    }
    sheet_to_html(&sheet, plan->rows, page);
}

static bool keeps_earlier_epochs(const Study *study) {
    for (const StudyJob *job = study->jobs; job < study->jobs + study->job_count; job++)
        if (state_is_done(job->state) && job->kept_epoch < job->epochs_run)
            return true;
    return false;
}

void board_put(const Answers *answers, Buffer *page) {
    const int *counts = answers->study.state_counts;
    if (counts[STATE_MISSING] == answers->study.job_count)
        return;
    BoardPlan plan = plan_board(answers);
    html_element(
        page, "p",
        "Errors are in the data's units and summed over targets: means ± deviations over seeds and folds. "
        "Choose a heading to sort, and a row to see its learning curves.");
    buffer_print(page, "<div id=\"board\" data-shown=\"%d\" data-curves=\"", SHOWN_ROWS);
    put_curves(answers, &plan, page);
    buffer_print(page, "\">\n");
    put_table(answers, &plan, page);
    buffer_print(page,
                 "</div>\n<noscript><p class=\"note\">Without scripts, this lists the best %d settings, and "
                 "neither sorts nor draws curves.</p></noscript>\n",
                 count_rows(answers, plan.datasets, plan.shown_of_dataset));
    if (keeps_earlier_epochs(&answers->study))
        html_sentence(
            page, "aside",
            "The curves go on to the last epoch. With `stop: validation`, the table has the errors of "
            "the best epoch, whose weights were kept.");
    if (plan.rows < plan.rated_list)
        buffer_print(page,
                     "<p class=\"note\">Left out: the worst %s. <code>ufmsweep export --table "
                     "settings</code> has them all.</p>\n",
                     format_count(plan.rated_list - plan.rows, "setting").text);
    buffer_print(page, "<script>\n%s</script>\n", BOARD_JS);
}
