#include "answer/picking.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { PICKS = 25 };

double error_of_weights(const MissProducts *products, int count, const double *weights) {
    double error = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            error += weights[i] * weights[j] * products->of[i][j];
    return error;
}

// The one whose misses add least to the square of the picks' summed misses.
static int next_pick(const MissProducts *products, const Candidates *candidates, const double *picks,
                     double size) {
    int best = -1;
    double least = INFINITY;
    for (int i = 0; i < candidates->count; i++) {
        bool fits =
            picks[i] > 0 || candidates->sizes[i] == 0 || size + candidates->sizes[i] <= candidates->most_size;
        double added = products->of[i][i];
        for (int j = 0; j < candidates->count; j++)
            added += picks[j] > 0 ? 2 * picks[j] * products->of[i][j] : 0;
        if (fits && (best < 0 || added < least)) {
            best = i;
            least = added;
        }
    }
    return best;
}

void pick_greedily(const MissProducts *products, const Candidates *candidates, double *weights) {
    double picks[MAX_CANDIDATES] = {0}, size = 0, least = INFINITY;
    for (int made = 1; made <= PICKS; made++) {
        int pick = next_pick(products, candidates, picks, size);
        size += picks[pick]++ == 0 ? candidates->sizes[pick] : 0;
        double error = error_of_weights(products, candidates->count, picks) / (made * made);
        if (made > 1 && !(error < least))
            continue;
        least = error;
        for (int i = 0; i < candidates->count; i++)
            weights[i] = picks[i] / made;
    }
}
