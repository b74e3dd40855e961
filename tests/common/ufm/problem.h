// Small seeded regression problems, and the assertions that the tests of the theory share.
#ifndef UFM_TESTS_COMMON_UFM_PROBLEM_H
#define UFM_TESTS_COMMON_UFM_PROBLEM_H

#include "common/ufm/solution.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { ROWS = 12, MOST_TARGETS = 4, MOST_FEATURES = 5 };

typedef struct {
    uint64_t seed, draws;
    float targets[ROWS][MOST_TARGETS]; // correlated and off centre, with a mean variance on either side of 1
    Spectrum spectrum;
    Arena arena;
} Problem;

void problem_draw(uint64_t seed, int n, Problem *problem);

// Measures the spectrum again, after the targets were edited.
void problem_measure(Problem *problem, int n);

// The next number of the problem's own stream, with a uniform logarithm.
double draw_between(Problem *problem, double least, double most);

Spectrum spectrum_from(const double *covariance, int n, Arena *arena);

void check_close(double value, double expected, double tolerance, const char *what, const char *file,
                 int line);

// The tolerance is relative to the larger of the expected value and 1e-3.
#define ASSERT_CLOSE(value, expected, tolerance)                                                             \
    check_close(value, expected, tolerance, #value, __FILE__, __LINE__)
#define ASSERT_AT_MOST(value, limit) assert_true((value) <= (limit) * (1 + 1e-12))

#endif
