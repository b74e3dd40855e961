// A dataset or an init file is read when the first point needs it, so one that no job uses may be missing.
#include "coordinator/plan/plan.h"

#include "common/base/clock.h"
#include "common/base/signals.h"
#include "common/folder/folder.h"
#include "common/folder/images/digests.h"
#include "common/folder/snapshot.h"
#include "common/model/file.h"
#include "common/sweep/read.h"
#include "coordinator/plan/advice.h"
#include "coordinator/plan/grid.h"

#include <stdlib.h>

typedef struct {
    Plan *plan;
    int *dataset_places, *init_places; // by the sweep's numbers: one more than the place in the manifest
    int job_capacity;
} Planner;

Status cache_choice_check_stop(const CacheChoice *choice, Error *error) {
    if (!stop_signal_received() && clock_now() < choice->deadline)
        return STATUS_OK;
    error_write(error, "stopped while reading images; run it again, with time for a pass over all of them");
    return STATUS_RESUMABLE;
}

static Status attend(void *choice, Error *error) {
    return cache_choice_check_stop(choice, error);
}

static Status read_dataset(Plan *plan, DatasetSpec spec, Dataset *dataset, Error *error) {
    DigestKeeper keeper = {.cache = {plan->cache.folder.text, attend, &plan->cache}};
    ImageDigester digester = digester_of(&keeper);
    spec.digester = &digester;
    return dataset_load(&spec, &plan->data, dataset, error);
}

static TextList copy_names(TextList names, Arena *arena) {
    const char **items = ARENA_NEW(arena, const char *, names.count);
    for (int i = 0; items && i < names.count; i++) {
        items[i] = arena_format(arena, "%s", names.items[i]);
        items = items[i] ? items : NULL;
    }
    return (TextList){items, names.count};
}

static Status load_dataset(Plan *plan, const DatasetSpec *spec, Error *error) {
    Manifest *manifest = &plan->manifest;
    Arena *arena = &manifest->arena;
    Dataset dataset;
    TRY(read_dataset(plan, *spec, &dataset, error));
    for (int i = 0; i < dataset.warnings.count; i++)
        tell_user("warning: '%s': %s", spec->name, dataset.warnings.items[i]);
    int place = manifest->dataset_count++;
    const Samples *samples = &dataset.samples;
    plan->samples[place] = *samples;
    plan->images[place] = dataset.images;
    DatasetInfo *info = &manifest->datasets[place];
    *info = (DatasetInfo){.name = spec->name,
                          .source = arena_format(arena, "%s", spec->path),
                          .test_source = spec->test_path ? spec->test_path : "",
                          .left_out = arena_format(arena, "%s", dataset.left_out),
                          .input_names = copy_names(dataset.input_names, arena),
                          .target_names = copy_names(dataset.target_names, arena),
                          .images = image_info(&dataset, spec->image_size),
                          .reading = arena_format(arena, "%s", dataset.reading)};
    if (!info->source || !info->left_out || !info->reading || !info->input_names.items ||
        !info->target_names.items)
        return NO_MEMORY(error);
    TRY(dataset_info_digest(samples, arena, info, error));
    Columns targets = {samples->targets[SPLIT_TRAIN], samples->rows[SPLIT_TRAIN], samples->target_count,
                       samples->target_count};
    return spectrum_of_columns(targets, 1, arena, &manifest->spectra[place], error);
}

static Status load_init(Plan *plan, int number, Error *error) {
    const InitFile *file = &plan->sweep.inits[number];
    int place = plan->manifest.init_count++;
    Model *model = &plan->inits[place];
    TRY_IN(model_load(file->path, &plan->data, model, error), error, "%s",
           grid_where(&plan->sweep, KEY_INIT, number));
    *model = (Model){.shape = model->shape, .weights = model->weights}; // a job fits its own transforms
    plan->manifest.inits[place] =
        (InitInfo){file->name, model->shape, init_digest(&model->shape, model->weights)};
    return STATUS_OK;
}

