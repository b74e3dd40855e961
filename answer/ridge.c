// With a row as [x 1 y], each fold is summed up once as its matrix of products. Every fit, and every error on
// a fold, then comes from those alone.
#include "answer/ridge.h"

#include "common/base/macros.h"
#include "common/job/holdout.h"
#include "common/model/fit.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { FOLDS = 5, ROWS_AT_ONCE = 128, MOST_RISES = 2 };

// Penalties are the rows' total weight times these powers of ten: by halves, or by wholes in a wide table.
enum { LEAST_POWER = -9, MOST_POWER = 2, WIDE = 400 };

static const double MOST_PRODUCTS = 2e11;

// Far inputs are taken as they are only if that leaves no more than this share of the error.
static const double CLEARLY_LOWER = 0.9;

typedef struct {
    int rows, inputs, targets, folds;
    RowRange held_out[FOLDS];
    const float *x, *y, *row_weights;
    double *products[FOLDS + 1]; // of each fold and then of all rows; [size][size], lower triangles
    double *block, *system, *trial, *fitted, *errors, *least_errors;
    double *weights[FOLDS + 1]; // without each fold and then of all rows; [targets][inputs + 1]
} Problem;

// Some neighbouring targets that are known in the same rows.
typedef struct {
    int first, count;
} Group;

static int count_unknowns(const Problem *problem) {
    return problem->inputs + 1;
}

static void sum_products(const Problem *problem, Group group, RowRange range, double *products) {
    int d = problem->inputs, size = d + 1 + group.count;
    memset(products, 0, sizeof(double) * size * size);
    for (int first = range.first, end = first + range.count; first < end; first += ROWS_AT_ONCE) {
        double *out = problem->block;
        for (size_t row = (size_t)first; row < (size_t)MIN(first + ROWS_AT_ONCE, end); row++) {
            const float *y = problem->y + row * problem->targets + group.first;
            if (isnan(*y))
                continue;
            double root = problem->row_weights ? sqrt((double)problem->row_weights[row]) : 1;
            for (int i = 0; i < d; i++)
                *out++ = root * problem->x[row * d + i];
            *out++ = root;
            for (int i = 0; i < group.count; i++)
                *out++ = root * y[i];
        }
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, (int)((out - problem->block) / size), 1,
                    problem->block, size, 1, products, size);
    }
}

// trial [targets][unknowns], from all rows but those of `fold`, which may be `folds` for none.
static bool solve(const Problem *problem, Group group, int fold, double penalty, double *trial) {
    size_t m = (size_t)count_unknowns(problem), size = m + group.count;
    const double *all = problem->products[problem->folds], *own = problem->products[fold];
    double left_out = fold < problem->folds;
    for (size_t j = 0; j < m; j++) {
        for (size_t i = j; i < m; i++)
            problem->system[j * m + i] = all[j * size + i] - left_out * own[j * size + i];
        for (size_t t = 0; t < (size_t)group.count; t++)
            trial[t * m + j] = all[j * size + m + t] - left_out * own[j * size + m + t];
        // The bias is as good as free, but a fold may have all the rows in which a target is known.
        problem->system[j * m + j] += j + 1 < m ? penalty : 1e-12 * penalty;
    }
    return LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', (int)m, group.count, problem->system, (int)m, trial,
                              (int)m) == 0;
}

// |Xw - y|² = wᵀXᵀXw - 2wᵀXᵀy + yᵀy
static void add_errors(const Problem *problem, Group group, int fold, const double *trial) {
    size_t m = (size_t)count_unknowns(problem), size = m + group.count;
    const double *own = problem->products[fold];
    cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, (int)m, group.count, 1, own, (int)size, trial, (int)m,
                0, problem->fitted, (int)m);
    for (size_t t = 0; t < (size_t)group.count; t++) {
        problem->errors[t] += own[(m + t) * (size + 1)];
        for (size_t j = 0; j < m; j++)
            problem->errors[t] += trial[t * m + j] * (problem->fitted[t * m + j] - 2 * own[j * size + m + t]);
    }
}

// False if it was better for no target.
static bool try_penalty(const Problem *problem, Group group, double penalty) {
    size_t m = (size_t)count_unknowns(problem), each = m * group.count;
    memset(problem->errors, 0, sizeof(double) * group.count);
    for (int fold = 0; fold <= problem->folds; fold++) {
        if (!solve(problem, group, fold, penalty, problem->trial + fold * each))
            return false;
        if (fold < problem->folds)
            add_errors(problem, group, fold, problem->trial + fold * each);
    }
    bool improves = false;
    for (int t = 0; t < group.count; t++) {
        if (!(problem->errors[t] < problem->least_errors[t]))
            continue;
        improves = true;
        problem->least_errors[t] = problem->errors[t];
        for (int fold = 0; fold <= problem->folds; fold++)
            memcpy(problem->weights[fold] + (group.first + t) * m, problem->trial + fold * each + t * m,
                   sizeof(double) * m);
    }
    return improves;
}

