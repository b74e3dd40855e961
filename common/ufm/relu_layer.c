// Unit k is a fixed (w, b) of length 1, times a scale. With `size` for the squared scales, A for the map from
// the units to the targets, and ν_i for the eigenvalues of Aᵀ diag(1/size) A, the least penalty is
//
//     (λ/2) (Σ size_k + (L − 1) Σ ν_i^(1/(L − 1)))
//
// For L = 2 that is the group lasso. As in deep_linear.c, reweighted ridge regression minimises it.
#include "common/ufm/relu_layer.h"

#include "common/ufm/linear.h"
#include "common/ufm/relu_units.h"

#include <math.h>
#include <string.h>

enum { SCREENING_STEPS = 10, STEPS = 40, N = MOST_MODELLED_TARGETS };

// Shares of the largest of their kind, below which a unit or a direction is dropped.
static const double LEAST_SIZE = 1e-4, LEAST_EIGENVALUE = 1e-12;
static const double VARIANCE_SLACK = 1e-11; // as a share, so that units that are alike can be solved for

typedef struct {
    int matrices, rank;
    double directions[N * N]; // [n][n], one a row; the first `rank` are fitted
    double eigenvalues[N];    // ν of each
    UsedUnits used;
    double map[UNITS][N];         // A, for the used units
    double system[UNITS * UNITS]; // room for one ridge regression
} Fit;

// With every unit, and then with every target.
static const double *covariances_of(const ReluLayer *layer, int unit) {
    return layer->covariance + unit * (UNITS + layer->n);
}

// How much the layers above the second magnify a direction, squared.
static double magnification(const Fit *fit, int direction) {
    return pow(fit->eigenvalues[direction], (fit->matrices - 2.0) / (fit->matrices - 1));
}

// Adds one direction's ridge regression to the map.
static Status regress(const ReluLayer *layer, Fit *fit, int direction, Error *error) {
    const double *vector = fit->directions + direction * layer->n;
    int count = fit->used.count;
    double weights[UNITS], ridge = layer->decay / magnification(fit, direction);
    for (int i = 0; i < count; i++) {
        const double *covariances = covariances_of(layer, fit->used.units[i]);
        for (int j = 0; j < count; j++)
            fit->system[i * count + j] = covariances[fit->used.units[j]];
        fit->system[i * count + i] +=
            ridge / fit->used.sizes[i] + VARIANCE_SLACK * covariances[fit->used.units[i]];
        weights[i] = dot_product(covariances + UNITS, vector, layer->n);
    }
    TRY(solve_positive_definite(fit->system, count, weights, error));
    for (int i = 0; i < count; i++)
        for (int target = 0; target < layer->n; target++)
            fit->map[i][target] += weights[i] * vector[target];
    return STATUS_OK;
}

static Status update_directions(Fit *fit, int n, Error *error) {
    double spread[N * N] = {0};
    for (int k = 0; k < fit->used.count; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                spread[i * n + j] += fit->map[k][i] * fit->map[k][j] / fit->used.sizes[k];
    TRY(largest_eigenpairs(spread, n, n, fit->eigenvalues, fit->directions, error));
    // The second bound keeps a network that is shrinking to nothing from underflowing.
    while (fit->rank > 0 &&
           fit->eigenvalues[fit->rank - 1] <= fmax(LEAST_EIGENVALUE * fit->eigenvalues[0], 1e-60))
        fit->rank--;
    return STATUS_OK;
}

// Weight decay makes a unit's weights in as large as its weights out.
static void update_sizes(Fit *fit, int n) {
    double largest = 0;
    for (int k = 0; k < fit->used.count; k++) {
        double squared = 0;
        for (int i = 0; i < fit->rank; i++)
            squared += pow(dot_product(fit->map[k], fit->directions + i * n, n), 2) / magnification(fit, i);
        fit->used.sizes[k] = sqrt(squared);
        largest = fmax(largest, fit->used.sizes[k]);
    }
    int kept = 0;
    for (int k = 0; k < fit->used.count; k++) {
        if (fit->used.sizes[k] <= LEAST_SIZE * largest)
            continue;
        fit->used.units[kept] = fit->used.units[k];
        fit->used.sizes[kept] = fit->used.sizes[k];
        memmove(fit->map[kept++], fit->map[k], sizeof fit->map[k]);
    }
    fit->used.count = kept;
}

// Starts from all units, and from the fit's first `rank` directions.
static Status minimise(const ReluLayer *layer, int steps, Fit *fit, Error *error) {
    fit->used.count = UNITS;
    for (int k = 0; k < UNITS; k++) {
        fit->used.units[k] = k;
        fit->used.sizes[k] = 1;
    }
    for (int i = 0; i < layer->n; i++)
        fit->eigenvalues[i] = 1;
    for (int step = 0; step < steps && fit->used.count > 0; step++) {
        memset(fit->map, 0, sizeof fit->map);
        for (int direction = 0; direction < fit->rank; direction++)
            TRY(regress(layer, fit, direction, error));
        TRY(update_directions(fit, layer->n, error));
        update_sizes(fit, layer->n);
    }
    return STATUS_OK;
}

// Of what the fit explains, and of what it leaves: covariances [n][n].
static void split_targets(const ReluLayer *layer, const Fit *fit, double *explained, double *residual) {
    int n = layer->n;
    for (int i = 0; i < n; i++) {
        memset(explained + i * n, 0, sizeof(double) * n);
        memcpy(residual + i * n, covariances_of(layer, UNITS + i) + UNITS, sizeof(double) * n);
    }
    for (int k = 0; k < fit->used.count; k++) {
        const double *covariances = covariances_of(layer, fit->used.units[k]),
                     *with_targets = covariances + UNITS;
        double with_outputs[N] = {0};
        for (int other = 0; other < fit->used.count; other++)
            for (int i = 0; i < n; i++)
                with_outputs[i] += covariances[fit->used.units[other]] * fit->map[other][i];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                explained[i * n + j] += fit->map[k][i] * with_outputs[j];
                residual[i * n + j] +=
                    fit->map[k][i] * (with_outputs[j] - with_targets[j]) - fit->map[k][j] * with_targets[i];
            }
        }
    }
}

