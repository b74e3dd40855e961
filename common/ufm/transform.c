// Transforms are fitted and applied in float64, and their results rounded to float32 once.
#include "common/ufm/transform.h"

#include "common/base/buffer.h"
#include "common/base/macros.h"
#include "common/network/limits.h"
#include "common/ufm/linear.h"

#include <math.h>
#include <string.h>

static bool is_constant(const Spectrum *spectrum, int target) {
    return spectrum_variance(spectrum, target) == 0;
}

static bool is_dependent(const Spectrum *spectrum, int target) {
    for (int i = 0; i < spectrum->n; i++)
        if (spectrum->correlation_eigenvalues[i] < LEAST_CORRELATION_EIGENVALUE &&
            fabs(spectrum->correlation_eigenvectors[i * spectrum->n + target]) > 1e-4)
            return true;
    return false;
}

static Status refuse_those(bool (*is_faulty)(const Spectrum *, int), const Spectrum *spectrum, TextList names,
                           const char *complaint, Error *error) {
    Buffer list = {0};
    for (int i = 0; i < spectrum->n; i++)
        if (is_faulty(spectrum, i))
            buffer_print(&list, "%s'%s'", list.size ? ", " : "", names.items[i]);
    Status status =
        list.size || list.failed ? BAD_INPUT(error, "%s: %s", complaint, buffer_text(&list)) : STATUS_OK;
    buffer_free(&list);
    return status;
}

Status preprocessing_check(const Spectrum *spectrum, Preprocessing preprocessing, TextList names,
                           Error *error) {
    if (preprocessing == PREPROCESSING_NONE)
        return STATUS_OK;
    TRY(refuse_those(is_constant, spectrum, names,
                     "it divides by a deviation of zero; take these targets out, which are constant over the "
                     "training rows",
                     error));
    if (preprocessing == PREPROCESSING_NORMALIZE)
        return STATUS_OK;
    return refuse_those(
        is_dependent, spectrum, names,
        "the covariance is singular; use normalize, or take out one of these linearly dependent "
        "targets",
        error);
}

static Status fit_whitening(const Spectrum *spectrum, Arena *arena, TargetTransform *transform,
                            Error *error) {
    int n = spectrum->n;
    double *values = ARENA_NEW(arena, double, n), *vectors = ARENA_NEW(arena, double, n *n);
    if (!values || !vectors)
        return NO_MEMORY(error);
    TRY(graded_eigenpairs(spectrum->covariance, n, values, vectors, error));
    matrix_power(values, vectors, n, -0.5, transform->forward);
    matrix_power(values, vectors, n, 0.5, transform->inverse);
    for (int i = 0; i < n; i++)
        transform->trained_covariance[i * n + i] = 1;
    return STATUS_OK;
}

static void fit_diagonal(const Spectrum *spectrum, bool normalize, TargetTransform *transform) {
    int n = spectrum->n;
    for (int i = 0; i < n; i++) {
        transform->inverse[i * n + i] = normalize ? sqrt(spectrum_variance(spectrum, i)) : 1;
        transform->forward[i * n + i] =
            transform->inverse[i * n + i] > 0 ? 1 / transform->inverse[i * n + i] : 0;
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            transform->trained_covariance[i * n + j] =
                spectrum->covariance[i * n + j] *
                (transform->forward[i * n + i] * transform->forward[j * n + j]);
}

Status target_transform_fit(const Spectrum *spectrum, Preprocessing preprocessing, Arena *arena,
                            TargetTransform *transform, Error *error) {
    int n = spectrum->n;
    double *memory = ARENA_NEW(arena, double, n + 3 * n * n);
    if (!memory)
        return NO_MEMORY(error);
    *transform = (TargetTransform){n,
                                   memory,
                                   memory + n,
                                   memory + n + n * n,
                                   memory + n + 2 * n * n,
                                   preprocessing != PREPROCESSING_WHITEN};
    if (preprocessing != PREPROCESSING_NONE)
        memcpy(transform->mean, spectrum->mean, sizeof(double) * n);
    if (preprocessing == PREPROCESSING_WHITEN)
        return fit_whitening(spectrum, arena, transform, error);
    fit_diagonal(spectrum, preprocessing == PREPROCESSING_NORMALIZE, transform);
    return STATUS_OK;
}

enum { ROWS_AT_ONCE = 8, TERMS_AT_ONCE = 16 };

// The rows share each stretch of the matrix while it is in the cache.
static void multiply_rows(const TargetTransform *transform, const double *centred, int rows, double *sums) {
    int n = transform->n;
    for (int first = 0; first < n; first += TERMS_AT_ONCE)
        for (int row = 0; row < rows; row++)
            add_weighted_rows(centred + row * n + first, transform->forward + first * n,
                              MIN(TERMS_AT_ONCE, n - first), n, n, sums + row * n);
}

static void apply_to_block(const TargetTransform *transform, Columns block, double scale, float *trained) {
    double centred[ROWS_AT_ONCE * MAX_TARGETS], sums[ROWS_AT_ONCE * MAX_TARGETS];
    int n = transform->n;
    for (int row = 0; row < block.rows; row++) {
        for (int i = 0; i < n; i++) {
            centred[row * n + i] = scale * block.first[row * block.stride + i] - transform->mean[i];
            sums[row * n + i] = 0;
            if (transform->diagonal)
                sums[row * n + i] += transform->forward[i * n + i] * centred[row * n + i];
        }
    }
    if (!transform->diagonal)
        multiply_rows(transform, centred, block.rows, sums);
    for (int row = 0; row < block.rows; row++)
        for (int i = 0; i < n; i++)
            trained[row * n + i] = (float)sums[row * n + i];
}

void target_transform_apply(const TargetTransform *transform, Columns targets, double scale, float *trained) {
    for (int first = 0; first < targets.rows; first += ROWS_AT_ONCE)
        apply_to_block(transform, columns_from_row(targets, first, ROWS_AT_ONCE), scale,
                       trained + (size_t)first * transform->n);
}
