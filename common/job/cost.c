#include "common/job/cost.h"

#include "common/job/curve.h"

#include <math.h>

// Gathering a row, activations and the like, as operations of a large matrix product.
enum { OVERHEAD_AN_ACTIVATION = 50, OVERHEAD_A_ROW = 600, OVERHEAD_A_STEP = 50000, OVERHEAD_A_JOB = 5000000 };

enum { COST_OF_A_WAVE = 25 };

// What one row costs on its way forward.
typedef struct {
    double work;
    double floats; // kept for the way back, and their gradients
} RowCost;

static RowCost mlp_row_cost(const Shape *shape) {
    double units = shape->inputs + shape->outputs;
    for (int i = 0; i < shape->architecture.depth; i++)
        units += shape->architecture.widths[i];
    return (RowCost){2 * (double)shape_parameter_count(shape) +
                         COST_OF_A_WAVE * EMBEDDING_WAVES * shape->embedded + OVERHEAD_A_ROW / 3.0,
                     2 * units};
}

// Only a few layers' gradients are held at once.
static RowCost resnet_row_cost(const Shape *shape, ImageSize size) {
    ResnetPass pass = resnet_pass(size, shape->outputs);
    double activations = (double)pass.activations;
    return (RowCost){2 * pass.multiply_adds + OVERHEAD_AN_ACTIVATION * activations, 1.5 * activations};
}

// Products of the targets are taken in float64 and in a fixed order. These are for one multiply-add of each
// kind.
enum { COST_OF_ORDERED_SUM = 20, COST_OF_ERROR_MAP = 30, COST_OF_SPECTRA = 80, COST_OF_WHITENING = 240 };

// Their covariance, its decompositions and the transform, which outweigh training if there are very many.
static double target_work(const Job *job, const DatasetInfo *dataset) {
    double n = job_outputs(job, dataset), rows = dataset->rows[SPLIT_TRAIN];
    if (!job_needs_covariance(job, dataset))
        return 0;
    double work = COST_OF_ORDERED_SUM * rows * n * n / 2 + COST_OF_SPECTRA * n * n * n;
    if (job->settings.of[KEY_PREPROCESSING] == PREPROCESSING_WHITEN)
        work +=
            COST_OF_ORDERED_SUM * (rows + dataset->rows[SPLIT_TEST]) * n * n + COST_OF_WHITENING * n * n * n;
    return work;
}

// Undoing the preprocessing of a row's errors.
static double error_map_work(const Job *job, const DatasetInfo *dataset) {
    double n = job_outputs(job, dataset);
    return COST_OF_ERROR_MAP * n * (job->settings.of[KEY_PREPROCESSING] == PREPROCESSING_WHITEN ? n : 1);
}

// The Newton-Schulz steps, as measured. On a long matrix they work on its short side alone.
static double muon_work(const Job *job, const Shape *shape) {
    double work = 0;
    for (int i = 0; job->settings.of[KEY_OPTIMIZER] == OPTIMIZER_MUON && i < shape->architecture.depth; i++) {
        Layer layer = shape_layer(shape, i);
        double shorter = fmin(layer.inputs + 1, layer.outputs),
               longer = fmax(layer.inputs + 1, layer.outputs);
        work += 2 * shorter * shorter * fmin(8 * longer + 3.2 * shorter, 1.7 * longer + 12.5 * shorter);
    }
    return work;
}

JobCost job_cost(const Job *job, JobContext context) {
    const DatasetInfo *dataset = context.dataset;
    Shape shape = job_shape(job, context);
    shape.outputs = dataset->schema.target_names.count; // so that jobs which can share a pack cost the same
    RowCost row = shape.architecture.kind == ARCHITECTURE_RESNET18
                      ? resnet_row_cost(&shape, dataset->images.resized)
                      : mlp_row_cost(&shape);
    double parameters = (double)shape_parameter_count(&shape);
    double rows = job_train_rows(job, dataset),
           all_rows = (double)dataset->rows[SPLIT_TRAIN] + dataset->rows[SPLIT_TEST];
    bool keeps_best = job->settings.of[KEY_STOP] == STOP_VALIDATION;
    double validation = keeps_best ? row.work * (dataset->rows[SPLIT_TRAIN] - rows) : 0;
    double copies = 4 + (job_optimizer_slots(job) > 1) + keeps_best;
    double batch = job_batch_size(job, dataset), width = shape_feature_count(&shape);
    double collapse = rows * (row.work + 6 * width * width) + 10 * pow(width, 3);
    return (JobCost){
        .step = (3 * row.work * rows + validation) / ceil(rows / batch) + 10 * parameters +
                muon_work(job, &shape) + OVERHEAD_A_STEP,
        .evaluation = (row.work + error_map_work(job, dataset)) * all_rows,
        .finish = OVERHEAD_A_JOB + 200 * parameters + (takes_diagnostics(&job->settings) ? collapse : 0) +
                  target_work(job, dataset),
        .parameters = parameters,
        .memory = sizeof(float) * (copies * parameters + batch * row.floats + all_rows * shape.outputs),
    };
}

double job_work_between(const Job *job, JobContext context, int64_t first_step, int64_t last_step) {
    JobCost cost = job_cost(job, context);
    int points = takes_diagnostics(&job->settings)
                     ? curve_point_count(last_step / job_batches(job, context.dataset))
                     : 1;
    double left = (double)(last_step - first_step);
    return left * cost.step + (1 + (points - 1) * left / fmax((double)last_step, 1)) * cost.evaluation +
           cost.finish;
}

// Threads take panels of a layer's outputs, and meet after each product.
enum { COLUMNS_A_THREAD = 128, LEAST_MULTIPLY_ADDS_A_THREAD = 1 << 20 };

int job_most_threads(const Job *job, JobContext context) {
    const Architecture *architecture = context.architecture;
    double rows = job_batch_size(job, context.dataset), inputs = context.dataset->schema.feature_count,
           most = 1;
    for (int i = 0; architecture->kind == ARCHITECTURE_MLP && i < architecture->depth; i++) {
        double width = architecture->widths[i];
        most =
            fmax(most, fmin(width / COLUMNS_A_THREAD, rows * inputs * width / LEAST_MULTIPLY_ADDS_A_THREAD));
        inputs = width;
    }
    return (int)most;
}

Status gauge_rate(const Gauge *gauge, Job job, JobContext context, int together, double *rate, Error *error) {
    double seconds;
    job.settings.of[KEY_STOP] = STOP_NEVER; // the steps are timed without validation
    TRY(gauge->time_step(gauge, &job, context, together, &seconds, error));
    *rate = job_cost(&job, context).step / seconds;
    return STATUS_OK;
}
