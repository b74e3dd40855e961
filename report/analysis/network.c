// What the models that read inputs predict for one architecture. The rows are prepared as a job's are.
#include "report/analysis/analysis.h"

#include "common/model/fit.h"
#include "common/ufm/relu_layer.h"

#include <math.h>

// The rows of one job, with their moments.
typedef struct {
    TrainingRows rows;
    Moments moments;
} Problem;

typedef struct {
    const Dataset *dataset;
    Encoder encoder;
    Columns inputs;
    Arena arena;
} Preparation;

static Status prepare_inputs(Preparation *preparation, InputScaling scaling, Error *error) {
    const Schema *schema = &preparation->dataset->schema;
    const Samples *samples = &preparation->dataset->samples;
    int rows = samples->rows[SPLIT_TRAIN], count = schema->feature_count;
    float *inputs = ARENA_NEW(&preparation->arena, float, (size_t)rows *count);
    if (!inputs)
        return NO_MEMORY(error);
    TRY(encoder_start(count, samples->target_count, &preparation->arena, &preparation->encoder, error));
    TRY(fit_inputs(schema, samples, scaling, &preparation->encoder, error));
    encoder_apply(&preparation->encoder, schema, samples->inputs[SPLIT_TRAIN], rows, inputs);
    preparation->inputs = (Columns){inputs, rows, count, count};
    return STATUS_OK;
}

static Status prepare_problem(Preparation *preparation, TargetChoice choice, Problem *problem, Error *error) {
    TargetFit fit;
    Encoder encoder;
    TRY(encoder_start(0, choice.count, &preparation->arena, &encoder, error));
    TRY(fit_targets(&preparation->dataset->schema, &preparation->dataset->samples, choice,
                    &preparation->arena, &fit, &encoder, error));
    Columns targets = {fit.trained[SPLIT_TRAIN], preparation->inputs.rows, choice.count, choice.count};
    problem->rows = (TrainingRows){preparation->inputs, targets, fit.transform.inverse};
    return moments_measure(problem->rows, &preparation->arena, &problem->moments, error);
}

// Fills one of the `kinds` of training, at every decay.
static Status predict(const Problem *problem, int kind, Analysis *analysis, Error *error) {
    for (Prediction *p = analysis->predictions; p < analysis->predictions + analysis->prediction_count; p++) {
        DecayedNetwork network = decayed_network(&analysis->network.architecture, p->weight_decay);
        DeepLinearFit fit = deep_linear_fit(&problem->moments, network);
        p->errors[MODEL_LINEAR][kind] = fit.mse;
        if (kind == (int)PREPROCESSING_NONE)
            p->linear_rank = fit.rank;
        TRY(relu_layer_mse(problem->rows, &problem->moments, network, &p->errors[MODEL_RELU][kind], error));
    }
    return STATUS_OK;
}

static Status predict_all(Preparation *preparation, Analysis *analysis, Error *error) {
    NetworkOutlook *outlook = &analysis->network;
    DecayedNetwork network = decayed_network(&outlook->architecture, 0);
    const bool is_possible[] = {true, analysis->whiten.possible, analysis->normalize.possible};
    int n = analysis->spectrum.n;
    Problem problem;
    for (Preprocessing preprocessing = 0; preprocessing <= PREPROCESSING_NORMALIZE; preprocessing++) {
        if (!is_possible[preprocessing])
            continue;
        TRY(prepare_problem(preparation, (TargetChoice){0, n, preprocessing, 1, .needs_covariance = true},
                            &problem, error));
        TRY(predict(&problem, (int)preprocessing, analysis, error));
        for (int i = 0; i < n && preprocessing == PREPROCESSING_NONE; i++)
            outlook->lost_directions[i] = deep_linear_lost_direction(&problem.moments, network, i + 1);
    }
    for (int target = 0; target < n; target++) {
        TRY(prepare_problem(preparation,
                            (TargetChoice){target, 1, PREPROCESSING_NONE, 1, .needs_covariance = true},
                            &problem, error));
        TRY(predict(&problem, FIRST_SINGLE_TASK + target, analysis, error));
        outlook->target_lost_at[target] = deep_linear_lost_direction(&problem.moments, network, 1).decay;
    }
    return STATUS_OK;
}

Status analysis_model_network(const Dataset *dataset, InputScaling scaling, Analysis *analysis,
                              Error *error) {
    int inputs = analysis->network.inputs = dataset->schema.feature_count;
    if (!can_be_modelled(inputs, analysis->spectrum.n))
        return BAD_INPUT(error,
                         "--architecture takes 1 to %d inputs and up to %d targets, and these are %d and %d; "
                         "--inputs and --targets choose fewer",
                         MOST_MODELLED_INPUTS, MOST_MODELLED_TARGETS, inputs, analysis->spectrum.n);
    for (int i = 0; i < analysis->spectrum.n; i++)
        if (dataset->schema.targets[i].has_gaps)
            return BAD_INPUT(error,
                             "--architecture needs every target in every row, and '%s' has gaps; "
                             "--drop-bad-rows leaves those rows out",
                             analysis->names.items[i]);
    for (Prediction *p = analysis->predictions; p < analysis->predictions + analysis->prediction_count; p++)
        for (NetworkModel model = 0; model < MODEL_COUNT; model++)
            p->errors[model][PREPROCESSING_WHITEN] = p->errors[model][PREPROCESSING_NORMALIZE] = NAN;
    Preparation preparation = {dataset, .arena = {0}};
    Status status = prepare_inputs(&preparation, scaling, error);
    if (status == STATUS_OK)
        status = predict_all(&preparation, analysis, error);
    arena_free(&preparation.arena);
    return status;
}

double prediction_single_task(const Prediction *prediction, NetworkModel model, int targets) {
    double sum = 0;
    for (int target = 0; target < targets; target++)
        sum += prediction->errors[model][FIRST_SINGLE_TASK + target];
    return sum;
}