static double penalty(const ReluLayer *layer, const Fit *fit) {
    double squared_weights = 0;
    for (int k = 0; k < fit->used.count; k++)
        squared_weights += fit->used.sizes[k];
    for (int i = 0; i < fit->rank; i++)
        squared_weights += (fit->matrices - 1) * pow(fit->eigenvalues[i], 1.0 / (fit->matrices - 1));
    return layer->decay * squared_weights / 2;
}

// With more than two matrices each rank has a minimum of its own. They are tried from the highest, for as
// long as they get lower, and against predicting the mean.
static Status find_best_rank(const ReluLayer *layer, Fit *fit, double *mse, Error *error) {
    int n = layer->n;
    double explained[N * N], residual[N * N], last = INFINITY;
    fit->used.count = 0;
    split_targets(layer, fit, explained, residual);
    double best = reported_mse(residual, NULL, n) / 2;
    *mse = reported_mse(residual, layer->rows.error_map, n);
    for (; fit->rank > 0; fit->rank--) {
        TRY(minimise(layer, STEPS, fit, error));
        split_targets(layer, fit, explained, residual);
        double objective = reported_mse(residual, NULL, n) / 2 + penalty(layer, fit);
        if (objective < best) {
            best = objective;
            *mse = reported_mse(residual, layer->rows.error_map, n);
        }
        if (objective > last || fit->matrices == 2)
            break;
        last = objective;
        TRY(largest_eigenpairs(explained, n, n, fit->eigenvalues, fit->directions, error));
    }
    return STATUS_OK;
}

static void start_fit(int matrices, int n, Fit *fit) {
    fit->matrices = matrices;
    fit->rank = n;
    memset(fit->directions, 0, sizeof fit->directions);
    for (int i = 0; i < n; i++)
        fit->directions[i * n + i] = 1;
}

static Status predict(ReluLayer *layer, int matrices, Arena *arena, double *mse, Error *error) {
    Fit *fit = ARENA_NEW(arena, Fit, 1);
    if (!fit)
        return NO_MEMORY(error);
    start_fit(2, layer->n, fit);
    TRY(minimise(layer, SCREENING_STEPS, fit, error));
    if (fit->used.count > 0)
        TRY(relu_units_redraw(layer, &fit->used, arena, error));
    start_fit(matrices, layer->n, fit);
    return find_best_rank(layer, fit, mse, error);
}

Status relu_layer_mse(TrainingRows rows, const Moments *moments, DecayedNetwork network, double *mse,
                      Error *error) {
    *mse = NAN;
    if (network.decay == 0)
        return STATUS_OK;
    Arena arena = {0};
    ReluLayer layer;
    Status status = relu_units_draw(rows, moments, network.decay, &arena, &layer, error);
    if (status == STATUS_OK)
        status = predict(&layer, network.matrices, &arena, mse, error);
    arena_free(&arena);
    return status;
}
