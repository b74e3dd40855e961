// A design as a sweep file, and in words.
#include "coordinator/plan/design.h"

#include "common/base/macros.h"

#include <math.h>

static const double RATE = 0.02, LEAST_RATE = 0.004, MOST_RATE = 0.03;
enum { MOST_WARMUP = 100 };

// The share by which decay alone would shrink the weights in an epoch. It carries over from table to table,
// which the decay itself does not.
static const double LOWEST_RUNG = 0.012, HIGHEST_RUNG = 0.3, LEAST_DRAWN = 0.006, MOST_DRAWN = 0.5;

// With few rows, the weakest decays can win on the validation rows and yet fail on unusual ones.
static double weakened_for_size(const Design *design, double shrinking) {
    return shrinking * fmin(1, sqrt(1000.0 / design->rows));
}

// Fewer than three rungs keep away from the ends.
static double shrinking_at(const Design *design, int rung) {
    int rungs = design->scope.decays;
    double lowest = weakened_for_size(design, LOWEST_RUNG);
    return lowest * pow(HIGHEST_RUNG / lowest, (rung + (3 - rungs) / 2.0) / 2);
}

static double batches_of(const Design *design) {
    return (double)job_batches(&design->base, &(DatasetInfo){.rows = {design->rows}});
}

static double decay_for(const Design *design, double shrinking, double rate) {
    return shrinking / rate / batches_of(design);
}

static const char *base_preprocessing(const Design *design) {
    return design->base.settings.of[KEY_PREPROCESSING] == PREPROCESSING_NONE ? "none" : "normalize";
}

static void write_preprocessings(const Design *design, Buffer *out) {
    const char *comma = "";
    for (Preprocessing preprocessing = 0; preprocessing < PREPROCESSINGS; preprocessing++) {
        if (design_has_preprocessing(design, preprocessing)) {
            buffer_print(out, "%s%s", comma, key_format(KEY_PREPROCESSING, preprocessing).text);
            comma = ", ";
        }
    }
}

static void write_widths(const Design *design, Buffer *out) {
    for (int i = 0; i < design->scope.widths; i++)
        buffer_print(out, "%s%dx%d", i ? ", " : "", design->widths[i], DESIGN_DEPTH);
}

static void write_draws(const Design *design, Buffer *out) {
    double middle_rate = sqrt(LEAST_RATE * MOST_RATE);
    buffer_print(out, "  architecture: {choice: [");
    write_widths(design, out);
    buffer_print(
        out, "]}\n  learning_rate: {loguniform: [%g, %g]}\n  weight_decay: {loguniform: [%.2g, %.2g]}\n",
        LEAST_RATE, MOST_RATE, decay_for(design, weakened_for_size(design, LEAST_DRAWN), middle_rate),
        decay_for(design, MOST_DRAWN, middle_rate));
}

static void write_ladder(const Design *design, Buffer *out) {
    buffer_print(out, "  architecture: [");
    write_widths(design, out);
    buffer_print(out, "]\n  learning_rate: %g\n  weight_decay: [", RATE);
    for (int i = 0; i < design->scope.decays; i++)
        buffer_print(out, "%s%.2g", i ? ", " : "", decay_for(design, shrinking_at(design, i), RATE));
    buffer_print(out, "]\n");
}

static void write_training(const Design *design, Buffer *out) {
    const double *of = design->base.settings.of;
    buffer_print(
        out,
        "  input_scaling: standardize\n  activation: %s\n  loss: mean\n  optimizer: %s\n  beta2: 0.95\n"
        "  batch_size: %.0f\n  schedule: cosine\n  warmup: %.0f\n  epochs: %d\n"
        "  stop: validation\n  patience: 1e9  # keeps the best epoch, and lets the cosine end\n",
        key_format(KEY_ACTIVATION, of[KEY_ACTIVATION]).text,
        key_format(KEY_OPTIMIZER, of[KEY_OPTIMIZER]).text, of[KEY_BATCH_SIZE],
        fmin(MOST_WARMUP, floor(design->epochs[0] * batches_of(design) / 10)), design->epochs[0]);
    if (design->scope.folds > 1)
        buffer_print(out, "  folds: %d\n", design->scope.folds);
    else
        buffer_print(out, "  validation: %g\n", of[KEY_VALIDATION]);
    if (design->scope.seeds > 1)
        buffer_print(out, "  seed: {arange: [%d]}\n", design->scope.seeds);
}

