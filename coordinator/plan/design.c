#include "coordinator/plan/design.h"

#include "common/base/macros.h"
#include "common/job/holdout.h"
#include "common/ufm/transform.h"

#include <math.h>

// From the narrowest search to the widest. Folds come first, since their average is the better model.
static const Scope SCOPES[] = {
    // comparisons, folds, decays, samples, widths, seeds, halved_share, length
    {COMPARES_NOTHING, 1, 1, 0, 1, 1, 1, 0},        {COMPARES_NOTHING, 3, 1, 0, 1, 1, 1, 0.7},
    {COMPARES_NOTHING, 3, 2, 0, 1, 1, 1, 1},        {COMPARES_PREPROCESSINGS, 3, 2, 0, 1, 1, 1, 1},
    {COMPARES_PREPROCESSINGS, 3, 3, 0, 1, 1, 1, 1}, {COMPARES_PREPROCESSINGS, 5, 3, 0, 1, 1, 1, 1},
    {COMPARES_TASKS_TOO, 5, 3, 0, 1, 1, 1, 1},      {COMPARES_TASKS_TOO, 5, 3, 0, 2, 1, 1, 1},
    {COMPARES_TASKS_TOO, 5, 0, 27, 2, 1, 0.26, 4},  {COMPARES_TASKS_TOO, 5, 0, 27, 3, 1, 0.26, 4},
    {COMPARES_TASKS_TOO, 5, 0, 81, 3, 2, 0.11, 9},  {COMPARES_TASKS_TOO, 5, 0, 81, 4, 3, 0.11, 9},
};

enum {
    NARROWEST = 32,
    WIDEST_START = 512,
    SMALLEST_BATCH = 16,
    LARGEST_BATCH = 128,
    GPU_PACK = 32,
    MOST_MEASUREMENTS = 6
};

static const double SINGLE_SPLIT_SHARE = 0.2, STEPS_WANTED = 8000;
static const double SECONDS_TO_RECORD_A_JOB = 0.003, BUDGET_FOR_A_MEASUREMENT = 2;

typedef struct {
    const DesignBrief *brief;
    Design *design;
    DatasetInfo dataset;
    double rates[MAX_DESIGN_WIDTHS]; // 0 until measured
} Designer;

// Below this, a shorter search of longer runs gives the better model.
static double enough_epochs(int rows) {
    return fmin(400, 11000 / sqrt(rows));
}

static int power_of_two_near(double value, int least, int most) {
    return (int)fmin(fmax(exp2(round(log2(value))), least), most);
}

bool design_has_preprocessing(const Design *design, Preprocessing preprocessing) {
    bool is_normalizing = preprocessing == PREPROCESSING_WHITEN && design->targets == 1;
    return (int)preprocessing == setting_int(&design->base.settings, KEY_PREPROCESSING) ||
           (design->scope.comparisons != COMPARES_NOTHING && !*design->obstacles[preprocessing].text &&
            !is_normalizing);
}

// With a few rows, a wide network only fills the disk with its states.
static void adopt(Design *design, Scope scope) {
    double *of = design->base.settings.of;
    while (scope.widths > 1 && design->widths[scope.widths - 1] > 8 * sqrt(design->rows))
        scope.widths--;
    design->scope = scope;
    of[KEY_FOLDS] = scope.folds;
    of[KEY_FOLD] = scope.folds > 1 ? 0 : NO_FOLD;
    of[KEY_VALIDATION] = scope.folds > 1 ? 0 : SINGLE_SPLIT_SHARE;
    of[KEY_PREPROCESSING] =
        *design->obstacles[PREPROCESSING_NORMALIZE].text ? PREPROCESSING_NONE : PREPROCESSING_NORMALIZE;
}

static Architecture architecture_of(int width) {
    return (Architecture){DESIGN_DEPTH, {width, width, width}, ARCHITECTURE_MLP};
}

