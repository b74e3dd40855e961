#include "coordinator/plan/check.h"

#include "common/job/architecture.h"
#include "common/job/holdout.h"
#include "common/ufm/transform.h"
#include "coordinator/plan/grid.h"

#define WHERE_IS(key) grid_where(sweep, key, point->of[key])
#define ADD_VALIDATION "add `validation: 0.2` or `folds: 5` to the grid"

Status check_held_out_rows(const Sweep *sweep, const Settings *point, const DatasetInfo *dataset,
                           Error *error) {
    const double *of = point->of;
    int rows = dataset->rows[SPLIT_TRAIN], held = job_held_out(&(Job){.settings = *point}, dataset).count;
    if (of[KEY_FOLDS] > 1 && of[KEY_VALIDATION] > 0)
        return BAD_INPUT(error, "%s: `folds` and `validation` each hold rows out; keep one of the two",
                         WHERE_IS(KEY_FOLDS));
    if (of[KEY_FOLDS] > rows)
        return BAD_INPUT(error, "%s: '%s' has %s, too few for %.0f folds; lower `folds`", WHERE_IS(KEY_FOLDS),
                         dataset->name, format_count(rows, "training row").text, of[KEY_FOLDS]);
    if (of[KEY_FOLDS] > dataset_most_folds(dataset))
        return BAD_INPUT(error,
                         "%s: the training rows of '%s' are in %s, too few for %.0f folds; lower `folds`",
                         WHERE_IS(KEY_FOLDS), dataset->name,
                         format_count(dataset_most_folds(dataset), "group").text, of[KEY_FOLDS]);
    if (of[KEY_VALIDATION] > 0 && (held == 0 || held == rows))
        return BAD_INPUT(error, "%s: a share of %.12g of the %s of '%s' holds out %s; %s",
                         WHERE_IS(KEY_VALIDATION), of[KEY_VALIDATION],
                         format_count(rows, "training row").text, dataset->name, held ? "all" : "none",
                         held ? "lower it" : "raise it, or use `folds`");
    if (held > 0 || of[KEY_FOLDS] > 1)
        return STATUS_OK;
    if (of[KEY_STOP] == STOP_VALIDATION)
        return BAD_INPUT(error, "%s: `stop: validation` needs validation rows; " ADD_VALIDATION,
                         WHERE_IS(KEY_STOP));
    if (sweep->search.halving)
        return BAD_INPUT(error,
                         "%s: halving judges by validation error, and jobs on '%s' have no validation "
                         "rows; " ADD_VALIDATION,
                         sweep->search.halving_where, dataset->name);
    if (sweep->search.ensemble)
        return BAD_INPUT(error,
                         "%s: it is picked on validation rows, and jobs on '%s' have none; " ADD_VALIDATION,
                         sweep->search.ensemble_where, dataset->name);
    return STATUS_OK;
}

static Status check_preprocessing(const Spectrum *spectrum, const Job *job, JobContext context,
                                  Error *error) {
    Preprocessing preprocessing = setting_int(&job->settings, KEY_PREPROCESSING);
    const Schema *schema = &context.dataset->schema;
    bool whitens_several = preprocessing == PREPROCESSING_WHITEN && job_outputs(job, context.dataset) > 1;
    for (int i = 0; whitens_several && i < schema->target_names.count; i++)
        if (schema->targets[i].has_gaps)
            return BAD_INPUT(error,
                             "it mixes the targets, and '%s' has gaps; use normalize, or drop_bad_rows",
                             schema->target_names.items[i]);
    // Any fold may lack a target's few changes. The target is then predicted as the constant that it was.
    if (!whitens_several && job_held_out(job, context.dataset).count > 0)
        return STATUS_OK;
    if (job->target == ALL_TARGETS)
        return preprocessing_check(spectrum, preprocessing, context.dataset->schema.target_names, error);
    double variance = spectrum_variance(spectrum, job->target), one = 1;
    Spectrum alone = {
        .n = 1, .covariance = &variance, .correlation_eigenvalues = &one, .correlation_eigenvectors = &one};
    return preprocessing_check(&alone, preprocessing,
                               (TextList){context.dataset->schema.target_names.items + job->target, 1},
                               error);
}

