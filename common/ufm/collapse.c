// Both projections are read off one matrix: the mean of ‖Ph̃‖² is the trace of P times the moment of h̃.
#include "common/ufm/collapse.h"

#include "common/base/macros.h"
#include "common/network/limits.h"
#include "common/ufm/linear.h"

#include <math.h>
#include <stdbool.h>

// An eigenvalue this far below the largest is float32's rounding, squared, and its direction means nothing.
static const double NEGLIGIBLE = 1e-14;

Status feature_moments_start(int width, Arena *arena, FeatureMoments *moments, Error *error) {
    *moments = (FeatureMoments){.width = width,
                                .origin = ARENA_NEW(arena, double, width),
                                .sum = ARENA_NEW(arena, double, width),
                                .scatter = ARENA_NEW(arena, double, width *width),
                                .directions = ARENA_NEW(arena, double, width *width),
                                .scratch = ARENA_NEW(arena, double, COLLAPSE_MAX_ROWS_AT_ONCE *width)};
    bool complete =
        moments->origin && moments->sum && moments->scatter && moments->directions && moments->scratch;
    return complete ? STATUS_OK : NO_MEMORY(error);
}

static void add_scatter(FeatureMoments *moments, const float *features, int count) {
    int width = moments->width;
    for (int i = 0; i < width && moments->rows == 0; i++)
        moments->origin[i] = features[i];
    for (int row = 0; row < count; row++) {
        for (int i = 0; i < width; i++) {
            moments->scratch[row * width + i] = features[row * width + i] - moments->origin[i];
            moments->sum[i] += moments->scratch[row * width + i];
        }
    }
    add_outer_products(moments->scratch, count, width, moments->scatter);
    moments->rows += count;
}

static void add_directions(FeatureMoments *moments, const float *features, int count) {
    int width = moments->width;
    for (int row = 0; row < count; row++) {
        const float *h = features + row * width;
        double squared_norm = 0;
        for (int i = 0; i < width; i++)
            squared_norm += (double)h[i] * h[i];
        double scale = squared_norm > 0 ? 1 / sqrt(squared_norm) : 0;
        for (int i = 0; i < width; i++)
            moments->scratch[row * width + i] = scale * h[i];
        moments->nonzero_rows += squared_norm > 0;
    }
    add_outer_products(moments->scratch, count, width, moments->directions);
}

void feature_moments_add(FeatureMoments *moments, const float *features, int count) {
    add_scatter(moments, features, count);
    add_directions(moments, features, count);
}

static void centre_and_mirror(FeatureMoments *moments) {
    int width = moments->width;
    for (int i = 0; i < width; i++) {
        for (int j = i; j < width; j++) {
            moments->scatter[i * width + j] -= moments->sum[i] * moments->sum[j] / moments->rows;
            moments->scatter[j * width + i] = moments->scatter[i * width + j];
            moments->directions[j * width + i] = moments->directions[i * width + j];
        }
    }
}

// The mean of ‖h̃ − its projection‖², for the span of those orthonormal rows whose weight is not negligible.
static double distance_from_span(const FeatureMoments *moments, const double *basis, const double *weights,
                                 int count) {
    double inside = 0;
    for (int i = 0; i < count && weights[i] > NEGLIGIBLE * weights[0]; i++)
        inside += quadratic_form(moments->directions, moments->width, basis + i * moments->width);
    return moments->nonzero_rows > 0 ? fmax(1 - inside / moments->nonzero_rows, 0) : NAN;
}

static void gram_of_rows(const float *weight, int n, int width, double *gram) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < width; k++)
                gram[i * n + j] += (double)weight[i * width + k] * weight[j * width + k];
}

// From the eigenpairs of WWᵀ, an orthonormal basis [count][width] of W's rows.
static void row_basis(const float *weight, int n, int width, const double *values, const double *vectors,
                      int count, double *basis) {
    for (int i = 0; i < count && values[i] > 0; i++) {
        for (int k = 0; k < width; k++) {
            double sum = 0;
            for (int j = 0; j < n; j++)
                sum += vectors[i * n + j] * weight[j * width + k];
            basis[i * width + k] = sum / sqrt(values[i]);
        }
    }
}

// The cosine between WWᵀ and Σ^(1/2) − sI has one stationary point in s = √γ, so three values are compared.
static double distance_from_solution(const double *gram, const double *values, const double *vectors, int n) {
    double along[MAX_TARGETS]; // of WWᵀ, along each of the vectors
    double gram_norm = 0, gram_trace = 0, overlap = 0, trace = 0, root_trace = 0;
    for (int i = 0; i < n * n; i++)
        gram_norm = hypot(gram_norm, gram[i]);
    for (int i = 0; i < n; i++) {
        gram_trace += gram[i * n + i];
        along[i] = quadratic_form(gram, n, vectors + i * n);
        overlap += sqrt(values[i]) * along[i];
        trace += values[i];
        root_trace += sqrt(values[i]);
    }
    double limit = sqrt(values[n - 1]) * (1 - 1e-7);
    double stationary = (gram_trace * trace - overlap * root_trace) / (gram_trace * root_trace - overlap * n);
    double shifts[] = {0, limit, fmin(fmax(stationary, 0), limit)}, least = NAN;
    for (int k = 0; k < COUNT_OF(shifts); k++) {
        double product = 0, norm = 0;
        for (int i = 0; i < n; i++) {
            double shifted = sqrt(values[i]) - shifts[k];
            product += shifted * along[i];
            norm = hypot(norm, shifted);
        }
        least = fmin(least, 2 - 2 * product / (norm * gram_norm));
    }
    return least < 0 ? 0 : least;
}

Status collapse_measure(FeatureMoments *moments, const float *last_weight, const double *covariance, int n,
                        Arena *arena, double nrc[COLLAPSE_MEASURES], Error *error) {
    int width = moments->width, count = MIN(n, width);
    double *values = ARENA_NEW(arena, double, n), *vectors = ARENA_NEW(arena, double, n *n);
    double *gram = ARENA_NEW(arena, double, n *n), *basis = ARENA_NEW(arena, double, count *width);
    if (!values || !vectors || !gram || !basis)
        return NO_MEMORY(error);

    centre_and_mirror(moments);
    TRY(largest_eigenpairs(moments->scatter, width, count, values, basis, error));
    nrc[0] = distance_from_span(moments, basis, values, count);

    gram_of_rows(last_weight, n, width, gram);
    TRY(largest_eigenpairs(gram, n, count, values, vectors, error));
    row_basis(last_weight, n, width, values, vectors, count, basis);
    nrc[1] = distance_from_span(moments, basis, values, count);

    TRY(largest_eigenpairs(covariance, n, n, values, vectors, error));
    nrc[2] = n > 1 ? distance_from_solution(gram, values, vectors, n) : NAN;
    return STATUS_OK;
}
