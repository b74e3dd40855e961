// An analysis in plain words. Each piece of advice names the weight decays at which the UFM supports it; a
// decay is the root of c.
#include "report/analysis/analysis.h"

#include "common/ufm/prediction.h"

#include <math.h>
#include <stdio.h>

// The preprocessed error over the raw one, which is constant while c is below every eigenvalue.
static double small_decay_ratio(const Spectrum *spectrum, Preprocessing preprocessing) {
    int last = spectrum_rank(spectrum) - 1;
    double c = fmin(spectrum->eigenvalues[last], spectrum_trained_eigenvalue(spectrum, preprocessing, last));
    return ufm_mse(spectrum, preprocessing, c, spectrum->n) /
           ufm_mse(spectrum, PREPROCESSING_NONE, c, spectrum->n);
}

static void advise_on(const char *verb, const Spectrum *spectrum, Preprocessing preprocessing,
                      const PreprocessingOutlook *outlook) {
    if (!outlook->possible) {
        printf("  %s? It is not possible: %s.\n", verb, outlook->obstacle.text);
        return;
    }
    UfmRegime regime = outlook->regime;
    if (regime.order == UFM_TIE)
        printf("  %s? It makes no difference to the training error", verb);
    else
        printf("  %s? %s the training error", verb,
               regime.order == UFM_LOWER ? "Yes: it lowers" : "No: it raises");
    if (isfinite(regime.limit))
        printf(" at every decay below %.4g", sqrt(regime.limit));
    if (regime.order != UFM_TIE)
        printf(",\n    to %.4g times that of raw targets at small decays",
               small_decay_ratio(spectrum, preprocessing));
    puts(".");
}

static void compare_preprocessings(const Spectrum *spectrum) {
    double up_to, from;
    ufm_preprocessings_agree(spectrum, &up_to, &from);
    printf("  Which of the two? Their errors are equal at decays up to %.4g, and from %.4g on.\n",
           sqrt(up_to), sqrt(from));
}

// The single-task error less the multi-task one is zero at the extreme eigenvalues, and turns down only at
// the variances: if it is positive anywhere, it is at one of those.
static bool has_multi_task_advantage(const Spectrum *spectrum) {
    for (int i = 0; i < spectrum->n; i++) {
        double c = spectrum_variance(spectrum, i);
        if (ufm_multi_task_order(spectrum, c, c) == UFM_LOWER)
            return true;
    }
    return false;
}

static void advise_on_tasks(const Spectrum *spectrum) {
    int n = spectrum->n;
    if (!has_multi_task_advantage(spectrum)) {
        puts("  One network or one a target? The targets are uncorrelated, so the two tie at every decay.");
        return;
    }
    printf("  One network or one a target? One is never worse at the same decay. It can be strictly better "
           "only\n"
           "    at decays between %.4g and %.4g; at all others the two tie.\n",
           spectrum_rank(spectrum) < n ? 0 : sqrt(spectrum->eigenvalues[n - 1]),
           sqrt(spectrum->eigenvalues[0]));
}

void analysis_print_advice(const Analysis *analysis) {
    const Spectrum *spectrum = &analysis->spectrum;
    if (spectrum_rank(spectrum) == 0) {
        puts("\nEvery target is constant over these rows, so there is nothing to learn.");
        return;
    }
    printf("\nAdvice on training error at equal decay, for a mean variance of %.4g\n",
           spectrum_total_variance(spectrum) / spectrum->n);
    advise_on("Whiten", spectrum, PREPROCESSING_WHITEN, &analysis->whiten);
    advise_on("Normalize", spectrum, PREPROCESSING_NORMALIZE, &analysis->normalize);
    if (spectrum->n > 1 && analysis->whiten.possible)
        compare_preprocessings(spectrum);
    if (spectrum->n > 1)
        advise_on_tasks(spectrum);
    printf("  From a decay of %.4g on, a network on raw targets predicts only their mean.\n"
           "All this is the UFM's view of training error at equal weight decay. It does not say what "
           "predicts new\n"
           "rows best once each choice has its own rate and decay: `ufmsweep tune` measures that.\n",
           sqrt(spectrum->eigenvalues[0]));
}
