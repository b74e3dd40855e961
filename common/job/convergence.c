#include "common/job/convergence.h"

#include "common/job/curve.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { LEAST_EPOCHS = 16, LEAST_STEPS = 500 }; // from 16 on, the curve has four points in each window

static const double TOLERATED_FACTOR = 1.1;
static const double FACTOR_TO_STOP = 1.02, FACTOR_TO_STOP_LATE = 1.06, FACTOR_OF_A_SPIKE = 1.03;
static const double UNTRAINED_SHARE = 0.9; // of the variance, which is the error of predicting the mean
static const double LEAST_DECAY_TIME = 2, LATE_DECAY_TIME = 30; // in e-foldings of the initial weights

// Logarithms of errors, or differences of them.
typedef struct {
    double values[MAX_CURVE_POINTS];
    int count;
} Window;

// The points after the share `from` of the epochs, up to the share `to`.
static Window window_of(const TrainingCurve *curve, double from, double to) {
    Window window = {.count = 0};
    double epochs = curve->epochs;
    for (int i = 0; i < curve->points && window.count < MAX_CURVE_POINTS; i++)
        if (curve->epoch[i] > from * epochs && curve->epoch[i] <= to * epochs)
            window.values[window.count++] = log(fmax(curve->mse[i], DBL_MIN));
    return window;
}

static int compare_numbers(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(Window window, double share) {
    if (window.count == 0)
        return NAN;
    qsort(window.values, window.count, sizeof(double), compare_numbers);
    double at = share * (window.count - 1);
    return (window.values[(int)floor(at)] + window.values[(int)ceil(at)]) / 2;
}

// How far a typical point lies outside the range of its two neighbours: nothing on a smooth curve, however
// steep, and nothing for a lone spike.
static double jitter(Window window) {
    Window excess = {.count = 0};
    for (const double *at = window.values + 1; at + 1 < window.values + window.count; at++)
        excess.values[excess.count++] = fmax(0, fmax(*at - fmax(at[-1], at[1]), fmin(at[-1], at[1]) - *at));
    return quantile(excess, 0.5);
}

// The share of the epochs that ran at half of the learning rate or more.
static double full_rate_share(const TrainingCurve *curve) {
    return curve->settings->of[KEY_SCHEDULE] == SCHEDULE_CONSTANT ? 1 : 0.5;
}

static double decay_time(const TrainingCurve *curve) {
    const double *of = curve->settings->of;
    double steps = curve->steps * full_rate_share(curve);
    double momentum = of[KEY_OPTIMIZER] == OPTIMIZER_SGD ? of[KEY_MOMENTUM] : 0;
    return steps * of[KEY_LEARNING_RATE] * of[KEY_WEIGHT_DECAY] / (1 - momentum);
}

// A flat curve at the variance is the optimum under strong decay, and else only a slow start.
static bool is_on_first_plateau(const TrainingCurve *curve) {
    return curve->mse[curve->points - 1] > UNTRAINED_SHARE * curve->variance &&
           decay_time(curve) < LEAST_DECAY_TIME;
}

// A slow start is flat too, so near the variance a change must be small beside what has been learnt.
static double tolerated_change(const TrainingCurve *curve, double factor) {
    double learnt = log(curve->variance / curve->mse[curve->points - 1]);
    return log(factor) * fmax(0.1, fmin(learnt, 1));
}

// Compares the curve over (from, middle] with that over (middle, to], which are shares of the epochs.
static const char *trend(const TrainingCurve *curve, double from, double middle, double to) {
    Window earlier = window_of(curve, from, middle), later = window_of(curve, middle, to);
    double tolerance = tolerated_change(curve, TOLERATED_FACTOR) + 2 * jitter(window_of(curve, to / 4, to));
    double lowest = quantile(later, 0) - quantile(earlier, 0);
    double median = quantile(later, 0.5) - quantile(earlier, 0.5);
    if (fabs(lowest) <= tolerance && fabs(median) <= tolerance)
        return "";
    return lowest < -tolerance || median < -tolerance ? "still falling" : "still rising";
}

// Any curve is flat once the rate has been cut, so it must have settled before that. The cut then makes the
// error drop once by design, and it must settle again.
const char *convergence_doubt(const TrainingCurve *curve) {
    double share = full_rate_share(curve);
    if (!takes_diagnostics(curve->settings))
        return "has no training curve";
    if (share * curve->epochs < LEAST_EPOCHS || share * curve->steps < LEAST_STEPS ||
        share * curve->steps / 4 < curve->settings->of[KEY_WARMUP] ||
        window_of(curve, share / 4, share / 2).count < 2 || window_of(curve, share / 2, share).count < 2)
        return "too short";
    if (is_on_first_plateau(curve))
        return "has learnt nothing yet";
    const char *doubt = trend(curve, share / 4, share / 2, share);
    return *doubt || share == 1 ? doubt : trend(curve, share, (share + 1) / 2, 1);
}

// Once the decay has had long to act, what is left is mostly the noise of the batches.
bool convergence_allows_stop(const TrainingCurve *curve) {
    if (*convergence_doubt(curve))
        return false;
    Window latest = window_of(curve, 0.5, 1), earlier = window_of(curve, 0.25, 0.5);
    double level = quantile(latest, 0.5);
    double change =
        fmax(fabs(level - quantile(earlier, 0.5)), fabs(quantile(latest, 0) - quantile(earlier, 0)));
    double longer_change = fmax(change, fabs(level - quantile(window_of(curve, 0.125, 0.25), 0.5)));
    if (fabs(level - latest.values[latest.count - 1]) >= log(FACTOR_OF_A_SPIKE))
        return false;
    return longer_change < tolerated_change(curve, FACTOR_TO_STOP) ||
           (decay_time(curve) >= LATE_DECAY_TIME && change < tolerated_change(curve, FACTOR_TO_STOP_LATE));
}
