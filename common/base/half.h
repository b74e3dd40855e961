// IEEE 754's binary16, which C11 has no type for.
#ifndef UFM_BASE_HALF_H
#define UFM_BASE_HALF_H

#include <math.h>
#include <stdint.h>

static inline float half_to_float(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude =
        exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

#endif