static Status check_init(const Shape *shape, JobContext context, Error *error) {
    const Shape *has = &context.init->shape;
    bool resnet = shape->architecture.kind == ARCHITECTURE_RESNET18;
    if (has->embedded != shape->embedded)
        return BAD_INPUT(error, "%s embeds %s, but a job on '%s' embeds %d; set `embedding` to match",
                         context.init->name, format_count(has->embedded, "input").text, context.dataset->name,
                         shape->embedded);
    if (architecture_equal(&has->architecture, &shape->architecture) &&
        (resnet || (has->inputs == shape->inputs && has->outputs == shape->outputs)))
        return STATUS_OK;
    if (has->architecture.kind != shape->architecture.kind)
        return BAD_INPUT(
            error,
            "%s is a %s network, but a job on '%s' needs %s; give `init` in a rule for the jobs that it fits",
            context.init->name, architecture_name(&has->architecture).text, context.dataset->name,
            architecture_name(&shape->architecture).text);
    return BAD_INPUT(
        error,
        "%s is a %s network from %d inputs to %d outputs, but a job on '%s' needs %s from %d to %d; "
        "set `architecture` to match, or give `init` in a rule for the jobs that it fits",
        context.init->name, architecture_name(&has->architecture).text, has->inputs, has->outputs,
        context.dataset->name, architecture_name(&shape->architecture).text, shape->inputs, shape->outputs);
}

static Status check_network_fits_inputs(JobContext context, Error *error) {
    const DatasetInfo *dataset = context.dataset;
    bool resnet = context.architecture->kind == ARCHITECTURE_RESNET18;
    if (resnet && !dataset_has_images(dataset))
        return BAD_INPUT(error,
                         "resnet18 needs images (N x H x W x 3, uint8), but the inputs of '%s' are columns "
                         "of numbers; give it an MLP, such as 256x3",
                         dataset->name);
    if (!resnet && dataset_has_images(dataset))
        return BAD_INPUT(error,
                         "%s needs columns of numbers, but the inputs of '%s' are images; give it "
                         "`architecture: resnet18`",
                         architecture_name(context.architecture).text, dataset->name);
    return STATUS_OK;
}

static Status check_batch_norm(const Job *job, const DatasetInfo *dataset, Error *error) {
    ImageSize size = dataset->images.resized;
    int batch = job_batch_size(job, dataset), rows = job_train_rows(job, dataset);
    int last = (rows - 1) % batch + 1, least = resnet_smallest_batch(size);
    if (last >= least)
        return STATUS_OK;
    return BAD_INPUT(error,
                     "batch norm needs %d images in a batch at %d x %d pixels, but the %s of '%s' in batches "
                     "of %d end with a batch of %d; change batch_size, train_rows or image_size",
                     least, size.height, size.width, format_count(rows, "training row").text, dataset->name,
                     batch, last);
}

Status check_job(const Sweep *sweep, const Settings *point, const Job *job, JobContext context,
                 const Spectrum *spectrum, Error *error) {
    Shape shape = job_shape(job, context);
    TRY_IN(check_network_fits_inputs(context, error), error, "%s", WHERE_IS(KEY_ARCHITECTURE));
    if (dataset_has_images(context.dataset))
        TRY_IN(check_batch_norm(job, context.dataset, error), error, "%s", WHERE_IS(KEY_BATCH_SIZE));
    if (dataset_has_images(context.dataset) && point->of[KEY_OPTIMIZER] == OPTIMIZER_MUON)
        return BAD_INPUT(error, "%s: muon is for MLPs; give resnet18 sgd, adam or adamw",
                         WHERE_IS(KEY_OPTIMIZER));
    if (shape.embedded && shape_layer(&shape, 0).inputs > MAX_WIDTH)
        return BAD_INPUT(error, "%s: it makes %s of those of '%s', and the limit is %s",
                         WHERE_IS(KEY_EMBEDDING), format_count(shape_layer(&shape, 0).inputs, "input").text,
                         context.dataset->name, format_count(MAX_WIDTH, "").text);
    if (shape_parameter_count(&shape) > MAX_PARAMETERS)
        return BAD_INPUT(error, "%s: %s has %s, and the limit is %s", WHERE_IS(KEY_ARCHITECTURE),
                         architecture_name(context.architecture).text,
                         format_count((double)shape_parameter_count(&shape), "parameter").text,
                         format_count(MAX_PARAMETERS, "").text);
    TRY_IN(check_preprocessing(spectrum, job, context, error), error, "%s: cannot %s '%s'%s",
           WHERE_IS(KEY_PREPROCESSING), key_format(KEY_PREPROCESSING, point->of[KEY_PREPROCESSING]).text,
           context.dataset->name,
           job_held_out(job, context.dataset).count ? " without its validation rows" : "");
    if (context.init)
        TRY_IN(check_init(&shape, context, error), error, "%s", WHERE_IS(KEY_INIT));
    return STATUS_OK;
}