// Turns the sweep's numbers for a dataset and an init file into the manifest's.
static Status resolve_references(Planner *planner, Settings *settings, Error *error) {
    Plan *plan = planner->plan;
    int dataset = setting_int(settings, KEY_DATASET), init = setting_int(settings, KEY_INIT);
    if (!planner->dataset_places[dataset]) {
        TRY(load_dataset(plan, &plan->sweep.datasets[dataset], error));
        planner->dataset_places[dataset] = plan->manifest.dataset_count;
    }
    settings->of[KEY_DATASET] = planner->dataset_places[dataset] - 1;
    if (init == NO_INIT)
        return STATUS_OK;
    if (!planner->init_places[init]) {
        TRY(load_init(plan, init, error));
        planner->init_places[init] = plan->manifest.init_count;
    }
    settings->of[KEY_INIT] = planner->init_places[init] - 1;
    return STATUS_OK;
}

static Status check_preprocessing(const Manifest *manifest, const Job *job, JobContext context,
                                  Error *error) {
    const Spectrum *spectrum = &manifest->spectra[setting_int(&job->settings, KEY_DATASET)];
    Preprocessing preprocessing = setting_int(&job->settings, KEY_PREPROCESSING);
    if (job->target == ALL_TARGETS)
        return preprocessing_check(spectrum, preprocessing, context.dataset->target_names, error);
    double variance = spectrum_variance(spectrum, job->target), one = 1;
    Spectrum alone = {
        .n = 1, .covariance = &variance, .correlation_eigenvalues = &one, .correlation_eigenvectors = &one};
    return preprocessing_check(&alone, preprocessing,
                               (TextList){context.dataset->target_names.items + job->target, 1}, error);
}

static Status check_init(const Shape *shape, JobContext context, Error *error) {
    const Shape *has = &context.init->shape;
    bool resnet = shape->architecture.kind == ARCHITECTURE_RESNET18;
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
    int batch = job_batch_size(job, dataset), rows = dataset->rows[SPLIT_TRAIN];
    int last = (rows - 1) % batch + 1, least = resnet_smallest_batch(size);
    if (last >= least)
        return STATUS_OK;
    return BAD_INPUT(error,
                     "batch norm needs %d images in a batch at %d x %d pixels, but the %s of '%s' in batches "
                     "of %d end with a batch of %d; change batch_size, train_rows or image_size",
                     least, size.height, size.width, format_count(rows, "training row").text, dataset->name,
                     batch, last);
}

static Status check_job(const Plan *plan, const Settings *point, const Job *job, JobContext context,
                        Error *error) {
    const Sweep *sweep = &plan->sweep;
    Shape shape = job_shape(job, context);
    TRY_IN(check_network_fits_inputs(context, error), error, "%s",
           grid_where(sweep, KEY_ARCHITECTURE, point->of[KEY_ARCHITECTURE]));
    if (dataset_has_images(context.dataset))
        TRY_IN(check_batch_norm(job, context.dataset, error), error, "%s",
               grid_where(sweep, KEY_BATCH_SIZE, point->of[KEY_BATCH_SIZE]));
    if (shape_parameter_count(&shape) > MAX_PARAMETERS)
        return BAD_INPUT(error, "%s: %s has %s, and the limit is %s",
                         grid_where(sweep, KEY_ARCHITECTURE, point->of[KEY_ARCHITECTURE]),
                         architecture_name(context.architecture).text,
                         format_count((double)shape_parameter_count(&shape), "parameter").text,
                         format_count(MAX_PARAMETERS, "").text);
    TRY_IN(check_preprocessing(&plan->manifest, job, context, error), error, "%s: cannot %s '%s'",
           grid_where(sweep, KEY_PREPROCESSING, point->of[KEY_PREPROCESSING]),
           key_format(KEY_PREPROCESSING, point->of[KEY_PREPROCESSING]).text, context.dataset->name);
    if (context.init)
        TRY_IN(check_init(&shape, context, error), error, "%s",
               grid_where(sweep, KEY_INIT, point->of[KEY_INIT]));
    return STATUS_OK;
}

