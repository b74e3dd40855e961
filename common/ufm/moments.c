#include "common/ufm/moments.h"

#include "common/ufm/linear.h"

#include <math.h>

enum { ROWS_AT_ONCE = 256 };

// Added to each variance, as a share of it, so that dependent inputs have a positive definite covariance.
static const double VARIANCE_SLACK = 1e-11;

static void measure_means(Columns columns, double *means) {
    for (size_t row = 0; row < (size_t)columns.rows; row++)
        for (int i = 0; i < columns.count; i++)
            means[i] += columns.first[row * columns.stride + i];
    for (int i = 0; i < columns.count; i++)
        means[i] /= columns.rows;
}

// The rows of `deviations` lie `pitch` apart.
static void subtract_means(Columns block, const double *means, double *deviations, int pitch) {
    for (size_t row = 0; row < (size_t)block.rows; row++)
        for (int i = 0; i < block.count; i++)
            deviations[row * pitch + i] = block.first[row * block.stride + i] - means[i];
}

Status joint_covariance(Columns left, Columns right, Arena *arena, double **covariance, Error *error) {
    int size = left.count + right.count;
    double *sums = *covariance = ARENA_NEW(arena, double, size *size);
    double *means = ARENA_NEW(arena, double, size);
    double *deviations = ARENA_NEW(arena, double, ROWS_AT_ONCE *size);
    if (!sums || !means || !deviations)
        return NO_MEMORY(error);
    measure_means(left, means);
    measure_means(right, means + left.count);
    for (int first = 0; first < left.rows; first += ROWS_AT_ONCE) {
        Columns block = columns_from_row(left, first, ROWS_AT_ONCE);
        subtract_means(block, means, deviations, size);
        subtract_means(columns_from_row(right, first, ROWS_AT_ONCE), means + left.count,
                       deviations + left.count, size);
        add_outer_products(deviations, block.rows, size, sums);
    }
    for (int i = 0; i < size; i++) {
        for (int j = i; j < size; j++) {
            sums[i * size + j] /= left.rows;
            sums[j * size + i] = sums[i * size + j];
        }
    }
    return STATUS_OK;
}

// Raw inputs come in any units, which only the graded method takes without losing the small ones.
static Status find_axes(const double *joint, Arena *arena, Moments *moments, Error *error) {
    int inputs = moments->inputs, size = inputs + moments->targets;
    double *covariance = ARENA_NEW(arena, double, inputs *inputs);
    if (!covariance)
        return NO_MEMORY(error);
    for (int i = 0; i < inputs; i++) {
        for (int j = 0; j < inputs; j++)
            covariance[i * inputs + j] = joint[i * size + j];
        // A constant input varies with nothing, so any variance will do for it.
        double variance = joint[i * size + i];
        covariance[i * inputs + i] = variance > 0 ? variance * (1 + VARIANCE_SLACK) : 1;
    }
    return graded_eigenpairs(covariance, inputs, moments->variances, moments->axes, error);
}

Status moments_measure(TrainingRows rows, Arena *arena, Moments *moments, Error *error) {
    int inputs = rows.inputs.count, n = rows.targets.count;
    *moments = (Moments){.inputs = inputs,
                         .targets = n,
                         .axes = ARENA_NEW(arena, double, inputs *inputs),
                         .variances = ARENA_NEW(arena, double, inputs),
                         .cross = ARENA_NEW(arena, double, n *inputs),
                         .target_covariance = ARENA_NEW(arena, double, n *n),
                         .error_map = rows.error_map};
    if (!moments->axes || !moments->variances || !moments->cross || !moments->target_covariance)
        return NO_MEMORY(error);
    double *joint;
    TRY(joint_covariance(rows.inputs, rows.targets, arena, &joint, error));
    TRY(find_axes(joint, arena, moments, error));
    for (int target = 0; target < n; target++) {
        const double *of_target = joint + (inputs + target) * (inputs + n);
        for (int axis = 0; axis < inputs; axis++)
            moments->cross[target * inputs + axis] =
                dot_product(moments->axes + axis * inputs, of_target, inputs);
        for (int other = 0; other < n; other++)
            moments->target_covariance[target * n + other] = of_target[inputs + other];
    }
    return STATUS_OK;
}

double reported_mse(const double *residual_covariance, const double *error_map, int n) {
    double mse = 0;
    for (int i = 0; i < n; i++)
        mse += error_map ? quadratic_form(residual_covariance, n, error_map + i * n)
                         : residual_covariance[i * n + i];
    return mse < 0 ? 0 : mse; // an exact fit can round to either side
}