// Returns the sum of its targets' errors over the folds.
static double fit_group(const Problem *problem, Group group) {
    int m = count_unknowns(problem), size = m + group.count;
    double *all = problem->products[problem->folds];
    memset(all, 0, sizeof(double) * size * size);
    for (int fold = 0; fold < problem->folds; fold++) {
        sum_products(problem, group, problem->held_out[fold], problem->products[fold]);
        cblas_daxpy(size * size, 1, problem->products[fold], 1, all, 1);
    }
    for (int t = 0; t < group.count; t++)
        problem->least_errors[t] = INFINITY;
    double total_weight = all[(m - 1) * (size + 1)];
    bool is_wide = problem->inputs > WIDE;
    for (int halves = 2 * MOST_POWER, rises = 0;
         halves >= 2 * LEAST_POWER && !(is_wide && rises >= MOST_RISES); halves -= 1 + is_wide)
        rises = try_penalty(problem, group, total_weight * pow(10, halves / 2.0)) ? 0 : rises + 1;
    return cblas_dasum(group.count, problem->least_errors, 1) / total_weight;
}

static Group group_from(const Schema *schema, int first) {
    Group group = {first, 1};
    while (!schema->targets[first].has_gaps && first + group.count < schema->target_names.count &&
           !schema->targets[first + group.count].has_gaps)
        group.count++;
    return group;
}

static double count_products(const Schema *schema, double rows) {
    double d = fmin(schema->feature_count, rows), products = rows * d * schema->feature_count;
    for (Group group = {0, 0}; group.first + group.count < schema->target_names.count;) {
        group = group_from(schema, group.first + group.count);
        products += rows * pow(d + group.count, 2) / 2 + 6 * (FOLDS + 1) * d * d * (d / 6 + 2 * group.count);
    }
    return products;
}

static Status make_room(Problem *problem, Arena *arena, Error *error) {
    size_t m = (size_t)count_unknowns(problem), n = (size_t)problem->targets, size = m + n;
    bool complete = true;
    for (int fold = 0; fold <= problem->folds; fold++) {
        problem->products[fold] = ARENA_NEW(arena, double, size *size);
        problem->weights[fold] = ARENA_NEW(arena, double, m *n);
        complete &= problem->products[fold] && problem->weights[fold];
    }
    problem->block = ARENA_NEW(arena, double, ROWS_AT_ONCE *size);
    problem->system = ARENA_NEW(arena, double, m *m);
    problem->trial = ARENA_NEW(arena, double, (FOLDS + 1) * m * n);
    problem->fitted = ARENA_NEW(arena, double, m *n);
    problem->errors = ARENA_NEW(arena, double, n);
    problem->least_errors = ARENA_NEW(arena, double, n);
    return complete && problem->block && problem->system && problem->trial && problem->fitted &&
                   problem->errors && problem->least_errors
               ? STATUS_OK
               : NO_MEMORY(error);
}

// With more inputs than rows, X = LQ for a square L and a Q with orthonormal rows. The fit is then to L, and
// `basis` becomes Q, which takes its weights back to the inputs.
static Status reduce_to_rows(Problem *problem, float *basis, Arena *arena, Error *error) {
    int rows = problem->rows, d = problem->inputs;
    float *square = ARENA_NEW(arena, float, (size_t)rows *rows), *scalars = ARENA_NEW(arena, float, rows);
    if (!square || !scalars || LAPACKE_sgeqrf(LAPACK_COL_MAJOR, d, rows, basis, d, scalars) != 0)
        return NO_MEMORY(error);
    for (size_t row = 0; row < (size_t)rows; row++)
        memcpy(square + row * rows, basis + row * d, sizeof(float) * (row + 1));
    problem->x = square;
    problem->inputs = rows;
    return LAPACKE_sorgqr(LAPACK_COL_MAJOR, d, rows, rows, basis, d, scalars) == 0 ? STATUS_OK
                                                                                   : NO_MEMORY(error);
}

static void take_weights(const Problem *problem, const float *basis, Layer layer, float *weights) {
    for (size_t t = 0; t < (size_t)problem->targets; t++) {
        const double *fitted = problem->weights[problem->folds] + t * count_unknowns(problem);
        float *row = weights + layer.weight_at + t * layer.inputs;
        for (int i = 0; i < problem->inputs; i++) {
            if (basis)
                cblas_saxpy(layer.inputs, (float)fitted[i], basis + (size_t)i * layer.inputs, 1, row, 1);
            else
                row[i] = (float)fitted[i];
        }
        weights[layer.bias_at + t] = (float)fitted[problem->inputs];
    }
}

static void predict_folds(const Problem *problem, const Schema *schema, const Encoder *encoder,
                          float *cells) {
    int d = problem->inputs, n = problem->targets;
    for (int fold = 0; fold < problem->folds; fold++) {
        RowRange range = problem->held_out[fold];
        for (size_t row = (size_t)range.first; row < (size_t)range.first + range.count; row++) {
            float *outputs = cells + row * n;
            for (int i = 0; i <= d; i++)
                problem->block[i] = i < d ? problem->x[row * d + i] : 1;
            cblas_dgemv(CblasRowMajor, CblasNoTrans, n, d + 1, 1, problem->weights[fold], d + 1,
                        problem->block, 1, 0, problem->errors, 1);
            for (int t = 0; t < n; t++) {
                outputs[t] = (float)problem->errors[t];
                outputs[t] = (float)(encoder_target(encoder, outputs, t) - schema->targets[t].offset);
            }
        }
    }
}

