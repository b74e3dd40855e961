// `ufmsweep analyze`: reads the data, evaluates every closed form at each decay, and hands the figures to
// a printer. Nothing is trained.
#include "report/analysis/analysis.h"

#include "cli/commands.h"
#include "cli/data_options.h"
#include "common/job/architecture.h"
#include "common/job/settings.h"
#include "common/network/limits.h"
#include "common/ufm/prediction.h"

#include <math.h>

enum { PAPER_DECAY_COUNT = 9 }; // logspace(-5, -1, 9)

static const double DEFAULT_RISK = 0.05;
static const double LARGEST_DECAY = 1e100; // so that its square is finite

// The worst error of predicting the mean, which no minimiser on raw targets exceeds on a training row.
static double largest_deviation(const Samples *samples, const double *mean) {
    double largest = 0;
    const float *y = samples->targets[SPLIT_TRAIN];
    for (int row = 0; row < samples->rows[SPLIT_TRAIN]; row++, y += samples->target_count) {
        double squared = 0;
        for (int i = 0; i < samples->target_count; i++)
            if (!isnan(y[i]))
                squared += (y[i] - mean[i]) * (y[i] - mean[i]);
        largest = fmax(largest, squared);
    }
    return sqrt(largest);
}

static Status read_data(const Arguments *arguments, int rows, Arena *arena, Dataset *dataset,
                        Analysis *analysis, Error *error) {
    DatasetSpec spec;
    TRY(data_spec_read(arguments, arguments->operands[0], &spec, error));
    spec.train_rows = rows;
    spec.drop_bad_rows = option_given(arguments, "--drop-bad-rows");
    spec.targets_only = !analysis->network.name;
    spec.bad_row_remedy = "give --drop-bad-rows";
    TRY(option_list(arguments, "--targets", arena, &spec.targets, error));
    TRY(option_list(arguments, "--inputs", arena, &spec.inputs, error));
    TRY(dataset_load(&spec, arena, dataset, error));
    tell_of_data(dataset);
    analysis->reading = dataset->reading;

    const Samples *samples = &dataset->samples;
    Columns targets = {samples->targets[SPLIT_TRAIN], samples->rows[SPLIT_TRAIN], samples->target_count,
                       samples->target_count};
    TRY(spectrum_of_columns(targets, 1, arena, &analysis->spectrum, error));
    analysis->names = dataset->schema.target_names;
    analysis->has_mean = true;
    analysis->assumptions.rows = targets.rows;
    analysis->assumptions.largest_error = largest_deviation(samples, analysis->spectrum.mean);
    for (int i = 0; i < targets.count; i++)
        analysis->spectrum.mean[i] += dataset->schema.targets[i].offset;
    return STATUS_OK;
}

static Status read_targets(const Arguments *arguments, Arena *arena, Dataset *dataset, Analysis *analysis,
                           Error *error) {
    const char *covariance = option_text(arguments, "--covariance");
    int rows = NOT_GIVEN;
    TRY(option_count(arguments, "--train-rows", MAX_ROWS, &rows, error));
    if ((covariance != NULL) == (arguments->operand_count > 0))
        return BAD_INPUT(error, "give either a data file or --covariance FILE%s",
                         covariance ? ", not both" : "");
    if (!covariance)
        return read_data(arguments, rows, arena, dataset, analysis, error);
    if (option_given(arguments, "--targets") || option_given(arguments, "--drop-bad-rows"))
        return BAD_INPUT(error,
                         "--targets and --drop-bad-rows choose from a data file; --covariance takes its "
                         "whole table");
    analysis->assumptions.rows = rows == NOT_GIVEN ? NAN : (double)rows;
    analysis->assumptions.largest_error = NAN;
    TableOptions options;
    TRY(table_options_read(arguments, &options, error));
    TRY_IN(covariance_load(covariance, &options, arena, &analysis->spectrum, &analysis->names, error), error,
           "--covariance");
    return STATUS_OK;
}

static Status read_architecture(const Arguments *arguments, NetworkOutlook *network, InputScaling *scaling,
                                Error *error) {
    network->name = option_text(arguments, "--architecture");
    if (!network->name && (option_given(arguments, "--inputs") || option_given(arguments, "--input-scaling")))
        return BAD_INPUT(error,
                         "--inputs and --input-scaling need --architecture, since the UFM reads no inputs");
    if (!network->name)
        return STATUS_OK;
    if (option_given(arguments, "--covariance"))
        return BAD_INPUT(error, "--architecture needs inputs, which a covariance of the targets lacks");
    TRY_IN(architecture_parse(network->name, &network->architecture, error), error, "--architecture");
    if (network->architecture.kind != ARCHITECTURE_MLP)
        return BAD_INPUT(error, "--architecture: only MLPs are modelled, and not %s", network->name);
    int choice = INPUT_SCALING_NONE;
    TRY(option_choice(arguments, "--input-scaling", key_info(KEY_INPUT_SCALING)->choices, &choice, error));
    *scaling = (InputScaling)choice;
    return STATUS_OK;
}

static Status read_assumptions(const Arguments *arguments, BoundAssumptions *assumptions, Error *error) {
    const char *largest = option_text(arguments, "--largest-error"), *risk = option_text(arguments, "--risk");
    if (largest && (!parse_number(largest, &assumptions->largest_error) || assumptions->largest_error <= 0))
        return BAD_INPUT(error, "--largest-error: it must be a number above 0, not '%s'", largest);
    assumptions->risk = DEFAULT_RISK;
    if (risk && (!parse_number(risk, &assumptions->risk) || assumptions->risk <= 0 || assumptions->risk >= 1))
        return BAD_INPUT(error, "--risk: it must be a number between 0 and 1, not '%s'", risk);
    return STATUS_OK;
}

