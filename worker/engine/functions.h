// The special functions of training, from arithmetic that IEEE 754 fixes, so that no result depends on a
// libm. The float32 ones have no branches, and a loop over them vectorises.
#ifndef UFM_ENGINE_FUNCTIONS_H
#define UFM_ENGINE_FUNCTIONS_H

#include "common/network/random.h"

#include <math.h>
#include <string.h>

// a × b + c. The fused CPU kernels round it once, the plain CPU path twice, and nvcc as it likes.
HOST_AND_DEVICE static inline float multiply_add(float a, float b, float c) {
#ifdef UFM_FUSES_MULTIPLY_ADD
    return __builtin_fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

// eˣ − 1, with an error like that of rounding x or the result. Beyond ±88 it is constant. NaN passes through.
// With x = n ln 2 + r, it is 2ⁿ (eʳ − 1) + (2ⁿ − 1), and a fitted polynomial gives eʳ − 1.
HOST_AND_DEVICE static inline float exp_minus_one(float x) {
    const float rounder = 0x1.8p23f + 127; // leaves n, with a float's exponent bias, in the lowest bits
    x = fabsf(x) > 88 ? copysignf(88, x) : x;
    float shifted = multiply_add(x, 1.44269504f, rounder), n = shifted - rounder, power;
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits <<= 23;
    memcpy(&power, &bits, sizeof power);
    float r = multiply_add(n, -0.693147181f, x), square = r * r;
    float low = multiply_add(r, 0.16666543f, 0.49999997f), high = multiply_add(r, 0.008366524f, 0.0416672f);
    float sum = multiply_add(square, multiply_add(square, 0.0013882533f, high), low);
    return multiply_add(power, multiply_add(square, sum, r), power - 1);
}

// The standard normal distribution's Φ(x), which is (1 + erf(x/√2))/2, given bell = exp(−x²/2). Its tail is
// the bell times a fitted polynomial in 1/(1 + 0.275|x|), to within 5e-9.
HOST_AND_DEVICE static inline float normal_distribution(float x, float bell) {
    float t = 1 / multiply_add(fabsf(x), 0.275f, 1);
    float sum = multiply_add(t, -0.11485832f, 0.45199868f);
    sum = multiply_add(t, sum, -0.33099332f);
    sum = multiply_add(t, sum, 0.33393222f);
    sum = multiply_add(t, sum, 0.042111505f);
    sum = multiply_add(t, sum, 0.11780925f);
    float tail = bell * t * sum;
    return x < 0 ? tail : 1 - tail;
}

// Fitted polynomials in t², from the highest power, for cos 2πt and (sin 2πt)/t with |t| up to 1/2.
#define COSINE_TERMS 6.5427337f, -25.979042f, 60.171207f, -85.450676f, 64.939156f, -19.739206f, 1
#define SINE_TERMS -12.268762f, 41.203682f, -76.57967f, 81.59614f, -41.34142f, 6.2831826f

HOST_AND_DEVICE static inline float polynomial(const float *terms, int count, float x) {
    float sum = terms[0];
    for (int i = 1; i < count; i++)
        sum = multiply_add(sum, x, terms[i]);
    return sum;
}

HOST_AND_DEVICE static inline float cosine_of_turns(float turns) {
    const float terms[] = {COSINE_TERMS};
    return polynomial(terms, COUNT_OF(terms), turns * turns);
}

HOST_AND_DEVICE static inline float sine_of_turns(float turns) {
    const float terms[] = {SINE_TERMS};
    return turns * polynomial(terms, COUNT_OF(terms), turns * turns);
}

// sin x for |x| up to π/2, by its Taylor series.
HOST_AND_DEVICE static inline double sine(double x) {
    double sum = 1;
    for (int k = 20; k > 0; k -= 2)
        sum = 1 - x * x * (1.0 / (k * (k + 1))) * sum;
    return x * sum;
}

HOST_AND_DEVICE static inline double whole_power(double base, int64_t exponent) {
    double result = 1;
    for (; exponent > 0; exponent /= 2) {
        result *= exponent % 2 ? base : 1;
        base *= base;
    }
    return result;
}

#endif