static void write_rules(const Design *design, Buffer *out) {
    size_t before = out->size;
    buffer_print(out, "rules:\n");
    size_t without_rules = out->size;
    if (design_has_single_task(design))
        buffer_print(out, "  - when: {preprocessing: %s}\n    set: {task: [multi, single]}\n",
                     base_preprocessing(design));
    if (design_has_preprocessing(design, PREPROCESSING_NONE) && design->raw_scale != 1)
        buffer_print(out,
                     "  - when: {preprocessing: none}\n    set: {target_scale: %g}  # brings them near 1\n",
                     design->raw_scale);
    for (int i = 1; i < design->scope.widths; i++)
        buffer_print(out, "  - when: {architecture: %dx%d}\n    set: {epochs: %d}  # in the same time\n",
                     design->widths[i], DESIGN_DEPTH, design->epochs[i]);
    if (out->size == without_rules)
        buffer_truncate(out, before);
}

void design_write(const Design *design, Buffer *out) {
    buffer_print(out, "grid:\n  preprocessing: [");
    write_preprocessings(design, out);
    buffer_print(out, "]\n");
    (design->scope.samples ? write_draws : write_ladder)(design, out);
    write_training(design, out);
    write_rules(design, out);
    if (design->scope.samples)
        buffer_print(out, "search:\n  samples: %d\n  halving: %d\n", design->scope.samples, DESIGN_HALVING);
}

static void tell_of_search(const Design *design) {
    const Scope *scope = &design->scope;
    Buffer text = {0};
    write_widths(design, &text);
    buffer_print(&text, " with %s, for each preprocessing (",
                 scope->samples ? format_count(scope->samples, "drawn setting").text
                                : format_count(scope->decays, "weight decay").text);
    write_preprocessings(design, &text);
    tell_user("trying %s)%s, on %s", buffer_text(&text),
              design_has_single_task(design) ? " and for a network a target" : "",
              scope->folds > 1 ? format_count(scope->folds, "fold").text : "one validation split");
    buffer_free(&text);
}

// The budget that it names has room for the next measurement of the speed to come out lower.
static void tell_of_omission(const Design *design, Comparisons comparisons, const char *what, double spent) {
    double seconds = 1.5 * (design->seconds_to_compare[comparisons] + spent);
    bool in_minutes = seconds > 120;
    if (design->scope.comparisons < comparisons)
        tell_user("note: the budget is too small to compare %s; that takes about --budget %.0f%c", what,
                  ceil(in_minutes ? seconds / 60 : seconds), in_minutes ? 'm' : 's');
}

void design_tell(const Design *design, double budget, double spent) {
    tell_of_search(design);
    for (Preprocessing preprocessing = 0; preprocessing < PREPROCESSINGS; preprocessing++)
        if (*design->obstacles[preprocessing].text)
            tell_user("note: cannot %s: %s", key_format(KEY_PREPROCESSING, preprocessing).text,
                      design->obstacles[preprocessing].text);
    if (!*design->obstacles[PREPROCESSING_NORMALIZE].text)
        tell_of_omission(design, COMPARES_PREPROCESSINGS, "preprocessings", spent);
    if (design->targets > 1)
        tell_of_omission(design, COMPARES_TASKS_TOO, "one network with a network for each target", spent);
    if (design->seconds + spent > 1.25 * budget)
        tell_user("warning: the budget is too small for this table: a single epoch brings it to about %s",
                  format_duration(design->seconds + spent).text);
}
