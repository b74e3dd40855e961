// An analysis as tables for a terminal: the rows of the paper's Tables 1 and 4, then a line for each decay.
#include "report/analysis/analysis.h"

#include "common/base/macros.h"

#include <math.h>
#include <stdio.h>

enum { MOST_TARGETS_LISTED = 20, MOST_CORRELATION_COLUMNS = 8 };

static void print_figure(double value) {
    if (isnan(value))
        printf(" %11s", "-");
    else
        printf(" %11.5g", value);
}

static void print_targets(const Analysis *analysis) {
    const Spectrum *spectrum = &analysis->spectrum;
    int listed = MIN(spectrum->n, MOST_TARGETS_LISTED);
    int columns = spectrum->n > 1 && spectrum->n <= MOST_CORRELATION_COLUMNS ? spectrum->n : 0;
    printf("%s", format_count(spectrum->n, "target").text);
    if (!isnan(analysis->assumptions.rows))
        printf(", %s", format_count(analysis->assumptions.rows, "row").text);
    printf("\n %11s %11s  %-*s%s\n", "mean", "variance", 8 * columns, columns ? "correlations" : "", " name");
    for (int i = 0; i < listed; i++) {
        print_figure(analysis->has_mean ? spectrum->mean[i] : NAN);
        print_figure(spectrum_variance(spectrum, i));
        printf("  ");
        for (int j = 0; j < columns; j++)
            printf("% .4f ", spectrum_correlation(spectrum, i, j));
        printf(" %s\n", analysis->names.items[i]);
    }
    if (listed < spectrum->n || (columns == 0 && spectrum->n > 1))
        printf("  (--json has every target and correlation)\n");
}

static void print_spectrum(const Spectrum *spectrum) {
    int n = spectrum->n, rank = spectrum_rank(spectrum);
    printf("\nEigenvalues  %11s %11s %11s\n  covariance", "least", "largest", "mean");
    print_figure(rank < n ? 0 : spectrum->eigenvalues[n - 1]);
    print_figure(spectrum->eigenvalues[0]);
    print_figure(spectrum_total_variance(spectrum) / n);
    printf("\n  correlation%11.5g %11.5g\n", rank < n ? 0 : spectrum->correlation_eigenvalues[n - 1],
           spectrum->correlation_eigenvalues[0]);
    if (rank < n)
        printf("  The covariance is singular: its rank is %d.\n", rank);
}

static void print_predictions(const Analysis *analysis) {
    printf("\nTraining MSE under the UFM, summed over targets (j* directions and k* targets are fitted)\n"
           " %11s %4s %4s %11s %11s %11s %11s\n",
           "decay", "j*", "k*", "multi-task", "single-task", "whitened", "normalized");
    for (const Prediction *p = analysis->predictions; p < analysis->predictions + analysis->prediction_count;
         p++) {
        print_figure(p->weight_decay);
        printf(" %4d %4d", p->fitted_directions, p->fitted_targets);
        print_figure(p->multi);
        print_figure(p->single);
        print_figure(p->whiten);
        print_figure(p->normalize);
        putchar('\n');
    }
}

static void print_bounds(const Analysis *analysis) {
    const BoundAssumptions *assumed = &analysis->assumptions;
    if (isnan(assumed->rows) || isnan(assumed->largest_error))
        printf("\nGeneralisation bounds (from a covariance, they need --train-rows and --largest-error)\n");
    else
        printf("\nGeneralisation bounds, for errors of at most %.4g and a risk of %g (not guarantees)\n",
               assumed->largest_error, assumed->risk);
    printf(" %11s %23s %23s\n %11s %11s %11s %11s %11s\n", "", "complexity", "bound on test MSE", "decay",
           "multi-task", "single-task", "multi-task", "single-task");
    for (const Prediction *p = analysis->predictions; p < analysis->predictions + analysis->prediction_count;
         p++) {
        print_figure(p->weight_decay);
        print_figure(p->multi_complexity);
        print_figure(p->single_complexity);
        print_figure(p->multi_bound);
        print_figure(p->single_bound);
        putchar('\n');
    }
}

static void print_model(const Analysis *analysis, NetworkModel model) {
    printf(" %11s %4s %11s %11s %11s %11s\n", "decay", model == MODEL_LINEAR ? "rank" : "", "multi-task",
           "single-task", "whitened", "normalized");
    for (const Prediction *p = analysis->predictions; p < analysis->predictions + analysis->prediction_count;
         p++) {
        print_figure(p->weight_decay);
        if (model == MODEL_LINEAR)
            printf(" %4d", p->linear_rank);
        else
            printf(" %4s", "");
        print_figure(p->errors[model][PREPROCESSING_NONE]);
        print_figure(prediction_single_task(p, model, analysis->spectrum.n));
        print_figure(p->errors[model][PREPROCESSING_WHITEN]);
        print_figure(p->errors[model][PREPROCESSING_NORMALIZE]);
        putchar('\n');
    }
}

static void print_direction(const Analysis *analysis, const double *direction) {
    for (int i = 0; i < analysis->spectrum.n; i++)
        printf(" %c %.2f %s", direction[i] < 0 ? '-' : '+', fabs(direction[i]), analysis->names.items[i]);
    putchar('\n');
}

static void print_losses(const Analysis *analysis) {
    const NetworkOutlook *network = &analysis->network;
    int n = analysis->spectrum.n;
    printf("\nThe decay at which the linear network gives up a part of the raw targets, and predicts its "
           "mean\n");
    for (int i = n - 1; i >= 0 && n > 1; i--) {
        if (network->lost_directions[i].decay == 0)
            continue;
        printf(" %11.3g  in one network:", network->lost_directions[i].decay);
        print_direction(analysis, network->lost_directions[i].direction);
    }
    for (int i = 0; i < n; i++)
        printf(" %11.3g  in a network of its own: %s\n", network->target_lost_at[i],
               analysis->names.items[i]);
}

void analysis_print_network(const Analysis *analysis) {
    const NetworkOutlook *network = &analysis->network;
    if (!network->name)
        return;
    printf("\nTraining MSE of a linear network as deep as %s, on %s (it fits `rank` directions)\n",
           network->name, format_count(network->inputs, "input").text);
    print_model(analysis, MODEL_LINEAR);
    printf("\nThe same with one ReLU layer, which comes closer at weak decays but is a sampled estimate\n");
    print_model(analysis, MODEL_RELU);
    print_losses(analysis);
}

void analysis_print_text(const Analysis *analysis) {
    if (*analysis->reading)
        printf("Read %s\n\n", analysis->reading);
    print_targets(analysis);
    print_spectrum(&analysis->spectrum);
    print_predictions(analysis);
    print_bounds(analysis);
}
