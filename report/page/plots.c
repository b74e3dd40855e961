#include "report/page/plots.h"

#include "common/base/macros.h"

#include <math.h>

enum { MAX_CURVES = 20, MAX_COUNTED_VALUES = 64 };

#define MARKER_GUIDE                                                                                         \
    "Markers are means over seeds and bars their range; a hollow marker has a seed that is missing, "        \
    "diverged or not converged. "
#define UFM_GUIDE                                                                                            \
    "Errors are in the data's units. A pale band is the training error of a linear network of the same "     \
    "depth. The UFM's training error is often orders of magnitude lower, so it "                             \
    "has a strip with a scale of its own. A setting of 0 stands apart at the left; an error of 0 has no "    \
    "place on these axes."

static bool is_compared(const Subject *subject, const Setting *setting, Hypothesis hypothesis) {
    Comparison cell;
    Key key = hypothesis_key(hypothesis);
    for (int value = 0; value < key_info(key)->choices.count; value++) {
        const Setting *other = setting_list_find_with(subject->setting_list, setting, key, value);
        if (other && cell_judge(subject->study, subject->setting_list, hypothesis, other, &cell))
            return true;
    }
    return cell_judge(subject->study, subject->setting_list, hypothesis, setting, &cell);
}

static bool shows_tasks(const Subject *subject, const Setting *setting) {
    return is_compared(subject, setting, HYPOTHESIS_MULTI_TASK);
}

static bool shows_preprocessing(const Subject *subject, const Setting *setting) {
    return is_compared(subject, setting, HYPOTHESIS_PREPROCESSING);
}

static bool shows_crossover(const Subject *subject, const Setting *setting) {
    return subject->study->axes & KEY_BIT(KEY_TARGET_SCALE) && shows_preprocessing(subject, setting);
}

static bool shows_uncompared(const Subject *subject, const Setting *setting) {
    bool has_theory = seeks_a_minimum(&setting->values) || setting_spread(setting, MEASURE_UFM).count > 0;
    return has_theory && !shows_tasks(subject, setting) && !shows_preprocessing(subject, setting);
}

static bool shows_curves(const Subject *subject, const Setting *setting) {
    (void)subject;
    for (int i = 0; i < setting->job_count && seeks_a_minimum(&setting->values); i++)
        if (setting->jobs[i]->curve_points > 0)
            return true;
    return false;
}

static bool shows_collapse(const Subject *subject, const Setting *setting) {
    (void)subject;
    return seeks_a_minimum(&setting->values) && setting_spread(setting, MEASURE_NRC1).count > 0;
}

static Point point_of(double x, Spread spread, double unit, bool doubtful) {
    return (Point){x, spread_mean(spread) * unit, spread.count ? spread.least * unit : NAN,
                   spread.count ? spread.most * unit : NAN, .doubtful = doubtful};
}

static bool is_doubtful(const Setting *setting) {
    int sound = setting->state_counts[STATE_CONVERGED];
    if (!seeks_a_minimum(&setting->values))
        sound += setting->state_counts[STATE_UNCONVERGED];
    return sound < setting->repeat_count;
}

static void fill_measure(const Subject *subject, Facet facet, Measure measure, Panel *panel) {
    static const char *const names[MEASURE_COUNT] = {
        [MEASURE_TRAIN] = "training MSE", [MEASURE_TEST] = "test MSE", [MEASURE_UFM] = "UFM",
        [MEASURE_NRC1] = "NRC1",          [MEASURE_NRC2] = "NRC2",     [MEASURE_NRC3] = "NRC3"};
    Key series_key = subject->plot->inner_keys == KEY_BIT(KEY_TASK) ? KEY_TASK : KEY_PREPROCESSING;
    panel->y_label = phrase_format("%s", names[measure]);
    panel->is_strip = measure == MEASURE_UFM;
    bool is_error = measure < MEASURE_NRC1;
    panel->dataset = is_error ? setting_int(&facet.members[0]->values, KEY_DATASET) : 0;
    Buffer *series = panel->series[panel->is_strip ? SOURCE_UFM : SOURCE_MEASURED];
    for (int i = 0; i < facet.count; i++) {
        const Setting *setting = facet.members[i];
        double unit = is_error ? settings_unscaling(&setting->values) : 1;
        double x = setting->values.of[subject->x];
        int position = setting_int(&setting->values, series_key);
        series_add(&series[position],
                   point_of(x, setting_spread(setting, measure), unit, is_doubtful(setting)));
        Spread linear = setting_spread(setting, MEASURE_LINEAR);
        if (measure == MEASURE_TRAIN && linear.count > 0)
            series_add(&panel->series[SOURCE_LINEAR][position], point_of(x, linear, unit, false));
    }
}

