// An analysis as JSON. Jansson passes a failed allocation up as NULL, so one check at the end covers them
// all.
#include "report/analysis/analysis.h"

#include "common/base/macros.h"
#include "report/json.h"

#include <math.h>

// Takes the item over.
static json_t *appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *pack_figures(const double *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = appended(array, json_figure(values[i]));
    return array;
}

static json_t *pack_names(TextList names) {
    json_t *array = json_array();
    for (int i = 0; i < names.count; i++)
        array = appended(array, json_text(names.items[i]));
    return array;
}

static double covariance_entry(const Spectrum *spectrum, int i, int j) {
    return spectrum->covariance[i * spectrum->n + j];
}

static json_t *pack_matrix(const Spectrum *spectrum, double (*entry)(const Spectrum *, int, int)) {
    json_t *matrix = json_array();
    for (int i = 0; i < spectrum->n; i++) {
        json_t *row = json_array();
        for (int j = 0; j < spectrum->n; j++)
            row = appended(row, json_figure(entry(spectrum, i, j)));
        matrix = appended(matrix, row);
    }
    return matrix;
}

static json_t *pack_prediction(const Prediction *p) {
    return json_pack(
        "{sf sf si si so so so so s{so so} s{so so}}", "weight_decay", p->weight_decay, "c", p->c, "j_star",
        p->fitted_directions, "k_star", p->fitted_targets, "multi", json_figure(p->multi), "single",
        json_figure(p->single), "whiten", json_figure(p->whiten), "normalize", json_figure(p->normalize),
        "complexity", "multi", json_figure(p->multi_complexity), "single", json_figure(p->single_complexity),
        "test_bound", "multi", json_figure(p->multi_bound), "single", json_figure(p->single_bound));
}

static json_t *pack_predictions(const Analysis *analysis) {
    json_t *array = json_array();
    for (int i = 0; i < analysis->prediction_count; i++)
        array = appended(array, pack_prediction(&analysis->predictions[i]));
    return array;
}

static json_t *pack_model(const Prediction *p, NetworkModel model, int n) {
    const double *errors = p->errors[model];
    return json_pack("{so so so so so}", "multi", json_figure(errors[PREPROCESSING_NONE]), "single",
                     json_figure(prediction_single_task(p, model, n)), "single_by_target",
                     pack_figures(errors + FIRST_SINGLE_TASK, n), "whiten",
                     json_figure(errors[PREPROCESSING_WHITEN]), "normalize",
                     json_figure(errors[PREPROCESSING_NORMALIZE]));
}

static json_t *pack_network(const Analysis *analysis) {
    const NetworkOutlook *network = &analysis->network;
    if (!network->name)
        return json_null();
    int n = analysis->spectrum.n;
    json_t *predictions = json_array(), *directions = json_array();
    for (const Prediction *p = analysis->predictions; p < analysis->predictions + analysis->prediction_count;
         p++)
        predictions =
            appended(predictions, json_pack("{sf si so so}", "weight_decay", p->weight_decay, "rank",
                                            p->linear_rank, "linear", pack_model(p, MODEL_LINEAR, n), "relu",
                                            pack_model(p, MODEL_RELU, n)));
    for (int i = n - 1; i >= 0; i--) {
        const LostDirection *lost = &network->lost_directions[i];
        if (lost->decay > 0)
            directions = appended(directions, json_pack("{sf so}", "weight_decay", lost->decay, "direction",
                                                        pack_figures(lost->direction, n)));
    }
    return json_pack("{so si so so so}", "architecture", json_text(network->name), "inputs", network->inputs,
                     "predictions", predictions, "lost_directions", directions, "targets_lost_at",
                     pack_figures(network->target_lost_at, n));
}

static json_t *pack_outlook(const PreprocessingOutlook *outlook) {
    static const char *const effects[] = {"lowers", "ties", "raises"};
    if (!outlook->possible)
        return json_pack("{ss so}", "effect", "impossible", "reason", json_text(outlook->obstacle.text));
    return json_pack("{ss so}", "effect", effects[outlook->regime.order - UFM_LOWER], "below_weight_decay",
                     json_figure(sqrt(outlook->regime.limit)));
}

Status analysis_print_json(const Analysis *analysis, Error *error) {
    const Spectrum *spectrum = &analysis->spectrum;
    const BoundAssumptions *assumed = &analysis->assumptions;
    int n = spectrum->n;
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"targets", pack_names(analysis->names)},
        {"rows", isnan(assumed->rows) ? json_null() : json_integer((json_int_t)assumed->rows)},
        {"mean", analysis->has_mean ? pack_figures(spectrum->mean, n) : json_null()},
        {"covariance", pack_matrix(spectrum, covariance_entry)},
        {"correlation", pack_matrix(spectrum, spectrum_correlation)},
        {"eigenvalues", pack_figures(spectrum->eigenvalues, n)},
        {"correlation_eigenvalues", pack_figures(spectrum->correlation_eigenvalues, n)},
        {"mean_variance", json_figure(spectrum_total_variance(spectrum) / n)},
        {"rank", json_integer(spectrum_rank(spectrum))},
        {"largest_error", json_figure(assumed->largest_error)},
        {"risk", json_figure(assumed->risk)},
        {"predictions", pack_predictions(analysis)},
        {"advice", json_pack("{so so}", "whiten", pack_outlook(&analysis->whiten), "normalize",
                             pack_outlook(&analysis->normalize))},
        {"network", pack_network(analysis)},
    };
    json_t *root = json_object();
    bool complete = true;
    for (int i = 0; i < COUNT_OF(fields); i++)
        complete &= json_object_set_new(root, fields[i].key, fields[i].value) == 0;
    if (complete)
        return json_print(root, error);
    json_decref(root);
    return NO_MEMORY(error);
}
