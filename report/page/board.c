#include "report/page/board.h"

#include "common/base/macros.h"
#include "common/job/curve.h"
#include "report/best/sheets.h"
#include "report/page/assets.h"
#include "report/page/curves.h"
#include "report/page/html.h"

// Rows beyond those shown wait for a sort or a filter, and share the points that are left for curves.
enum { SHOWN_ROWS = 200, MOST_CELLS = 160000, MOST_ROWS = 12000, POINTS_OF_HIDDEN_ROWS = 100000 };

enum { OTHER_COLUMNS = 6 }; // about as many, beside the keys

// So many datasets have axes of their own. The last axes serve all the others.
enum { MOST_AXES = 200 };

typedef struct {
    BoardColumns columns;
    int datasets, rows, settings;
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
                      .settings = count_rows(answers, answers->count, MAX_JOBS)};
    for (int i = 0; i < answers->count; i++)
        board_widen(&plan.columns, &answers->items[i].ranking);
    int room = MIN(MOST_ROWS, MOST_CELLS / (__builtin_popcountll(plan.columns.keys) + OTHER_COLUMNS));
    plan.datasets = MIN(answers->count, room);
    plan.rows_of_dataset = plan.settings <= room ? room : room / plan.datasets;
    plan.shown_of_dataset = plan.settings <= SHOWN_ROWS ? SHOWN_ROWS : MAX(1, SHOWN_ROWS / plan.datasets);
    plan.rows = count_rows(answers, plan.datasets, plan.rows_of_dataset);
    return plan;
}

// One template for the datasets from `first` to before `end`: their axes, and the curves of their rows.
static void put_curves(const Answers *answers, const BoardPlan *plan, int first, int end, Buffer *page) {
    CurveExtent extent = {.epochs = {0}};
    for (const Answer *answer = answers->items + first; answer < answers->items + end; answer++)
        for (int i = 0; i < MIN(answer->ranking.count, plan->rows_of_dataset); i++)
            curve_extent_add(&extent, &answer->ranking.rated_list[i]);
    Axes axes = curve_axes(extent);
    buffer_print(page, "<template data-curves='[");
    for (int dataset = first, row = 0; dataset < end; dataset++) {
        const Ranking *ranking = &answers->items[dataset].ranking;
        for (int i = 0; i < MIN(ranking->count, plan->rows_of_dataset); i++, row++) {
            bool is_in_full = i < plan->shown_of_dataset && dataset < SHOWN_ROWS;
            buffer_print(page, "%s", row ? "," : "");
            curve_put(&ranking->rated_list[i], &axes,
                      is_in_full ? MAX_CURVE_POINTS : POINTS_OF_HIDDEN_ROWS / plan->rows, page);
        }
    }
    buffer_print(page, "]'>");
    axes_open(&axes, page);
    buffer_print(page, "</svg></template>\n");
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
    if (plan.columns.has_relative)
        html_sentence(page, "aside",
                      "The ranking is by `relative`: each target's MSE over its variance, averaged.");
    buffer_print(page, "<div id=\"board\" data-shown=\"%d\">\n", SHOWN_ROWS);
    for (int i = 0; i < MIN(plan.datasets, MOST_AXES); i++)
        put_curves(answers, &plan, i, i == MOST_AXES - 1 ? plan.datasets : i + 1, page);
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
    if (plan.rows < plan.settings)
        buffer_print(page,
                     "<p class=\"note\">Left out: the worst %s. <code>ufmsweep export --table "
                     "settings</code> has them all.</p>\n",
                     format_count(plan.settings - plan.rows, "setting").text);
    buffer_print(page, "<script>\n%s</script>\n", BOARD_JS);
}
