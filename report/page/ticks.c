#include "report/page/ticks.h"

#include "common/base/macros.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double MARGIN = 0.07; // of the span, at each end
static const double LEAST_DECADES = 0.04, WIDEST_EXPONENT = 250;
static const double LEAST_SPAN = 1e-8; // of a linear axis over its values, so that its ends differ in print

// With enough digits to tell it from a tick that is `step` away.
static ShortText label_of(double value, double step, bool as_power) {
    ShortText label = {"0"};
    if (value == 0)
        return label;
    double exponent = floor(log10(fabs(value)) + 1e-9), mantissa = value / pow(10, exponent);
    int digits = (int)fmax(3, exponent - floor(log10(step) + 1e-9) + 1);
    if (!as_power && exponent >= -3 && exponent <= fmax(4, digits - 1))
        snprintf(label.text, sizeof label.text, "%.*g", (int)fmax(digits, 5), value);
    else if (mantissa > 0 && fabs(mantissa - 1) < pow(10, -digits))
        snprintf(label.text, sizeof label.text, "10^{%.0f}", exponent);
    else
        snprintf(label.text, sizeof label.text, "%.*g×10^{%.0f}", digits, mantissa, exponent);
    return label;
}

static void add_tick(Ticks *ticks, double place, ShortText label) {
    if (place >= ticks->least && place <= ticks->most && ticks->count < MAX_TICKS) {
        ticks->places[ticks->count] = place;
        ticks->labels[ticks->count++] = label;
    }
}

static void add_even_ticks(Ticks *ticks, int wanted) {
    double rough = (ticks->most - ticks->least) / wanted, step = pow(10, floor(log10(rough)));
    static const double multiples[] = {1, 2, 5, 10};
    int chosen = 0;
    while (chosen < 3 && multiples[chosen] * step * 1.25 < rough)
        chosen++;
    step *= multiples[chosen];
    for (int i = 0; i < MAX_TICKS; i++) {
        double place = (ceil(ticks->least / step) + i) * step + 0.0; // no minus zero
        add_tick(ticks, place, label_of(place, step, false));
    }
}

static void add_decade_ticks(Ticks *ticks, int wanted) {
    double decades = log10(ticks->most) - log10(ticks->least);
    int stride = (int)ceil(decades / wanted);
    for (int exponent = (int)floor(log10(ticks->least)); exponent <= log10(ticks->most); exponent++) {
        double power = pow(10, exponent);
        bool powers_only = 2 * decades > wanted - 0.5;
        if (exponent % stride == 0)
            add_tick(ticks, power, label_of(power, power, powers_only));
        if (powers_only)
            continue;
        bool in_thirds = 3 * decades <= wanted;
        add_tick(ticks, (in_thirds ? 2 : 3) * power, label_of((in_thirds ? 2 : 3) * power, power, false));
        if (in_thirds)
            add_tick(ticks, 5 * power, label_of(5 * power, power, false));
    }
}

static double bounded_exponent(double value) {
    return fmax(-WIDEST_EXPONENT, fmin(log10(value), WIDEST_EXPONENT));
}

Ticks ticks_logarithmic(Spread values, bool with_zero, int wanted) {
    double low = values.count ? bounded_exponent(values.least) : 0;
    double high = values.count ? bounded_exponent(values.most) : 0;
    double margin = fmax(MARGIN * (high - low), (LEAST_DECADES - (high - low)) / 2);
    Ticks ticks = {.least = pow(10, low - margin), .most = pow(10, high + margin)};
    if (with_zero) {
        double gap = values.count ? 0.25 * (high - low) + margin : 0;
        ticks.zero_at = ticks.places[0] = pow(10, fmax(low - gap, -WIDEST_EXPONENT));
        ticks.labels[ticks.count++] = (ShortText){"0"};
    }
    if (values.count && high == low)
        add_tick(&ticks, values.least, label_of(values.least, values.least, false));
    else if (values.count && high - low < 0.75)
        add_even_ticks(&ticks, wanted - 1);
    else if (values.count)
        add_decade_ticks(&ticks, wanted);
    if (with_zero)
        ticks.least = ticks.zero_at / pow(10, margin);
    return ticks;
}

Ticks ticks_linear(Spread values, int wanted) {
    double span = values.most - values.least, size = fmax(fabs(values.least), fabs(values.most));
    double margin = span > LEAST_SPAN * size ? MARGIN * span : size > 0 ? size / 2 : 0.5;
    Ticks ticks = {.least = values.least - margin, .most = values.most + margin};
    add_even_ticks(&ticks, wanted);
    return ticks;
}

int ticks_longest_label(const Ticks *ticks) {
    int longest = 0;
    for (int i = 0; i < ticks->count; i++) {
        int letters = 0;
        for (const char *at = ticks->labels[i].text; *at; at++)
            letters += !strchr("^{}", *at) && (*at & 0xc0) != 0x80; // no markup, and no later byte of UTF-8
        longest = MAX(longest, letters);
    }
    return longest;
}