// A machine's speed wavers, so a larger budget affords more measurements.
static Status measure_rate(Designer *designer, int width, Error *error) {
    const Gauge *gauge = designer->brief->gauge;
    Architecture architecture = architecture_of(designer->design->widths[width]);
    int times = (int)fmin(fmax(designer->brief->seconds / BUDGET_FOR_A_MEASUREMENT, 1), MOST_MEASUREMENTS);
    double slowness = 0, rate;
    for (int i = 0; i < times; i++) {
        TRY(gauge_rate(gauge, designer->design->base, (JobContext){&designer->dataset, &architecture, NULL},
                       gauge->kind == DEVICE_CPU ? 1 : GPU_PACK, &rate, error));
        slowness += 1 / rate / times;
    }
    designer->rates[width] = 1 / slowness;
    return STATUS_OK;
}

static double job_seconds(const Designer *designer, Job job, int width) {
    Architecture architecture = architecture_of(designer->design->widths[width]);
    int64_t steps =
        (int64_t)ceil(designer->design->scope.halved_share * (double)job_steps(&job, &designer->dataset));
    double work = job_work_between(&job, (JobContext){&designer->dataset, &architecture, NULL}, 0, steps);
    return work / designer->rates[width] + SECONDS_TO_RECORD_A_JOB;
}

// In the time of one whole job. Halving's last rung has few jobs, which wait for the rungs before.
static double count_waves(const Scope *scope, double jobs_a_trainer) {
    if (scope->samples == 0)
        return ceil(jobs_a_trainer);
    double finalists = jobs_a_trainer * DESIGN_HALVING / scope->samples,
           last_stretch = 1 - 1.0 / DESIGN_HALVING;
    return fmax(scope->halved_share * jobs_a_trainer - finalists * last_stretch, 1 - last_stretch) +
           ceil(finalists) * last_stretch;
}

// If every width took as long as this one does for these epochs.
static double sweep_seconds(const Designer *designer, int width, double epochs) {
    const Design *design = designer->design;
    const Scope *scope = &design->scope;
    Job job = design->base;
    job.settings.of[KEY_EPOCHS] = ceil(epochs);
    double jobs = design_has_single_task(design) ? design->targets : 0;
    job.target = 0;
    double seconds = jobs * job_seconds(designer, job, width);
    job.target = ALL_TARGETS;
    for (Preprocessing preprocessing = 0; preprocessing < PREPROCESSINGS; preprocessing++) {
        job.settings.of[KEY_PREPROCESSING] = preprocessing;
        jobs += design_has_preprocessing(design, preprocessing);
        seconds += design_has_preprocessing(design, preprocessing) ? job_seconds(designer, job, width) : 0;
    }
    double copies = scope->folds * scope->seeds * (scope->samples + scope->decays * scope->widths);
    return count_waves(scope, jobs * copies / designer->brief->trainers) * seconds / jobs /
           scope->halved_share;
}

static double least_seconds(const Designer *designer) {
    const Design *design = designer->design;
    return sweep_seconds(designer, design->scope.widths - 1,
                         design->scope.length * enough_epochs(design->rows));
}

static Status choose_scope(Designer *designer, Error *error) {
    Design *design = designer->design;
    int chosen = 0;
    for (int i = 0; i < COUNT_OF(SCOPES) && (SCOPES[i].widths == 1 || i == chosen + 1); i++) {
        adopt(design, SCOPES[i]);
        int widest = design->scope.widths - 1;
        if (designer->rates[widest] == 0)
            TRY(measure_rate(designer, widest, error));
        double seconds = least_seconds(designer);
        if (i > 0 && SCOPES[i].comparisons != SCOPES[i - 1].comparisons)
            design->seconds_to_compare[SCOPES[i].comparisons] = seconds;
        chosen = seconds <= designer->brief->seconds ? i : chosen;
    }
    adopt(design, SCOPES[chosen]);
    return STATUS_OK;
}

