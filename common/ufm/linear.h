// The linear algebra that the theory needs, in float64, on row-major matrices.
#ifndef UFM_THEORY_LINEAR_H
#define UFM_THEORY_LINEAR_H

#include "common/base/error.h"

// Keeps BLAS on the calling thread: cores belong to trainers, and bits must not depend on their number.
void linear_use_one_thread(void);

// Has OpenBLAS take its buffer now, or says that there is no room: left to itself, it would try for ever.
Status linear_reserve_memory(Error *error);

// OpenBLAS's version and the kernel that it chose.
const char *linear_library(void);

// The `count` largest eigenvalues of a positive semi-definite [n][n] matrix, descending and never negative,
// and their eigenvectors as the rows of `vectors` [count][n].
Status largest_eigenpairs(const double *matrix, int n, int count, double *values, double *vectors,
                          Error *error);

// All eigenpairs of a positive definite matrix. The small ones stay accurate when its rows and columns
// differ in scale by many orders of magnitude, as targets in mixed units do.
Status graded_eigenpairs(const double *matrix, int n, double *values, double *vectors, Error *error);

// result [n][n] = Σ_i values[i]^power × vectors[i] vectors[i]ᵀ
void matrix_power(const double *values, const double *vectors, int n, double power, double *result);

// Adds Σ_i weights[i] × rows[i] to sum [n], for `count` rows that lie `pitch` apart. Unlike BLAS it adds in
// the order of i, so the bits depend on neither the processor nor n.
void add_weighted_rows(const double *weights, const double *rows, int count, int pitch, int n, double *sum);

double dot_product(const double *a, const double *b, int n);

// Replaces `vector` with matrix⁻¹ × vector, for a positive definite [n][n] matrix, which is overwritten.
Status solve_positive_definite(double *matrix, int n, double *vector, Error *error);

// vᵀ M v, for a symmetric M.
double quadratic_form(const double *matrix, int n, const double *vector);

// Adds rowsᵀ rows, for rows [count][n], to the upper triangle of sum [n][n].
void add_outer_products(const double *rows, int count, int n, double *sum);

#endif
