#include "answer/ridge.h"

#include "common/base/macros.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { LEAST_ROWS = 100, ROWS_AT_ONCE = 256 };

// Penalties are the number of rows times these powers of ten, by halves.
enum { LEAST_POWER = -9, MOST_POWER = 3 };

static const double MOST_CELLS = 4e6, MOST_PRODUCTS = 2e9;

// With the standardized inputs X = U S Vᵀ and the centred targets Y. All are row-major.
typedef struct {
    int rows, inputs, targets, rank;
    double *input_mean, *input_scale, *target_mean;
    double *x, *y, *u, *s, *vt;
    double *projected; // UᵀY, [rank][targets]
    double *shrunk, *fitted, *penalties, *least_errors, *errors, *weights;
} Ridge;

int ridge_fitted_rows(const Samples *samples) {
    double inputs = samples->input_count, columns = inputs + samples->target_count;
    double by_work = fmax(MOST_PRODUCTS / (inputs * columns), sqrt(MOST_PRODUCTS / columns) / 2);
    return (int)fmin(samples->rows[SPLIT_TRAIN], fmax(LEAST_ROWS, fmin(MOST_CELLS / columns, by_work)));
}

static double *numbers(Arena *arena, int rows, int columns, bool *failed) {
    double *array = ARENA_NEW(arena, double, (size_t)rows *columns);
    *failed |= !array;
    return array;
}

static Status ridge_allocate(const Samples *samples, Arena *arena, Ridge *ridge, Error *error) {
    int m = ridge_fitted_rows(samples), d = samples->input_count, n = samples->target_count, r = MIN(m, d);
    bool failed = false;
    *ridge = (Ridge){m,
                     d,
                     n,
                     r,
                     .input_mean = numbers(arena, 1, d, &failed),
                     .input_scale = numbers(arena, 1, d, &failed),
                     .target_mean = numbers(arena, 1, n, &failed),
                     .x = numbers(arena, MAX(m, ROWS_AT_ONCE), d, &failed),
                     .y = numbers(arena, m, n, &failed),
                     .u = numbers(arena, m, r, &failed),
                     .s = numbers(arena, 1, r, &failed),
                     .vt = numbers(arena, r, d, &failed),
                     .projected = numbers(arena, r, n, &failed),
                     .shrunk = numbers(arena, r, n, &failed),
                     .fitted = numbers(arena, MAX(m, ROWS_AT_ONCE), n, &failed),
                     .penalties = numbers(arena, 1, n, &failed),
                     .least_errors = numbers(arena, 1, n, &failed),
                     .errors = numbers(arena, 1, n, &failed),
                     .weights = numbers(arena, d, n, &failed)};
    return failed ? NO_MEMORY(error) : STATUS_OK;
}

// Copies `rows` evenly spaced rows of a table, less their mean.
static void take_centred(const float *table, int all_rows, int rows, int width, double *mean, double *taken) {
    for (size_t row = 0; row < (size_t)rows; row++)
        for (int i = 0; i < width; i++)
            mean[i] += taken[row * width + i] = table[row * all_rows / rows * width + i];
    for (int i = 0; i < width; i++)
        mean[i] /= rows;
    for (size_t row = 0; row < (size_t)rows; row++)
        for (int i = 0; i < width; i++)
            taken[row * width + i] -= mean[i];
}

static void standardize(Ridge *ridge) {
    for (int i = 0; i < ridge->inputs; i++) {
        double deviation = cblas_dnrm2(ridge->rows, ridge->x + i, ridge->inputs) / sqrt(ridge->rows);
        ridge->input_scale[i] = deviation > 0 ? 1 / deviation : 0;
        cblas_dscal(ridge->rows, ridge->input_scale[i], ridge->x + i, ridge->inputs);
    }
}

// product [rows][columns] = a × b, or aᵀ × b
static void multiply(enum CBLAS_TRANSPOSE of_a, const double *a, const double *b, int rows, int inner,
                     int columns, double *product) {
    cblas_dgemm(CblasRowMajor, of_a, CblasNoTrans, rows, columns, inner, 1, a,
                of_a == CblasTrans ? rows : inner, b, columns, 0, product, columns);
}

static double kept_share(double singular_value, double penalty) {
    return singular_value * singular_value / (singular_value * singular_value + penalty);
}

