#include "tests/common/ufm/problem.h"

#include "common/network/random.h"

#include <math.h>

static double draw_signed(Problem *problem) {
    return random_signed_unit(random_key(problem->seed, RANDOM_SELF_TEST, 0), problem->draws++);
}

double draw_between(Problem *problem, double least, double most) {
    return least * pow(most / least, (draw_signed(problem) + 1) / 2);
}

void problem_draw(uint64_t seed, int n, Problem *problem) {
    *problem = (Problem){.seed = seed};
    double shared[ROWS], scale = draw_between(problem, 0.4, 3);
    for (int row = 0; row < ROWS; row++)
        shared[row] = draw_signed(problem);
    for (int i = 0; i < n; i++) {
        double mean = draw_signed(problem), share = draw_signed(problem);
        double size = scale * draw_between(problem, 0.6, 2);
        for (int row = 0; row < ROWS; row++)
            problem->targets[row][i] = (float)(mean + size * (share * shared[row] + draw_signed(problem)));
    }
    problem_measure(problem, n);
}

void problem_measure(Problem *problem, int n) {
    Error error;
    Columns columns = {(const float *)problem->targets, ROWS, n, MOST_TARGETS};
    assert_int_equal(spectrum_of_columns(columns, 1, &problem->arena, &problem->spectrum, &error), STATUS_OK);
}

Spectrum spectrum_from(const double *covariance, int n, Arena *arena) {
    Spectrum spectrum;
    Error error;
    assert_int_equal(spectrum_of_covariance(covariance, n, arena, &spectrum, &error), STATUS_OK);
    return spectrum;
}

void check_close(double value, double expected, double tolerance, const char *what, const char *file,
                 int line) {
    if (!(fabs(value - expected) <= tolerance * fmax(fabs(expected), 1e-3)))
        fail_msg("%s:%d: %s is %.15g, not %.15g", file, line, what, value, expected);
}
