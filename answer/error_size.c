// With r = error / its fitted size, this minimises the sum of 2√r + ln(fitted size), one power at a time by
// Newton's method. That is the likelihood of errors with very long tails, so no single row can decide it.
#include "answer/error_size.h"

#include "answer/blend.h"

enum { SWEEPS = 4 };

// A clue that varies widely costs as much as so many rows that speak against it.
static const double DOUBT = 4;

// The tail of the errors follows the clues less than their bulk does, and it is the tail that sets a width.
static const double DAMPING = 0.8;

// Disagreement always widens an interval, since a row far from the data shows in nothing else.
static const double LEAST_POWER[CLUE_COUNT] = {[CLUE_NOISE] = 0, [CLUE_SPREAD] = 0.25, [CLUE_VALUE] = -1};
static const double MOST_POWER[CLUE_COUNT] = {[CLUE_NOISE] = 1.5, [CLUE_SPREAD] = 1, [CLUE_VALUE] = 1};

// roots [count] are the √r, but for the common factor that would make their mean 1.
static void improve_power(const SeenError *errors, int count, Clue clue, double *roots, double *power) {
    RunningMoments plain = {0}, weighted = {0};
    for (int i = 0; i < count; i++) {
        running_add(&plain, errors[i].clues[clue], 1);
        running_add(&weighted, errors[i].clues[clue], roots[i]);
    }
    double variance = running_variance(plain);
    if (variance < 1e-12 || weighted.weight == 0)
        return;
    double slope = count * (plain.mean - weighted.mean) + DOUBT * variance * *power;
    double curvature = count * fmax(running_variance(weighted), variance) / 2 + DOUBT * variance;
    double next = fmin(fmax(*power - slope / curvature, LEAST_POWER[clue]), MOST_POWER[clue]);
    for (int i = 0; i < count && next != *power; i++)
        roots[i] *= exp((*power - next) * (errors[i].clues[clue] - plain.mean) / 2);
    *power = next;
}

void fit_error_powers(const SeenError *errors, int count, double error_floor, double *room,
                      double powers[CLUE_COUNT]) {
    for (int i = 0; i < count; i++)
        room[i] = sqrt(errors[i].size + error_floor);
    for (Clue clue = 0; clue < CLUE_COUNT; clue++)
        powers[clue] = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (Clue clue = 0; clue < CLUE_COUNT; clue++)
            improve_power(errors, count, clue, room, &powers[clue]);
    for (Clue clue = 0; clue < CLUE_COUNT; clue++)
        powers[clue] *= DAMPING;
}