// A row's error when it is left out is its residual over one less its leverage.
static void try_penalty(Ridge *ridge, double penalty) {
    int n = ridge->targets;
    for (int i = 0; i < ridge->rank * n; i++)
        ridge->shrunk[i] = kept_share(ridge->s[i / n], penalty) * ridge->projected[i];
    multiply(CblasNoTrans, ridge->u, ridge->shrunk, ridge->rows, ridge->rank, n, ridge->fitted);
    memset(ridge->errors, 0, sizeof(double) * n);
    for (size_t row = 0; row < (size_t)ridge->rows; row++) {
        const double *u = ridge->u + row * ridge->rank;
        double leverage = 1.0 / ridge->rows;
        for (int i = 0; i < ridge->rank; i++)
            leverage += u[i] * u[i] * kept_share(ridge->s[i], penalty);
        for (int target = 0; target < n; target++)
            ridge->errors[target] +=
                pow((ridge->y[row * n + target] - ridge->fitted[row * n + target]) / (1 - leverage), 2);
    }
    for (int target = 0; target < n; target++) {
        if (ridge->penalties[target] == 0 || ridge->errors[target] < ridge->least_errors[target]) {
            ridge->least_errors[target] = ridge->errors[target];
            ridge->penalties[target] = penalty;
        }
    }
}

// LAPACK reads our rows as its columns, so it factors Xᵀ = V S Uᵀ.
static Status ridge_fit(const Samples *samples, Ridge *ridge, Error *error) {
    int m = ridge->rows, d = ridge->inputs, n = ridge->targets, r = ridge->rank;
    take_centred(samples->inputs[SPLIT_TRAIN], samples->rows[SPLIT_TRAIN], m, d, ridge->input_mean, ridge->x);
    take_centred(samples->targets[SPLIT_TRAIN], samples->rows[SPLIT_TRAIN], m, n, ridge->target_mean,
                 ridge->y);
    standardize(ridge);
    lapack_int info =
        LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', d, m, ridge->x, d, ridge->s, ridge->vt, d, ridge->u, r);
    if (info != 0)
        return FAIL(error, "LAPACK found no singular values (dgesdd returned %d)", (int)info);
    multiply(CblasTrans, ridge->u, ridge->y, r, m, n, ridge->projected);
    for (int halves = 2 * MOST_POWER; halves >= 2 * LEAST_POWER; halves--)
        try_penalty(ridge, m * pow(10, halves / 2.0));
    for (int i = 0; i < r * n; i++) {
        double value = ridge->s[i / n];
        ridge->shrunk[i] = value / (value * value + ridge->penalties[i % n]) * ridge->projected[i];
    }
    multiply(CblasTrans, ridge->vt, ridge->shrunk, d, r, n, ridge->weights);
    return STATUS_OK;
}

static void ridge_score(const Ridge *ridge, const Samples *samples, double *mse) {
    int rows = samples->rows[SPLIT_TEST], d = ridge->inputs, n = ridge->targets;
    memset(mse, 0, sizeof(double) * n);
    for (int first = 0; first < rows; first += ROWS_AT_ONCE) {
        int count = MIN(ROWS_AT_ONCE, rows - first);
        const float *x = samples->inputs[SPLIT_TEST] + (size_t)first * d,
                    *y = samples->targets[SPLIT_TEST] + (size_t)first * n;
        for (int i = 0; i < count * d; i++)
            ridge->x[i] = (x[i] - ridge->input_mean[i % d]) * ridge->input_scale[i % d];
        multiply(CblasNoTrans, ridge->x, ridge->weights, count, d, n, ridge->fitted);
        for (int i = 0; i < count * n; i++)
            mse[i % n] += pow(y[i] - ridge->target_mean[i % n] - ridge->fitted[i], 2) / rows;
    }
}

Status ridge_test_errors(const Samples *samples, double *mse, Error *error) {
    Arena arena = {0};
    Ridge ridge;
    Status status = ridge_allocate(samples, &arena, &ridge, error);
    if (status == STATUS_OK)
        status = ridge_fit(samples, &ridge, error);
    if (status == STATUS_OK)
        ridge_score(&ridge, samples, mse);
    arena_free(&arena);
    return status;
}