static void add_ratio(Buffer *series, double x, double ratio) {
    if (isfinite(ratio))
        series_add(series, (Point){x, ratio, .least = ratio, .most = ratio});
}

static void fill_crossover(const Subject *subject, Facet facet, Measure measure, Panel *panel) {
    panel->y_label = phrase_format("%s MSE / raw", measure == MEASURE_TRAIN ? "training" : "test");
    for (int i = 0; i < facet.count; i++) {
        Comparison cell;
        if (!cell_judge(subject->study, subject->setting_list, HYPOTHESIS_PREPROCESSING, facet.members[i],
                        &cell))
            continue;
        int series = setting_int(&cell.setting->values, KEY_PREPROCESSING);
        bool doubtful = false;
        for (State state = STATE_UNCONVERGED; state < STATE_COUNT; state++)
            doubtful |= cell.seed_counts[state] > 0;
        series_add(&panel->series[SOURCE_MEASURED][series],
                   point_of(cell.mean_variance, cell.measured[measure].ratio, 1, doubtful));
        if (measure == MEASURE_TRAIN) {
            add_ratio(&panel->series[SOURCE_UFM][series], cell.mean_variance, cell.ufm.ratio);
            add_ratio(&panel->series[SOURCE_LINEAR][series], cell.mean_variance, cell.linear.ratio);
        }
    }
}

static void add_curve(const Study *study, const StudyJob *job, Buffer *series) {
    double variance = study_variance(study, &job->settings, job->target);
    for (int i = 0; i < job->curve_points; i++) {
        double y = job->curve_mse[SPLIT_TRAIN][i] / variance;
        series_add(series, (Point){job->curve_epoch[i], y, y, y, .starts_line = i == 0});
    }
}

static void fill_curves(const Subject *subject, Facet facet, Measure measure, Panel *panel) {
    (void)measure;
    panel->y_label = phrase_format("training MSE / variance");
    int counts[STATE_COUNT] = {0}, seen[STATE_COUNT] = {0};
    for (int i = 0; i < facet.count; i++)
        for (int j = 0; j < facet.members[i]->job_count; j++)
            counts[facet.members[i]->jobs[j]->state]++;
    for (int i = 0; i < facet.count; i++) {
        for (int j = 0; j < facet.members[i]->job_count; j++) {
            const StudyJob *job = facet.members[i]->jobs[j];
            int stride = (counts[job->state] + MAX_CURVES - 1) / MAX_CURVES;
            if (state_is_done(job->state) && seen[job->state]++ % stride == 0)
                add_curve(subject->study, job, &panel->series[SOURCE_MEASURED][job->state]);
        }
    }
}

#define PREPROCESSING_SERIES                                                                                 \
    .inner_keys = KEY_BIT(KEY_PREPROCESSING), .styles = {STYLE_RAW, STYLE_WHITENED, STYLE_NORMALIZED}
#define ERROR_ROWS .rows = {MEASURE_TRAIN, MEASURE_UFM, MEASURE_TEST}, .row_count = 3, .fill = fill_measure

