#include "tune/logarithms.h"

#include <math.h>

enum { BINS_A_DECADE = 10, LEAST_POWER = -46, BINS = 90 * BINS_A_DECADE };

static const double OUTERMOST_SHARE = 0.02;

double target_decades(const LoadedDataset *loaded, int target) {
    const Samples *samples = &loaded->samples;
    if (loaded->info.schema.targets[target].offset != 0)
        return 0;
    int counts[BINS] = {0}, known = 0;
    for (size_t row = 0; row < (size_t)samples->rows[SPLIT_TRAIN]; row++) {
        double cell = samples->targets[SPLIT_TRAIN][row * samples->target_count + target];
        if (cell <= 0)
            return 0;
        if (!isnan(cell)) {
            counts[(int)((log10(cell) - LEAST_POWER) * BINS_A_DECADE)]++;
            known++;
        }
    }
    int inner_bins = 0;
    for (int bin = 0, below = 0; bin < BINS; below += counts[bin++])
        inner_bins += below > OUTERMOST_SHARE * known && below < (1 - OUTERMOST_SHARE) * known;
    return (double)inner_bins / BINS_A_DECADE;
}

bool logarithm_is_worth_trying(double decades) {
    return decades >= 1;
}

bool logarithm_is_needed(double decades) {
    return decades >= 2;
}

// A squared error sees only the largest values of a target that spans decades. The logarithm serves all the
// others far better, so there it need only come close, and less so if it is accurate in itself.
bool logarithm_serves_better(double decades, double plain_error, double logarithmic_error) {
    if (!logarithm_is_needed(decades))
        return logarithmic_error < 0.95 * plain_error;
    return logarithmic_error < (logarithmic_error < 0.02 ? 3 : 1.05) * plain_error;
}