static void fill_budget(Designer *designer) {
    Design *design = designer->design;
    for (int width = 0; width < design->scope.widths; width++) {
        int fits = 1, too_many = MAX_EPOCHS;
        while (too_many - fits > 1) {
            int middle = fits + (too_many - fits) / 2;
            *(sweep_seconds(designer, width, middle) <= designer->brief->seconds ? &fits : &too_many) =
                middle;
        }
        design->epochs[width] = fits;
    }
    design->seconds = sweep_seconds(designer, 0, design->epochs[0]);
}

// Raw targets are brought near 1 by one factor for all, which leaves their proportions as they are.
static double scale_near_one(const Spectrum *spectrum) {
    double largest = 0;
    for (int i = 0; i < spectrum->n; i++)
        largest = fmax(largest, hypot(spectrum->mean[i], sqrt(spectrum_variance(spectrum, i))));
    return largest > 0 ? pow(10, fmin(fmax(-round(log10(largest)), -30), 30)) : 1;
}

static Status examine_targets(Designer *designer, RowRange held_out, Arena *arena, bool *found,
                              Error *error) {
    Design *design = designer->design;
    Samples all = *designer->brief->samples, kept;
    all.input_count = 0;
    TRY(samples_hold_out(&all, held_out, arena, &kept, error));
    Spectrum spectrum;
    Columns targets = {kept.targets[SPLIT_TRAIN], kept.rows[SPLIT_TRAIN], design->targets, design->targets};
    TRY(spectrum_of_columns(targets, 1, arena, &spectrum, error));
    design->raw_scale = scale_near_one(&spectrum);
    for (Preprocessing preprocessing = 0; preprocessing < PREPROCESSINGS; preprocessing++)
        if (design_has_preprocessing(design, preprocessing))
            *found |= preprocessing_check(&spectrum, preprocessing, designer->brief->target_names,
                                          &design->obstacles[preprocessing]) != STATUS_OK;
    return STATUS_OK;
}

// A target can be constant, or a sum of others, in the rows of one fold alone.
static Status find_obstacles(Designer *designer, bool *found, Error *error) {
    Job job = designer->design->base;
    int folds = designer->design->scope.folds;
    *found = false;
    for (int fold = 0; fold < folds && !*found; fold++) {
        job.settings.of[KEY_FOLD] = folds > 1 ? fold : NO_FOLD;
        Arena arena = {0};
        Status status =
            examine_targets(designer, job_held_out(&job, &designer->dataset), &arena, found, error);
        arena_free(&arena);
        TRY(status);
    }
    return STATUS_OK;
}

static Job base_job(int rows) {
    Job job = {settings_defaults(), .target = ALL_TARGETS};
    double *of = job.settings.of;
    of[KEY_OPTIMIZER] = OPTIMIZER_ADAMW;
    of[KEY_ACTIVATION] = ACTIVATION_GELU;
    of[KEY_STOP] = STOP_VALIDATION;
    of[KEY_WEIGHT_DECAY] = 0; // the sweep file has its own
    of[KEY_BATCH_SIZE] =
        power_of_two_near(rows * enough_epochs(rows) / STEPS_WANTED, SMALLEST_BATCH, LARGEST_BATCH);
    return job;
}

Status design_make(const DesignBrief *brief, Design *design, Error *error) {
    const Samples *samples = brief->samples;
    int rows = samples->rows[SPLIT_TRAIN];
    *design = (Design){.base = base_job(rows), .rows = rows, .targets = samples->target_count};
    for (int i = 0; i < MAX_DESIGN_WIDTHS; i++)
        design->widths[i] = power_of_two_near(2 * design->targets, NARROWEST, WIDEST_START) << i;
    Designer designer = {brief, design,
                         .dataset = {.schema = {.input_names = brief->input_names,
                                                .target_names = brief->target_names,
                                                .feature_count = brief->input_names.count},
                                     .rows = {rows, samples->rows[SPLIT_TEST]}}};
    for (bool has_new_obstacle = true; has_new_obstacle;) {
        TRY(choose_scope(&designer, error));
        TRY(find_obstacles(&designer, &has_new_obstacle, error));
    }
    fill_budget(&designer);
    return STATUS_OK;
}
