// The second-order statistics of training targets, from which every UFM prediction follows.
#ifndef UFM_THEORY_SPECTRUM_H
#define UFM_THEORY_SPECTRUM_H

#include "common/base/arena.h"
#include "common/network/training.h"

// Some neighbouring columns of a row-major float32 table.
typedef struct {
    const float *first; // the first row's first chosen value
    int rows, count, stride;
} Columns;

// Up to `most` rows, from `first` on.
static inline Columns columns_from_row(Columns all, int first, int most) {
    int left = all.rows - first;
    return (Columns){all.first + (size_t)first * all.stride, left < most ? left : most, all.count,
                     all.stride};
}

// Eigenvalues descend. A constant target has zeros in the correlation matrix, on its diagonal too.
typedef struct {
    int n;
    double *mean;                     // [n]
    double *covariance;               // [n][n], divided by the number of rows
    double *eigenvalues;              // [n]
    double *correlation_eigenvalues;  // [n]
    double *correlation_eigenvectors; // [n][n], one a row
    double *direction_costs;          // [n]: uᵀVu, what a unit of error along each of those is in raw units
} Spectrum;

// Of the columns multiplied by `scale`. Means and variances are those of the cells that are not NaN. Gaps
// shrink a covariance towards zero, which keeps the matrix positive semi-definite.
Status spectrum_of_columns(Columns targets, double scale, Arena *arena, Spectrum *spectrum, Error *error);

// The same as if the columns were uncorrelated, in a time that grows only with their number. It has no
// eigenvalues.
Status spectrum_of_variances(Columns targets, double scale, Arena *arena, Spectrum *spectrum, Error *error);

// Of a symmetric, positive semi-definite matrix, which is copied. The mean is zero.
Status spectrum_of_covariance(const double *covariance, int n, Arena *arena, Spectrum *spectrum,
                              Error *error);

static inline double spectrum_variance(const Spectrum *spectrum, int target) {
    return spectrum->covariance[target * spectrum->n + target];
}

double spectrum_total_variance(const Spectrum *spectrum);
double spectrum_correlation(const Spectrum *spectrum, int i, int j);

// Below this least eigenvalue of the correlation matrix, targets count as linearly dependent.
#define LEAST_CORRELATION_EIGENVALUE 1e-10

// The number of independent directions in which the targets vary.
int spectrum_rank(const Spectrum *spectrum);

// An eigenvalue of the covariance that a network sees after the preprocessing.
double spectrum_trained_eigenvalue(const Spectrum *spectrum, Preprocessing preprocessing, int direction);

#endif
