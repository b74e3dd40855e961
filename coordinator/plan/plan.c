// A dataset or an init file is read when the first point needs it, so one that no job uses may be missing.
#include "coordinator/plan/plan.h"

#include "common/base/clock.h"
#include "common/base/map.h"
#include "common/base/signals.h"
#include "common/folder/folder.h"
#include "common/folder/images/digests.h"
#include "common/folder/snapshot.h"
#include "common/job/hash.h"
#include "common/job/holdout.h"
#include "common/model/file.h"
#include "common/sweep/read.h"
#include "coordinator/plan/check.h"
#include "coordinator/plan/grid.h"
#include "coordinator/plan/warnings.h"

typedef struct {
    Plan *plan;
    int *dataset_places, *init_places; // by the sweep's numbers: one more than the place in the manifest
    Spectrum *spectra;                 // of the rows that are left when some are held out
    Map spectrum_places;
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

static Status load_dataset(Plan *plan, const DatasetSpec *spec, Error *error) {
    Manifest *manifest = &plan->manifest;
    Arena *arena = &manifest->arena;
    if (plan->loaded) {
        manifest->dataset_count = 1;
        manifest->datasets[0] = plan->loaded->info;
        manifest->spectra[0] = plan->loaded->spectrum;
        plan->samples[0] = plan->loaded->samples;
        return STATUS_OK;
    }
    Dataset dataset;
    TRY(read_dataset(plan, *spec, &dataset, error));
    for (int i = 0; i < dataset.remarks.count; i++)
        tell_user("note: '%s': %s", spec->name, dataset.remarks.items[i]);
    int place = manifest->dataset_count++;
    const Samples *samples = &dataset.samples;
    plan->samples[place] = *samples;
    plan->images[place] = dataset.images;
    TRY(dataset_info_make(spec, &dataset, arena, &manifest->datasets[place], error));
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
    *model = (Model){.shape = model->shape,
                     .weights = model->weights,
                     .activation = model->activation,
                     .names_activation = model->names_activation}; // a job fits its own transforms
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

static Status add_job(Planner *planner, const Job *job, Error *error) {
    Manifest *manifest = &planner->plan->manifest;
    if (manifest->job_count == MAX_JOBS)
        return BAD_INPUT(error, "%s: with one job for each target and fold, it has more than %s",
                         planner->plan->sweep.grid_where, format_count(MAX_JOBS, "job").text);
    return manifest_add_job(manifest, job, error);
}

// The sweep need not repeat an init file's activation, and may not contradict it.
static Status follow_init(const Plan *plan, Settings *settings, Error *error) {
    int place = setting_int(settings, KEY_INIT);
    const Model *init = place == NO_INIT ? NULL : &plan->inits[place];
    double *activation = &settings->of[KEY_ACTIVATION];
    if (!init || !init->names_activation || *activation == (int)init->activation ||
        init->shape.architecture.kind != ARCHITECTURE_MLP)
        return STATUS_OK;
    if (grid_sets(&plan->sweep, KEY_ACTIVATION))
        return BAD_INPUT(error,
                         "%s: %s was trained with %s, not %s; take `activation` out, or give `init` in a "
                         "rule for the jobs that it fits",
                         grid_where(&plan->sweep, KEY_ACTIVATION, *activation),
                         plan->manifest.inits[place].name, key_format(KEY_ACTIVATION, init->activation).text,
                         key_format(KEY_ACTIVATION, *activation).text);
    *activation = init->activation;
    return STATUS_OK;
}

static Status add_spectrum(Planner *planner, Samples all, RowRange held_out, Arena *scratch, Error *error) {
    Arena *data = &planner->plan->data;
    size_t place = planner->spectrum_places.count;
    planner->spectra = arena_grow(data, planner->spectra, place, sizeof(Spectrum));
    if (!planner->spectra)
        return NO_MEMORY(error);
    Samples kept;
    all.input_count = 0;
    TRY(samples_hold_out(&all, held_out, scratch, &kept, error));
    Columns targets = {kept.targets[SPLIT_TRAIN], kept.rows[SPLIT_TRAIN], kept.target_count,
                       kept.target_count};
    return spectrum_of_columns(targets, 1, data, &planner->spectra[place], error);
}

// A target can be constant, or a sum of others, in the rows that a job whitens and not in all.
static Status find_spectrum(Planner *planner, const Job *job, const Spectrum **spectrum, Error *error) {
    const Plan *plan = planner->plan;
    int dataset = setting_int(&job->settings, KEY_DATASET);
    RowRange held_out = job_held_out(job, &plan->manifest.datasets[dataset]);
    *spectrum = &plan->manifest.spectra[dataset];
    if (held_out.count == 0 || job->settings.of[KEY_PREPROCESSING] != PREPROCESSING_WHITEN)
        return STATUS_OK;
    uint64_t key = hash_bytes((uint64_t)dataset, &held_out, sizeof held_out);
    if (map_get(&planner->spectrum_places, key) == MAP_ABSENT) {
        Arena scratch = {0};
        Status status = add_spectrum(planner, plan->samples[dataset], held_out, &scratch, error);
        arena_free(&scratch);
        TRY(status);
        TRY(map_put(&planner->spectrum_places, key, (int)planner->spectrum_places.count, error));
    }
    *spectrum = &planner->spectra[map_get(&planner->spectrum_places, key)];
    return STATUS_OK;
}

static Status add_targets(Planner *planner, const Settings *point, Job job, JobContext context,
                          Error *error) {
    const Spectrum *spectrum;
    TRY(find_spectrum(planner, &job, &spectrum, error));
    bool single = point->of[KEY_TASK] == TASK_SINGLE;
    for (int i = 0; i < (single ? context.dataset->schema.target_names.count : 1); i++) {
        job.target = single ? i : ALL_TARGETS;
        TRY(check_job(&planner->plan->sweep, point, &job, context, spectrum, error));
        job_identify(&job, context);
        TRY(add_job(planner, &job, error));
    }
    return STATUS_OK;
}

static Status add_point(void *self, const Settings *point, Error *error) {
    Planner *planner = self;
    const Manifest *manifest = &planner->plan->manifest;
    Job job = {.settings = *point};
    if (manifest->job_count > 0 && point->of[KEY_SCORE] != manifest_value(manifest, 0, KEY_SCORE))
        return BAD_INPUT(error, "%s: a sweep has one score, by which all of its settings are ranked",
                         grid_where(&planner->plan->sweep, KEY_SCORE, point->of[KEY_SCORE]));
    TRY(resolve_references(planner, &job.settings, error));
    TRY(follow_init(planner->plan, &job.settings, error));
    JobContext context = manifest_context(&planner->plan->manifest, &job);
    TRY(check_held_out_rows(&planner->plan->sweep, point, context.dataset, error));
    int folds = setting_int(point, KEY_FOLDS);
    for (int fold = 0; fold < folds; fold++) {
        job.settings.of[KEY_FOLD] = folds > 1 ? fold : NO_FOLD;
        TRY(add_targets(planner, point, job, context, error));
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
                           .architectures = sweep->architectures,
                           .halving = sweep->search.halving,
                           .ensemble = sweep->search.ensemble};
    manifest->datasets = ARENA_NEW(&manifest->arena, DatasetInfo, sweep->dataset_count);
    manifest->spectra = ARENA_NEW(&manifest->arena, Spectrum, sweep->dataset_count);
    manifest->inits = ARENA_NEW(&manifest->arena, InitInfo, sweep->init_count);
    plan->samples = ARENA_NEW(&plan->data, Samples, sweep->dataset_count);
    plan->images = ARENA_NEW(&plan->data, ImageList, sweep->dataset_count);
    plan->inits = ARENA_NEW(&plan->data, Model, sweep->init_count);
    Planner planner = {plan, ARENA_NEW(&plan->data, int, sweep->dataset_count),
                       ARENA_NEW(&plan->data, int, sweep->init_count), .spectra = NULL};
    if (!manifest->datasets || !manifest->spectra || !manifest->inits || !plan->samples || !plan->inits ||
        !plan->images || !planner.dataset_places || !planner.init_places)
        return NO_MEMORY(error);
    Status status = grid_expand(sweep, add_point, &planner, error);
    map_free(&planner.spectrum_places);
    return status;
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
    warn_of_inits(&plan->manifest);
    warn_of_stopping(&plan->manifest);
    warn_of_data(&plan->manifest, plan->samples);
    return STATUS_OK;
}

Status plan_make_on(const LoadedDataset *loaded, const char *path, Reader text, TextList overrides,
                    Plan *plan, Error *error) {
    *plan = (Plan){.loaded = loaded};
    TRY(sweep_parse(path, text, overrides, &plan->sweep, error));
    return expand(plan, error);
}

Status plan_store(Plan *plan, const char *folder, Error *error) {
    const Manifest *manifest = &plan->manifest;
    if (plan->stored)
        return STATUS_OK;
    for (int i = 0; i < manifest->dataset_count; i++)
        TRY(snapshot_save(folder, &manifest->datasets[i], &plan->samples[i], error));
    for (int i = 0; i < manifest->init_count; i++)
        TRY(model_save(folder_init_path(folder, manifest->inits[i].digest).text, NULL, &plan->inits[i],
                       error));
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
