#include "coordinator/plan/draws.h"

#include "common/base/macros.h"
#include "common/job/hash.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIGNIFICANT_DIGITS = 6 };

static const double FINEST_DIGIT = 1e-12;

// The 0th is 2.
static int nth_prime(int n) {
    int prime = 2;
    for (int candidate = 3; n > 0; candidate++) {
        int divisor = 2;
        while (candidate % divisor != 0)
            divisor++;
        prime = candidate;
        n -= divisor == candidate;
    }
    return prime;
}

// Each digit is mapped to a × digit + b, with a and b drawn anew for each run of digits before it. That keeps
// the sequence's strata, and breaks up the lines on which the plain one lies in high dimensions.
static double scrambled_radical_inverse(uint64_t key, int base, int index) {
    double value = 0, weight = 1;
    for (; weight > FINEST_DIGIT; index /= base) {
        uint64_t digit = (uint64_t)(index % base), a = 1 + (key >> 32) % (base - 1), b = (uint32_t)key % base;
        weight /= base;
        value += weight * (double)((a * digit + b) % base);
        key = hash_bytes(key, &digit, sizeof digit);
    }
    return value;
}

// Few enough digits to read and to retype, and too few for two maths libraries to differ in.
static double round_within(double value, double lowest, double highest) {
    int shared = (int)fmin(fmax(log10(value / (highest - lowest)), 0), 12 - SIGNIFICANT_DIGITS);
    char text[32];
    snprintf(text, sizeof text, "%.*e", SIGNIFICANT_DIGITS - 1 + shared, value);
    return fmin(fmax(strtod(text, NULL), lowest), highest);
}

double draw_value(const Search *search, const Axis *axis, int sample) {
    int dimension = __builtin_popcountll(search->drawn & (KEY_BIT(axis->key) - 1));
    uint64_t key = hash_bytes(search->seed, &(uint64_t){axis->key}, sizeof key);
    double share = scrambled_radical_inverse(key, nth_prime(dimension), sample);
    if (axis->draw == DRAW_CHOICE)
        return axis->values[MIN((int)(share * axis->count), axis->count - 1)];
    bool whole = key_info(axis->key)->kind == VALUE_INTEGER;
    double lowest = axis->values[0], highest = axis->values[1], end = highest + whole;
    double value =
        axis->draw == DRAW_UNIFORM ? lowest + share * (end - lowest) : lowest * pow(end / lowest, share);
    return whole ? fmin(floor(value), highest) : round_within(value, lowest, highest);
}