static Status read_decays(const Arguments *arguments, Arena *arena, Analysis *analysis, Error *error) {
    TextList words;
    TRY(option_list(arguments, "--weight-decay", arena, &words, error));
    analysis->prediction_count = words.count ? words.count : PAPER_DECAY_COUNT;
    analysis->predictions = ARENA_NEW(arena, Prediction, analysis->prediction_count);
    if (!analysis->predictions)
        return NO_MEMORY(error);
    for (int i = 0; i < analysis->prediction_count; i++) {
        double *decay = &analysis->predictions[i].weight_decay;
        if (words.count == 0)
            *decay = pow(10, -5 + 0.5 * i);
        else if (!parse_number(words.items[i], decay) || *decay < 0 || *decay > LARGEST_DECAY)
            return BAD_INPUT(error, "--weight-decay: each must be a number from 0 to %g, not '%s'",
                             LARGEST_DECAY, words.items[i]);
    }
    return STATUS_OK;
}

static PreprocessingOutlook outlook_for(const Analysis *analysis, Preprocessing preprocessing) {
    PreprocessingOutlook outlook = {0};
    outlook.possible = preprocessing_check(&analysis->spectrum, preprocessing, analysis->names,
                                           &outlook.obstacle) == STATUS_OK;
    if (outlook.possible)
        outlook.regime = ufm_preprocessing_regime(&analysis->spectrum, preprocessing);
    return outlook;
}

static Prediction predict_at(const Analysis *analysis, double weight_decay) {
    const Spectrum *spectrum = &analysis->spectrum;
    double c = weight_decay * weight_decay;
    const Architecture *architecture = &analysis->network.architecture;
    int width = analysis->network.name ? architecture->widths[architecture->depth - 1] : spectrum->n;
    return (Prediction){
        .weight_decay = weight_decay,
        .c = c,
        .fitted_directions = ufm_fitted_directions(spectrum, c),
        .fitted_targets = ufm_fitted_targets(spectrum, c),
        .multi = ufm_mse(spectrum, PREPROCESSING_NONE, c, width),
        .single = ufm_single_task_mse(spectrum, c),
        .whiten = analysis->whiten.possible ? ufm_mse(spectrum, PREPROCESSING_WHITEN, c, width) : NAN,
        .normalize =
            analysis->normalize.possible ? ufm_mse(spectrum, PREPROCESSING_NORMALIZE, c, width) : NAN,
        .multi_complexity = ufm_complexity(spectrum, c),
        .single_complexity = ufm_single_task_complexity(spectrum, c),
        .multi_bound = ufm_test_bound(spectrum, c, analysis->assumptions),
        .single_bound = ufm_single_task_test_bound(spectrum, c, analysis->assumptions),
    };
}

static Status analyze(const Arguments *arguments, Arena *arena, Error *error) {
    Analysis analysis = {.reading = ""};
    TRY(read_decays(arguments, arena, &analysis, error));
    Dataset dataset;
    InputScaling scaling = INPUT_SCALING_NONE;
    TRY(read_architecture(arguments, &analysis.network, &scaling, error));
    TRY(read_targets(arguments, arena, &dataset, &analysis, error));
    TRY(read_assumptions(arguments, &analysis.assumptions, error));
    analysis.whiten = outlook_for(&analysis, PREPROCESSING_WHITEN);
    analysis.normalize = outlook_for(&analysis, PREPROCESSING_NORMALIZE);
    for (int i = 0; i < analysis.prediction_count; i++)
        analysis.predictions[i] = predict_at(&analysis, analysis.predictions[i].weight_decay);
    if (analysis.network.name)
        TRY(analysis_model_network(&dataset, scaling, &analysis, error));
    if (option_given(arguments, "--json"))
        return analysis_print_json(&analysis, error);
    analysis_print_text(&analysis);
    analysis_print_advice(&analysis);
    analysis_print_network(&analysis);
    return STATUS_OK;
}

static Status run(const Arguments *arguments, Error *error) {
    Arena arena = {0};
    Status status = analyze(arguments, &arena, error);
    arena_free(&arena);
    return status;
}

static const Option OPTIONS[] = {
    {"--targets", "NAME,...", "names, patterns or numbers of columns; by default the array `actions`", NULL},
    {"--train-rows", "N", "use the first N rows; by default all", NULL},
    {"--weight-decay", "V,...", "by default the paper's nine, from 1e-5 to 0.1", NULL},
    {"--architecture", "A", "also predict from the inputs, for an MLP such as 256x3", NULL},
    {"--inputs", "NAME,...", "with --architecture; by default those of a sweep's dataset", NULL},
    {"--input-scaling", "KIND", "with --architecture: none, standardize, robust or bounded", NULL},
    {"--covariance", "FILE", "a square table that takes the place of DATA", NULL},
    {"--drop-bad-rows", NULL, "leave out rows with a target that is missing or no number", NULL},
    {"--largest-error", "K", "for the bounds; by default the furthest that a row lies from the mean", NULL},
    {"--risk", "P", "the chance that a bound fails; by default 0.05", NULL},
    {"--json", NULL, "print the figures as JSON", NULL},
};

const Command ANALYZE_COMMAND = {"analyze",
                                 "DATA|--covariance FILE [OPTION...]",
                                 "Show the targets' spectrum, predicted errors and advice, with no training.",
                                 0,
                                 1,
                                 {OPTIONS, COUNT_OF(OPTIONS)},
                                 .shared = {&TABLE_OPTIONS},
                                 .run = run};
