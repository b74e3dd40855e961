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
        for (int i = 0; i < n; i++)
            deviations[row * n + i] = block.first[row * block.stride + i] - mean[i];
    for (int i = 0; i < n; i++) {
        double column[ROWS_AT_ONCE];
        for (int row = 0; row < block.rows; row++)
            column[row] = deviations[row * n + i];
        add_weighted_rows(column, deviations + i, block.rows, n, n - i, scatter + i * n + i);
    }
}

// Not by BLAS, so that a column's figures have the same bits whatever columns stand beside it.
static Status measure(Columns targets, double *mean, double *covariance, Error *error) {
    int n = targets.count;
    double *deviations = malloc(sizeof(double) * ROWS_AT_ONCE * n);
    if (!deviations)
        return NO_MEMORY(error);
    for (size_t row = 0; row < (size_t)targets.rows; row++)
        for (int i = 0; i < n; i++)
            mean[i] += targets.first[row * targets.stride + i];
    for (int i = 0; i < n; i++)
        mean[i] /= targets.rows;
    for (int first = 0; first < targets.rows; first += ROWS_AT_ONCE)
        add_scatter(columns_from_row(targets, first, ROWS_AT_ONCE), mean, deviations, covariance);
    free(deviations);
    return STATUS_OK;
}

Status spectrum_of_columns(Columns targets, double scale, Arena *arena, Spectrum *spectrum, Error *error) {
    int n = targets.count;
    TRY(allocate(n, arena, spectrum, error));
    TRY(measure(targets, spectrum->mean, spectrum->covariance, error));
    for (int i = 0; i < n; i++) {
        spectrum->mean[i] *= scale;
        for (int j = i; j < n; j++) {
            spectrum->covariance[i * n + j] *= scale * scale / targets.rows;
            spectrum->covariance[j * n + i] = spectrum->covariance[i * n + j];
        }
    }
    return decompose(spectrum, error);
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
