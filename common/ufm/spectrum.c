// Two decompositions: the covariance gives the errors on raw targets, and the correlation matrix, which does
// not depend on units, gives those on normalized targets and decides which targets are dependent.
#include "common/ufm/spectrum.h"

#include "common/ufm/linear.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_AT_ONCE = 32 };

static Status allocate(int n, Arena *arena, Spectrum *spectrum, Error *error) {
    double *memory = ARENA_NEW(arena, double, 4 * n + 2 * n * n);
    if (!memory)
        return NO_MEMORY(error);
    *spectrum = (Spectrum){.n = n,
                           .mean = memory,
                           .eigenvalues = memory + n,
                           .correlation_eigenvalues = memory + 2 * n,
                           .direction_costs = memory + 3 * n,
                           .covariance = memory + 4 * n,
                           .correlation_eigenvectors = memory + 4 * n + n * n};
    return STATUS_OK;
}

static Status decompose_correlation(Spectrum *spectrum, Error *error) {
    int n = spectrum->n;
    double *vectors = spectrum->correlation_eigenvectors;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            vectors[i * n + j] = spectrum_correlation(spectrum, i, j);
    TRY(largest_eigenpairs(vectors, n, n, spectrum->correlation_eigenvalues, vectors, error));
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            spectrum->direction_costs[i] +=
                vectors[i * n + j] * vectors[i * n + j] * spectrum_variance(spectrum, j);
    return STATUS_OK;
}

// The usual method is accurate only beside the largest eigenvalue, which is not enough for mixed units.
static Status decompose_covariance(Spectrum *spectrum, Error *error) {
    int n = spectrum->n;
    double *values = spectrum->eigenvalues;
    Arena scratch = {0};
    double *vectors = ARENA_NEW(&scratch, double, n *n);
    Status status =
        vectors ? largest_eigenpairs(spectrum->covariance, n, n, values, vectors, error) : NO_MEMORY(error);
    if (status == STATUS_OK && values[n - 1] < 1e-6 * values[0] && spectrum_rank(spectrum) == n)
        status = graded_eigenpairs(spectrum->covariance, n, values, vectors, error);
    arena_free(&scratch);
    return status;
}

static Status decompose(Spectrum *spectrum, Error *error) {
    TRY(decompose_correlation(spectrum, error));
    return decompose_covariance(spectrum, error);
}

// Adds to the upper triangle. `deviations` has room for the rows.
static void add_scatter(Columns block, const double *mean, double *deviations, double *scatter) {
    int n = block.count;
    for (size_t row = 0; row < (size_t)block.rows; row++)
        for (int i = 0; i < n; i++) {
            float cell = block.first[row * block.stride + i];
            deviations[row * n + i] = isnan(cell) ? 0 : cell - mean[i];
        }
    for (int i = 0; i < n; i++) {
        double column[ROWS_AT_ONCE];
        for (int row = 0; row < block.rows; row++)
            column[row] = deviations[row * n + i];
        add_weighted_rows(column, deviations + i, block.rows, n, n - i, scatter + i * n + i);
    }
}

// Not by BLAS, so that a column's figures have the same bits whatever columns stand beside it.
// `known` counts the cells of each column that are no gaps, and is at least 1.
static void measure_means(Columns targets, double *known, double *mean) {
    for (size_t row = 0; row < (size_t)targets.rows; row++)
        for (int i = 0; i < targets.count; i++) {
            float cell = targets.first[row * targets.stride + i];
            mean[i] += isnan(cell) ? 0 : cell;
            known[i] += !isnan(cell);
        }
    for (int i = 0; i < targets.count; i++) {
        known[i] = fmax(known[i], 1);
        mean[i] /= known[i];
    }
}

Status spectrum_of_columns(Columns targets, double scale, Arena *arena, Spectrum *spectrum, Error *error) {
    int n = targets.count;
    TRY(allocate(n, arena, spectrum, error));
    double *known = calloc((size_t)(1 + ROWS_AT_ONCE) * n, sizeof *known);
    if (!known)
        return NO_MEMORY(error);
    measure_means(targets, known, spectrum->mean);
    for (int first = 0; first < targets.rows; first += ROWS_AT_ONCE)
        add_scatter(columns_from_row(targets, first, ROWS_AT_ONCE), spectrum->mean, known + n,
                    spectrum->covariance);
    for (int i = 0; i < n; i++) {
        spectrum->mean[i] *= scale;
        for (int j = i; j < n; j++) {
            double rows = known[i] == known[j] ? known[i] : sqrt(known[i] * known[j]);
            spectrum->covariance[i * n + j] *= scale * scale / rows;
            spectrum->covariance[j * n + i] = spectrum->covariance[i * n + j];
        }
    }
    free(known);
    return decompose(spectrum, error);
}

Status spectrum_of_variances(Columns targets, double scale, Arena *arena, Spectrum *spectrum, Error *error) {
    int n = targets.count;
    TRY(allocate(n, arena, spectrum, error));
    double *known = calloc(2 * (size_t)n, sizeof *known), *squares = known + n;
    if (!known)
        return NO_MEMORY(error);
    measure_means(targets, known, spectrum->mean);
    for (size_t row = 0; row < (size_t)targets.rows; row++)
        for (int i = 0; i < n; i++) {
            double deviation = targets.first[row * targets.stride + i] - spectrum->mean[i];
            squares[i] += isnan(deviation) ? 0 : deviation * deviation;
        }
    for (int i = 0; i < n; i++) {
        spectrum->mean[i] *= scale;
        spectrum->covariance[i * n + i] = squares[i] * scale * scale / known[i];
    }
    free(known);
    return STATUS_OK;
}

Status spectrum_of_covariance(const double *covariance, int n, Arena *arena, Spectrum *spectrum,
                              Error *error) {
    TRY(allocate(n, arena, spectrum, error));
    memcpy(spectrum->covariance, covariance, sizeof(double) * n * n);
    return decompose(spectrum, error);
}

double spectrum_total_variance(const Spectrum *spectrum) {
    double trace = 0;
    for (int i = 0; i < spectrum->n; i++)
        trace += spectrum_variance(spectrum, i);
    return trace;
}

double spectrum_correlation(const Spectrum *spectrum, int i, int j) {
    double deviations = sqrt(spectrum_variance(spectrum, i)) * sqrt(spectrum_variance(spectrum, j));
    if (deviations == 0)
        return 0;
    return i == j ? 1 : spectrum->covariance[i * spectrum->n + j] / deviations;
}

int spectrum_rank(const Spectrum *spectrum) {
    int rank = 0;
    while (rank < spectrum->n && spectrum->correlation_eigenvalues[rank] >= LEAST_CORRELATION_EIGENVALUE)
        rank++;
    return rank;
}

double spectrum_trained_eigenvalue(const Spectrum *spectrum, Preprocessing preprocessing, int direction) {
    if (preprocessing == PREPROCESSING_WHITEN)
        return 1;
    return preprocessing == PREPROCESSING_NONE ? spectrum->eigenvalues[direction]
                                               : spectrum->correlation_eigenvalues[direction];
}
