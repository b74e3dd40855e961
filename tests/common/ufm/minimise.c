// Coordinate descent: the loss is a parabola in each single parameter, so each step is exact.
#include "tests/common/ufm/minimise.h"

#include <math.h>

enum { MOST_SWEEPS = 200000 };

static const double SETTLED = 1e-11;

typedef double Residuals[MOST_TARGETS][ROWS];

double fit_residual(const Fit *fit, int target, int row) {
    double residual = fit->b[target] - fit->y[target][row];
    for (int k = 0; k < fit->width; k++)
        residual += fit->w[target][k] * fit->h[k][row];
    return residual;
}

double fit_squared_weight_norm(const Fit *fit) {
    double sum = 0;
    for (int i = 0; i < fit->n; i++)
        for (int k = 0; k < fit->width; k++)
            sum += fit->w[i][k] * fit->w[i][k];
    return sum;
}

double fit_squared_feature_norm(const Fit *fit) {
    double sum = 0;
    for (int k = 0; k < fit->width; k++)
        for (int row = 0; row < ROWS; row++)
            sum += fit->h[k][row] * fit->h[k][row] / ROWS;
    return sum;
}

double fit_loss(const Fit *fit) {
    double mse = 0;
    for (int i = 0; i < fit->n; i++)
        for (int row = 0; row < ROWS; row++)
            mse += pow(fit_residual(fit, i, row), 2) / ROWS;
    return (mse + fit->decays.features * fit_squared_feature_norm(fit) +
            fit->decays.weights * fit_squared_weight_norm(fit)) /
           2;
}

// Each of these returns the size of its step.
static double improve_bias(Fit *fit, Residuals residuals, int i) {
    double step = 0;
    for (int row = 0; row < ROWS; row++)
        step -= residuals[i][row] / ROWS;
    for (int row = 0; row < ROWS; row++)
        residuals[i][row] += step;
    fit->b[i] += step;
    return fabs(step);
}

static double improve_weight(Fit *fit, Residuals residuals, int i, int k) {
    double curvature = ROWS * fit->decays.weights, slope = curvature * fit->w[i][k];
    for (int row = 0; row < ROWS; row++) {
        slope += residuals[i][row] * fit->h[k][row];
        curvature += fit->h[k][row] * fit->h[k][row];
    }
    double step = -slope / curvature;
    for (int row = 0; row < ROWS; row++)
        residuals[i][row] += step * fit->h[k][row];
    fit->w[i][k] += step;
    return fabs(step);
}

static double improve_feature(Fit *fit, Residuals residuals, int k, int row) {
    double curvature = fit->decays.features, slope = curvature * fit->h[k][row];
    for (int i = 0; i < fit->n; i++) {
        slope += residuals[i][row] * fit->w[i][k];
        curvature += fit->w[i][k] * fit->w[i][k];
    }
    double step = -slope / curvature;
    for (int i = 0; i < fit->n; i++)
        residuals[i][row] += step * fit->w[i][k];
    fit->h[k][row] += step;
    return fabs(step);
}

static double improve_all(Fit *fit, Residuals residuals) {
    double moved = 0;
    for (int i = 0; i < fit->n; i++)
        moved += improve_bias(fit, residuals, i);
    for (int k = 0; k < fit->width; k++) {
        for (int i = 0; i < fit->n; i++)
            moved += improve_weight(fit, residuals, i, k);
        for (int row = 0; row < ROWS; row++)
            moved += improve_feature(fit, residuals, k, row);
    }
    return moved;
}

void fit_minimise(Fit *fit, Problem *problem) {
    Residuals residuals = {{0}};
    for (int k = 0; k < fit->width; k++)
        for (int row = 0; row < ROWS; row++)
            fit->h[k][row] = log(draw_between(problem, 0.5, 2));
    for (int i = 0; i < fit->n; i++)
        for (int row = 0; row < ROWS; row++)
            residuals[i][row] = fit_residual(fit, i, row);
    for (int sweep = 0; improve_all(fit, residuals) > SETTLED; sweep++)
        assert_true(sweep < MOST_SWEEPS);
}