static Status add_job(Planner *planner, const Job *job, Error *error) {
    Manifest *manifest = &planner->plan->manifest;
    if (manifest->job_count == MAX_JOBS)
        return BAD_INPUT(error, "%s: with one job for each target, it has more than %s",
                         planner->plan->sweep.grid_where, format_count(MAX_JOBS, "job").text);
    if (manifest->job_count == planner->job_capacity) {
        planner->job_capacity = 2 * planner->job_capacity + 64;
        Job *jobs = realloc(manifest->jobs, sizeof(Job) * planner->job_capacity);
        if (!jobs)
            return NO_MEMORY(error);
        manifest->jobs = jobs;
    }
    manifest->jobs[manifest->job_count++] = *job;
    return STATUS_OK;
}

static Status add_point(void *self, const Settings *point, Error *error) {
    Planner *planner = self;
    Job job = {.settings = *point};
    TRY(resolve_references(planner, &job.settings, error));
    JobContext context = manifest_context(&planner->plan->manifest, &job);
    bool single = point->of[KEY_TASK] == TASK_SINGLE;
    for (int i = 0; i < (single ? context.dataset->target_names.count : 1); i++) {
        job.target = single ? i : ALL_TARGETS;
        TRY(check_job(planner->plan, point, &job, context, error));
        job_identify(&job, context);
        TRY(add_job(planner, &job, error));
    }
    return STATUS_OK;
}

static Status expand(Plan *plan, Error *error) {
    Sweep *sweep = &plan->sweep;
    Manifest *manifest = &plan->manifest;
    *manifest = (Manifest){.name = sweep->name,
                           .text = sweep->text,
                           .overrides = sweep->overrides,
                           .architecture_count = sweep->architecture_count,
                           .architectures = sweep->architectures};
    manifest->datasets = ARENA_NEW(&manifest->arena, DatasetInfo, sweep->dataset_count);
    manifest->spectra = ARENA_NEW(&manifest->arena, Spectrum, sweep->dataset_count);
    manifest->inits = ARENA_NEW(&manifest->arena, InitInfo, sweep->init_count);
    plan->samples = ARENA_NEW(&plan->data, Samples, sweep->dataset_count);
    plan->images = ARENA_NEW(&plan->data, ImageList, sweep->dataset_count);
    plan->inits = ARENA_NEW(&plan->data, Model, sweep->init_count);
    Planner planner = {plan, ARENA_NEW(&plan->data, int, sweep->dataset_count),
                       ARENA_NEW(&plan->data, int, sweep->init_count), 0};
    if (!manifest->datasets || !manifest->spectra || !manifest->inits || !plan->samples || !plan->inits ||
        !plan->images || !planner.dataset_places || !planner.init_places)
        return NO_MEMORY(error);
    return grid_expand(sweep, add_point, &planner, error);
}

Status plan_make(const char *source, TextList overrides, const CacheChoice *cache, Plan *plan, Error *error) {
    *plan = (Plan){.stored = path_is_folder(source), .cache = *cache};
    if (plan->stored && overrides.count > 0)
        return BAD_INPUT(
            error, "--set changes a sweep file, and %s is an output folder; give the sweep file, with -o %s",
            source, source);
    if (plan->stored)
        return folder_load_manifest(source, &plan->manifest, error);
    TRY(sweep_read(source, overrides, &plan->sweep, error));
    TRY(expand(plan, error));
    advise_on_inits(&plan->manifest);
    return advise_on_data(&plan->manifest, plan->samples, error);
}

Status plan_store(Plan *plan, const char *folder, Error *error) {
    const Manifest *manifest = &plan->manifest;
    if (plan->stored)
        return STATUS_OK;
    for (int i = 0; i < manifest->dataset_count; i++)
        TRY(snapshot_save(folder, &manifest->datasets[i], &plan->samples[i], error));
    for (int i = 0; i < manifest->init_count; i++)
        TRY(model_save(folder_init_path(folder, manifest->inits[i].digest).text, &plan->inits[i], error));
    if (!manifest_has_images(manifest))
        arena_free(&plan->data);
    plan->samples = NULL;
    plan->inits = NULL;
    return folder_save_manifest(folder, manifest, error);
}

void plan_free(Plan *plan) {
    manifest_free(&plan->manifest);
    sweep_free(&plan->sweep);
    arena_free(&plan->data);
}
