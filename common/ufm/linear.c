// The only file of the theory that calls BLAS and LAPACK.
#include "common/ufm/linear.h"

#include "common/base/arena.h"
#include "common/base/macros.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

void linear_use_one_thread(void) {
    openblas_set_num_threads(1);
}

Status linear_reserve_memory(Error *error) {
    enum { MEGABYTES = 129 }; // its BUFFER_SIZE on x86-64, which is the largest, and a page
    void *room = mmap(NULL, MEGABYTES << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) {
        error_write(error,
                    "out of memory: OpenBLAS needs %d MiB of address space; raise `ulimit -v` or `ulimit -d`",
                    MEGABYTES);
        return STATUS_NO_MEMORY;
    }
    munmap(room, MEGABYTES << 20);
    add_outer_products(&(double){0}, 1, 1, &(double){0});
    return STATUS_OK;
}

const char *linear_library(void) {
    return openblas_get_config();
}

// A symmetric matrix reads the same in LAPACK's column-major order, where our rows are its columns.
Status largest_eigenpairs(const double *matrix, int n, int count, double *values, double *vectors,
                          Error *error) {
    Arena arena = {0};
    double *copy = arena_copy(&arena, matrix, sizeof(double) * n * n);
    double *ascending = ARENA_NEW(&arena, double, n), *found = ARENA_NEW(&arena, double, count *n);
    lapack_int *support = ARENA_NEW(&arena, lapack_int, 2 * n), found_count = 0;
    Status status = copy && ascending && found && support ? STATUS_OK : NO_MEMORY(error);
    if (status == STATUS_OK) {
        lapack_int info = LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, copy, n, 0, 0, n - count + 1, n,
                                         0, &found_count, ascending, found, n, support);
        if (info != 0 || found_count != count)
            status = FAIL(error, "LAPACK found no eigenvalues (dsyevr returned %d)", (int)info);
    }
    for (int i = 0; i < count && status == STATUS_OK; i++) {
        values[i] = fmax(ascending[count - 1 - i], 0);
        memcpy(vectors + i * n, found + (count - 1 - i) * n, sizeof(double) * n);
    }
    arena_free(&arena);
    return status;
}

// One-sided Jacobi on the Cholesky factor is the method whose accuracy does not depend on the scaling.
Status graded_eigenpairs(const double *matrix, int n, double *values, double *vectors, Error *error) {
    Arena arena = {0};
    double *factor = ARENA_NEW(&arena, double, n *n), statistics[6] = {0};
    if (!factor)
        return NO_MEMORY(error);
    for (int column = 0; column < n; column++)
        memcpy(factor + column * n, matrix + column * n, sizeof(double) * (column + 1));
    memset(vectors, 0, sizeof(double) * n * n);
    lapack_int info = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', n, factor, n);
    if (info == 0)
        info = LAPACKE_dgesvj(LAPACK_COL_MAJOR, 'U', 'U', 'V', n, n, factor, n, values, 0, vectors, n,
                              statistics);
    arena_free(&arena);
    if (info != 0)
        return FAIL(error, "the covariance is not positive definite (LAPACK returned %d)", (int)info);
    for (int i = 0; i < n; i++)
        values[i] = pow(statistics[0] * values[i], 2);
    return STATUS_OK;
}

void matrix_power(const double *values, const double *vectors, int n, double power, double *result) {
    memset(result, 0, sizeof(double) * n * n);
    for (int i = 0; i < n; i++) {
        const double *vector = vectors + i * n;
        double weight = pow(values[i], power);
        for (int row = 0; row < n; row++)
            for (int column = row; column < n; column++)
                result[row * n + column] += weight * (vector[row] * vector[column]);
    }
    for (int row = 0; row < n; row++)
        for (int column = 0; column < row; column++)
            result[row * n + column] = result[column * n + row];
}

void add_weighted_rows(const double *restrict weights, const double *restrict rows, int count, int pitch,
                       int n, double *restrict sum) {
    int i = 0;
    for (; i + 4 <= count; i += 4) {
        const double *a = rows + i * pitch, *b = a + pitch, *c = b + pitch, *d = c + pitch, *w = weights + i;
        for (int j = 0; j < n; j++)
            sum[j] = sum[j] + w[0] * a[j] + w[1] * b[j] + w[2] * c[j] + w[3] * d[j];
    }
    for (; i < count; i++)
        for (int j = 0; j < n; j++)
            sum[j] += weights[i] * rows[i * pitch + j];
}

double dot_product(const double *a, const double *b, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

Status solve_positive_definite(double *matrix, int n, double *vector, Error *error) {
    lapack_int info = LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, 1, matrix, n, vector, n);
    if (info != 0)
        return FAIL(error, "a matrix is not positive definite (dposv returned %d)", (int)info);
    return STATUS_OK;
}

double quadratic_form(const double *matrix, int n, const double *vector) {
    enum { BLOCK = 1024 };
    double sum = 0, products[BLOCK];
    for (int first = 0; first < n; first += BLOCK) {
        int count = MIN(BLOCK, n - first);
        memset(products, 0, sizeof(double) * count);
        add_weighted_rows(vector, matrix + first, n, n, count, products);
        for (int i = 0; i < count; i++)
            sum += vector[first + i] * products[i];
    }
    return sum;
}

void add_outer_products(const double *rows, int count, int n, double *sum) {
    cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, n, count, 1, rows, n, 1, sum, n);
}
