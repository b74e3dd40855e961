#include "answer/interval.h"

#include "common/base/macros.h"
#include "common/job/settings.h"
#include "common/network/limits.h"

#include <float.h>
#include <math.h>

enum { NONE_LEFT_OUT = -1, BISECTIONS = 48 };

// The logarithm of a mean of m squared normal errors has a variance of 2/m, and there are two of them.
static const double VARIANCE_OF_A_ROW = 4;

// P(|T| > t), by the finite series that whole degrees of freedom allow.
static double tail(int freedom, double t) {
    if (freedom == 0)
        return erfc(t / M_SQRT2);
    double angle = atan(t / sqrt(freedom)), cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (int power = freedom % 2; power <= freedom - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 1 - (freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum);
}

double two_sided_quantile(int freedom, double probability) {
    double low = 0, high = M_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (tail(freedom, tan(middle)) > probability)
            low = middle;
        else
            high = middle;
    }
    return tan(high);
}

static double score(const PairedSetting *paired, int left_out) {
    if (!paired)
        return INFINITY;
    return paired->sum - (left_out == NONE_LEFT_OUT ? 0 : paired->errors[left_out]);
}

// The error on a unit of what the side chooses by all units but `left_out`.
static double chosen_error(Side side, int left_out, int unit) {
    const PairedSetting *slots[1 + MAX_TARGETS], **best = slots - ALL_TARGETS;
    best[ALL_TARGETS] = NULL;
    for (int target = 0; target < side.targets; target++)
        best[target] = NULL;
    for (const PairedSetting *paired = side.paired_list; paired < side.paired_list + side.count; paired++)
        if (score(paired, left_out) < score(best[paired->target], left_out))
            best[paired->target] = paired;
    double joined_score = 0, joined_error = 0;
    for (int target = 0; target < side.targets; target++) {
        joined_score += score(best[target], left_out);
        joined_error += best[target] ? best[target]->errors[unit] : NAN;
    }
    bool is_joined = !best[ALL_TARGETS] || joined_score < score(best[ALL_TARGETS], left_out);
    return fmax(is_joined ? joined_error : best[ALL_TARGETS]->errors[unit], DBL_MIN);
}

// How far chance may have moved the ratio's logarithm in favour of one side. With three times the other's
// settings, it has had three tries.
static double margin(Side favoured, Side other, Pairing pairing, double variance) {
    double risk = pairing.risk / fmax(1, (double)favoured.count / other.count);
    double share = 1.0 / pairing.units + (pairing.shared_rows > 0 ? 0 : 1.0 / (pairing.units - 1));
    double of_units = two_sided_quantile(pairing.units - 1, risk) * sqrt(share * variance);
    if (pairing.shared_rows == 0)
        return of_units;
    return hypot(of_units, two_sided_quantile(0, risk) * sqrt(VARIANCE_OF_A_ROW / pairing.shared_rows));
}

typedef struct {
    double mean, variance; // of the logarithm of the ratio, over units
    double of_means;
} Ratios;

static Ratios paired_ratios(Side a, Side b, int units, bool leaves_out) {
    double sum = 0, squares = 0, sum_a = 0, sum_b = 0;
    for (int unit = 0; unit < units; unit++) {
        double of_a = chosen_error(a, leaves_out ? unit : NONE_LEFT_OUT, unit);
        double of_b = chosen_error(b, leaves_out ? unit : NONE_LEFT_OUT, unit);
        double difference = log(of_a) - log(of_b);
        sum += difference;
        squares += difference * difference;
        sum_a += of_a;
        sum_b += of_b;
    }
    return (Ratios){sum / units, fmax(squares - sum * sum / units, 0) / (units - 1), sum_a / sum_b};
}

Interval ratio_interval(Side a, Side b, Pairing pairing) {
    Ratios chosen = paired_ratios(a, b, pairing.units, false),
           fair = paired_ratios(a, b, pairing.units, true);
    double least = fmin(chosen.mean, fair.mean) - margin(b, a, pairing, chosen.variance);
    double most = fmax(chosen.mean, fair.mean) + margin(a, b, pairing, chosen.variance);
    return (Interval){fmin(exp(least), chosen.of_means), fmax(exp(most), chosen.of_means)};
}
