#include "report/page/curves.h"

#include "common/base/macros.h"
#include "common/job/curve.h"

#include <math.h>

enum { WIDTH = 650, HEIGHT = 280 }; // in pixels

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

// It has no points unless every network of the setting has a curve.
static MeanCurve mean_curve(const RatedSetting *rated) {
    MeanCurve curve = {0};
    bool is_whole = true;
    for (int target = 0; target < rated_networks(rated); target++)
        is_whole &= add_part(&curve, rated_part(rated, target), target);
    if (!is_whole)
        curve.points = 0;
    return curve;
}

static bool can_be_drawn(double error) {
    return error > 0 && isfinite(error);
}

void curve_extent_add(CurveExtent *extent, const RatedSetting *rated) {
    MeanCurve curve = mean_curve(rated);
    for (int point = 0; point < curve.points; point++) {
        spread_add(&extent->epochs, fmax(curve.epochs[point], 1));
        for (Split split = 0; split < SPLIT_COUNT; split++) {
            if (!can_be_drawn(curve.errors[point][split]))
                continue;
            spread_add(&extent->errors, curve.errors[point][split]);
            if (point == 0)
                spread_add(&extent->first_errors, curve.errors[point][split]);
        }
    }
}

Axes curve_axes(CurveExtent extent) {
    extent.epochs.most = fmax(extent.epochs.most, 10); // so that no tick falls between two epochs
    if (extent.first_errors.count > 0)
        extent.errors.most = extent.first_errors.most;
    return axes_make((Axis){SCALE_LOG, ticks_logarithmic(extent.epochs, true, 6), "epoch"},
                     (Axis){SCALE_LOG, ticks_logarithmic(extent.errors, false, 6), "MSE"}, WIDTH, HEIGHT);
}

static void put_path(const MeanCurve *curve, Split split, const Axes *axes, int count, Buffer *page) {
    for (int i = 0, drawn = 0; i < count; i++) {
        int point = i * (curve->points - 1) / MAX(count - 1, 1);
        if (can_be_drawn(curve->errors[point][split]))
            buffer_print(page, "%c%d %d", drawn++ ? 'L' : 'M', axes_x(axes, curve->epochs[point]),
                         axes_y(axes, curve->errors[point][split]));
    }
}

void curve_put(const RatedSetting *rated, const Axes *axes, int most_points, Buffer *page) {
    static const char *const names[SPLIT_COUNT] = {"training", "test", "validation"};
    MeanCurve curve = mean_curve(rated);
    int written = 0;
    buffer_print(page, "[");
    for (Split split = 0; split < SPLIT_COUNT && curve.points > 0; split++) {
        double last = curve.errors[curve.points - 1][split];
        if (isnan(last))
            continue;
        buffer_print(page, "%s[\"%s\",\"", written++ ? "," : "", names[split]);
        put_path(&curve, split, axes, MIN(curve.points, most_points), page);
        buffer_print(page, "\",\"%.3g\"]", last);
    }
    buffer_print(page, "]");
}