static const Plot PLOTS[PLOT_COUNT] = {
    [PLOT_MULTI_TASK] = {"multi-task", "One multi-task network against the sum of single-task networks",
                         "As the paper's Figures 1, 3 to 5 and 9. " MARKER_GUIDE UFM_GUIDE, KEY_BIT(KEY_TASK),
                         ERROR_ROWS, .styles = {STYLE_MULTI_TASK, STYLE_SINGLE_TASK}, .shows = shows_tasks},
    [PLOT_PREPROCESSING] = {"preprocessing", "Raw, whitened and normalized targets",
                            "As the paper's Figures 2, 6 to 8 and 10; errors are measured after undoing the "
                            "preprocessing. " MARKER_GUIDE UFM_GUIDE,
                            PREPROCESSING_SERIES, ERROR_ROWS, .shows = shows_preprocessing},
    [PLOT_CROSSOVER] = {"crossover", "The error with preprocessing over that without, against mean variance",
                        "Hypothesis 2 puts every point in the lower left or the upper right quarter. Ratios "
                        "are taken seed by seed, the UFM's are dashed, and a linear network's are a pale "
                        "band. " MARKER_GUIDE,
                        PREPROCESSING_SERIES, .rows = {MEASURE_TRAIN, MEASURE_TEST}, .row_count = 2,
                        .shows = shows_crossover, .fill = fill_crossover},
    [PLOT_ERROR] = {"error", "The error of settings that are in no comparison", MARKER_GUIDE UFM_GUIDE,
                    PREPROCESSING_SERIES, ERROR_ROWS, .shows = shows_uncompared},
    [PLOT_CURVES] = {"curves", "Learning curves",
                     "A line is one finished job, and 1 is the error of predicting the mean. A panel shows "
                     "at most 20 jobs of each colour, evenly chosen.",
                     KEY_BIT(KEY_TASK) | KEY_BIT(KEY_PREPROCESSING), .rows = {MEASURE_TRAIN}, .row_count = 1,
                     .styles = {STYLE_CONVERGED, STYLE_UNCONVERGED}, .shows = shows_curves,
                     .fill = fill_curves},
    [PLOT_COLLAPSE] =
        {"collapse", "Collapse measures of the multi-task networks",
         "All three are 0 at the UFM's solution. NRC1 is the share of the last hidden layer's "
         "features outside their first n principal components, NRC2 the share outside the rows "
         "of the last weight matrix W, and NRC3 the distance of WWᵀ from the UFM's. " MARKER_GUIDE,
         PREPROCESSING_SERIES, .rows = {MEASURE_NRC1, MEASURE_NRC2, MEASURE_NRC3}, .row_count = 3,
         .shows = shows_collapse, .fill = fill_measure},
};

static int count_values(SettingList setting_list, Key key) {
    double values[MAX_COUNTED_VALUES];
    int count = 0;
    for (int i = 0; i < setting_list.count && count < MAX_COUNTED_VALUES; i++) {
        double value = setting_list.items[i].values.of[key];
        if (value == FOLLOWS_WEIGHT_DECAY) // feature_decay is a setting for some jobs only
            return 0;
        int at = 0;
        while (at < count && values[at] != value)
            at++;
        if (at == count)
            values[count++] = value;
    }
    return count;
}

// Weight decay, as in the paper, unless another number takes more than twice as many values.
static Key choose_x(const Study *study, SettingList setting_list) {
    static const Key numbers[] = {KEY_WEIGHT_DECAY, KEY_TARGET_SCALE, KEY_FEATURE_DECAY, KEY_LEARNING_RATE,
                                  KEY_BATCH_SIZE,   KEY_MOMENTUM,     KEY_EPOCHS};
    Key chosen = study->axes & KEY_BIT(KEY_ARCHITECTURE) ? KEY_ARCHITECTURE : KEY_WEIGHT_DECAY;
    int best = 0;
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        int score = study->axes & KEY_BIT(numbers[i]) ? count_values(setting_list, numbers[i]) : 0;
        score *= numbers[i] == KEY_WEIGHT_DECAY ? 2 : 1;
        if (score > best) {
            best = score;
            chosen = numbers[i];
        }
    }
    return chosen;
}

Subject plot_subject(const Study *study, SettingList setting_list, PlotKind kind) {
    Key x = kind == PLOT_CROSSOVER ? KEY_TARGET_SCALE : choose_x(study, setting_list);
    return (Subject){study, setting_list, &PLOTS[kind], x};
}

void plot_set_axes(const Subject *subject, Figure *figure) {
    for (int i = 0; i < MAX_SERIES; i++)
        figure->styles[i] = subject->plot->styles[i];
    figure->has_markers = subject->plot != &PLOTS[PLOT_CURVES];
    figure->crosses_at_one = subject->plot == &PLOTS[PLOT_CROSSOVER];
    if (!figure->has_markers || figure->crosses_at_one) {
        figure->x_label =
            phrase_format("%s", figure->crosses_at_one ? "mean variance of the targets" : "epoch");
        return;
    }
    figure->x_label = phrase_format("%s", key_info(subject->x)->name);
    for (char *letter = figure->x_label.text; *letter; letter++)
        if (*letter == '_')
            *letter = ' ';
    figure->x_names = subject->study->names[subject->x];
    if (subject->x == KEY_MOMENTUM)
        figure->x_scale = SCALE_LINEAR;
    if (subject->x == KEY_ARCHITECTURE)
        figure->x_scale = SCALE_NAMES;
}