static Status pose(const DatasetInfo *dataset, const Samples *samples, Encoder *encoder, float *x,
                   Arena *scratch, Problem *problem, Error *error) {
    const Schema *schema = &dataset->schema;
    TargetChoice choice = {0, samples->target_count, PREPROCESSING_NORMALIZE, .scale = 1};
    TargetFit targets;
    TRY(fit_targets(schema, samples, choice, scratch, &targets, encoder, error));
    encoder_apply(encoder, schema, samples->inputs[SPLIT_TRAIN], samples->rows[SPLIT_TRAIN], x);
    *problem = (Problem){.rows = samples->rows[SPLIT_TRAIN],
                         .inputs = schema->feature_count,
                         .targets = samples->target_count,
                         .folds = MIN(FOLDS, dataset_most_folds(dataset)),
                         .x = x,
                         .y = targets.trained[SPLIT_TRAIN],
                         .row_weights = samples->weights[SPLIT_TRAIN]};
    for (int fold = 0; fold < problem->folds; fold++)
        problem->held_out[fold] = dataset_fold(dataset, fold, problem->folds);
    return STATUS_OK;
}

static Status fit(const DatasetInfo *dataset, const Samples *samples, InputScaling scaling, Arena *arena,
                  Arena *scratch, Ridge *ridge, Error *error) {
    const Schema *schema = &dataset->schema;
    size_t rows = (size_t)samples->rows[SPLIT_TRAIN];
    Shape shape = {.inputs = schema->feature_count, .outputs = samples->target_count};
    Model *model = ARENA_NEW(arena, Model, 1);
    float *weights = ARENA_NEW(arena, float, shape_parameter_count(&shape));
    float *validation = ARENA_NEW(arena, float, rows *shape.outputs);
    float *x = ARENA_NEW(scratch, float, rows *shape.inputs), *basis = (size_t)shape.inputs > rows ? x : NULL;
    if (!model || !weights || !validation || !x)
        return NO_MEMORY(error);
    *model = (Model){.shape = shape, .weights = weights};
    TRY(encoder_start(shape.inputs, shape.outputs, arena, &model->encoder, error));
    TRY(fit_inputs(schema, samples, scaling, &model->encoder, error));
    Problem problem;
    TRY(pose(dataset, samples, &model->encoder, x, scratch, &problem, error));
    if (basis)
        TRY(reduce_to_rows(&problem, basis, scratch, error));
    TRY(make_room(&problem, scratch, error));
    *ridge = (Ridge){model, validation, scaling, .error = 0};
    for (Group group = {0, 0}; group.first + group.count < shape.outputs;) {
        group = group_from(schema, group.first + group.count);
        ridge->error += fit_group(&problem, group);
    }
    take_weights(&problem, basis, shape_layer(&shape, 0), weights);
    predict_folds(&problem, schema, &model->encoder, validation);
    return STATUS_OK;
}

// Whether some training value lies so far past its fence that `robust` flattens it.
static bool has_far_inputs(const Schema *schema, const Samples *samples, const Encoder *encoder) {
    for (size_t row = 0; row < (size_t)samples->rows[SPLIT_TRAIN]; row++) {
        for (int i = 0; i < schema->value_count; i++) {
            const InputRule *rule = &encoder->inputs[i];
            double value;
            feature_column(schema, i, samples->inputs[SPLIT_TRAIN] + row * samples->input_count, 1, &value);
            double z = (value - rule->mean) / rule->scale;
            if (z > rule->high + 2 * rule->reach || z < rule->low - 2 * rule->reach)
                return true;
        }
    }
    return false;
}

static Status fit_with(const DatasetInfo *dataset, const Samples *samples, InputScaling scaling, Arena *arena,
                       Ridge *ridge, Error *error) {
    Arena scratch = {0};
    Status status = fit(dataset, samples, scaling, arena, &scratch, ridge, error);
    arena_free(&scratch);
    return status;
}

Status ridge_fit(const DatasetInfo *dataset, const Samples *samples, Arena *arena, Ridge *ridge,
                 Error *error) {
    *ridge = (Ridge){.scaling = INPUT_SCALING_ROBUST};
    if (dataset_has_images(dataset) || dataset_most_folds(dataset) < 2 ||
        count_products(&dataset->schema, samples->rows[SPLIT_TRAIN]) > MOST_PRODUCTS)
        return STATUS_OK;
    TRY(fit_with(dataset, samples, INPUT_SCALING_ROBUST, arena, ridge, error));
    if (!has_far_inputs(&dataset->schema, samples, &ridge->model->encoder))
        return STATUS_OK;
    Ridge whole;
    TRY(fit_with(dataset, samples, INPUT_SCALING_BOUNDED, arena, &whole, error));
    if (whole.error < CLEARLY_LOWER * ridge->error)
        *ridge = whole;
    return STATUS_OK;
}
