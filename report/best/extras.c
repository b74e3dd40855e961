#include "report/best/extras.h"

#include "answer/importance.h"
#include "report/escape.h"

#include <math.h>
#include <string.h>

enum { MOST_INPUTS = 5 };

// An input is named if it matters at least this much, and this share of the first.
static const double LEAST_IMPORTANCE = 0.01, LEAST_SHARE = 0.01;

double answer_coverage(const Answer *answer, double level) {
    return answer->intervals.sizes ? intervals_coverage(&answer->intervals, answer->dataset->rows[SPLIT_TEST],
                                                        answer->truth, level)
                                   : NAN;
}

Phrase phrase_importance(const Answer *answer) {
    static const char start[] = "Inputs that matter (R² lost if shuffled): ";
    const Predictor *predictor = &answer->predictor;
    const double *importance = predictor->extras.importance;
    int order[MOST_INPUTS], count = list_important_inputs(predictor, MOST_INPUTS, order);
    Phrase list = {""};
    for (int i = 0; i < count; i++) {
        Phrase item =
            phrase_format("%.50s %.2f", predictor->schema.input_names.items[order[i]], importance[order[i]]);
        if (importance[order[i]] < fmax(LEAST_IMPORTANCE, LEAST_SHARE * importance[order[0]]) ||
            strlen(start) + strlen(list.text) + strlen(", ") + strlen(item.text) >= LINE_WIDTH)
            break;
        phrase_append(&list, item.text);
    }
    return *list.text ? phrase_format("%s%s.", start, list.text) : list;
}

Phrase phrase_coverage(const Answer *answer) {
    double coverage = answer_coverage(answer, USUAL_LEVEL);
    if (isnan(coverage))
        return (Phrase){""};
    return phrase_format("The intervals of `predict --interval %g` hold %.1f%% of the test rows' values.",
                         USUAL_LEVEL, 100 * coverage);
}
