#include "coordinator/plan/grid.h"

#include "common/base/map.h"
#include "common/job/hash.h"
#include "coordinator/plan/draws.h"

#include <math.h>

// In place of a rule's number: the listed settings come before the first.
enum { LISTED_SETTINGS = -1 };

typedef struct {
    const Sweep *sweep;
    PointVisitor visit; // NULL while the points are only counted
    void *context;
    Map seen;
    bool matched[MAX_RULES];
    int last_multiplier; // the last rule that sets several values, or -1
    double visited;
    int repeated, sample;
} Expansion;

static bool axis_has(const Axis *axis, double value) {
    if (axis->draw == DRAW_UNIFORM || axis->draw == DRAW_LOGUNIFORM)
        return value >= axis->values[0] && value <= axis->values[1];
    for (int i = 0; i < axis->count; i++)
        if (axis->values[i] == value)
            return true;
    return false;
}

// Within one sample.
static int axis_length(const Axis *axis) {
    return axis->draw ? 1 : axis->count;
}

static double combinations(const Axes *axes) {
    double count = 1;
    for (int i = 0; i < axes->count; i++)
        count *= axis_length(&axes->axes[i]);
    return count;
}

static double value_of(const Settings *point, Key key) {
    bool follows_weight_decay = key == KEY_FEATURE_DECAY && isnan(point->of[key]);
    return point->of[follows_weight_decay ? KEY_WEIGHT_DECAY : key];
}

static bool rule_matches(const Rule *rule, const Settings *point) {
    for (const Axis *axis = rule->when.axes; axis < rule->when.axes + rule->when.count; axis++)
        if (!axis_has(axis, value_of(point, axis->key)))
            return false;
    return true;
}

static Status emit(Expansion *expansion, Settings point, Error *error) {
    const Sweep *sweep = expansion->sweep;
    point.of[KEY_FEATURE_DECAY] = value_of(&point, KEY_FEATURE_DECAY);
    for (Key key = 0; key < KEY_COUNT; key++)
        if (isnan(point.of[key]))
            return BAD_INPUT(error,
                             "%s: `%s` is required, and jobs on the dataset '%s' have none; add it to "
                             "`grid`, or set it in a rule",
                             sweep->grid_where, key_info(key)->name,
                             sweep->datasets[setting_int(&point, KEY_DATASET)].name);
    uint64_t hash = hash_bytes(0, &point, sizeof point);
    if (map_get(&expansion->seen, hash) != MAP_ABSENT) {
        expansion->repeated++;
        return STATUS_OK;
    }
    TRY(map_put(&expansion->seen, hash, 0, error));
    return expansion->visit(expansion->context, &point, error);
}

static Status expand_axes(Expansion *expansion, const Axes *axes, Settings point, int next_rule,
                          Error *error);

static Status apply_rules(Expansion *expansion, const Settings *point, int first_rule, Error *error) {
    const Sweep *sweep = expansion->sweep;
    if (first_rule == LISTED_SETTINGS) {
        for (int i = 0; i < sweep->setting_count; i++)
            TRY(expand_axes(expansion, &sweep->settings[i], *point, 0, error));
        return STATUS_OK;
    }
    int index = first_rule;
    while (index < sweep->rule_count && !rule_matches(&sweep->rules[index], point))
        index++;
    if (index == sweep->rule_count && expansion->visit)
        return emit(expansion, *point, error);
    const Rule *rule = index < sweep->rule_count ? &sweep->rules[index] : NULL;
    if (rule)
        expansion->matched[index] = true;
    if (rule && !rule->skip && (expansion->visit || index < expansion->last_multiplier))
        return expand_axes(expansion, &rule->set, *point, index + 1, error);
    expansion->visited += rule ? combinations(&rule->set) : 1;
    return expansion->visited <= MAX_JOBS
               ? STATUS_OK
               : BAD_INPUT(error, "%s: its rules make more than %s", sweep->grid_where,
                           format_count(MAX_JOBS, "point").text);
}

static Status expand_axes(Expansion *expansion, const Axes *axes, Settings point, int next_rule,
                          Error *error) {
    int positions[KEY_COUNT] = {0};
    for (const Axis *axis = axes->axes; axis < axes->axes + axes->count; axis++)
        if (axis->draw)
            point.of[axis->key] = draw_value(&expansion->sweep->search, axis, expansion->sample);
    for (int turning = 0; turning >= 0;) {
        for (int i = 0; i < axes->count; i++)
            if (!axes->axes[i].draw)
                point.of[axes->axes[i].key] = axes->axes[i].values[positions[i]];
        TRY(apply_rules(expansion, &point, next_rule, error));
        for (turning = axes->count - 1;
             turning >= 0 && ++positions[turning] == axis_length(&axes->axes[turning]); turning--)
            positions[turning] = 0;
    }
    return STATUS_OK;
}

static Status expand_samples(Expansion *expansion, Error *error) {
    for (; expansion->sample < expansion->sweep->search.samples; expansion->sample++)
        TRY(expand_axes(expansion, &expansion->sweep->grid, settings_defaults_of_sweep(),
                        expansion->sweep->setting_count ? LISTED_SETTINGS : 0, error));
    return STATUS_OK;
}

static double fewest_folds(const Sweep *sweep) {
    const Axis *folds = axes_find(&sweep->grid, KEY_FOLDS);
    double fewest = folds && sweep->rule_count + sweep->setting_count == 0 ? INFINITY : 1;
    for (int i = 0; folds && i < folds->count; i++)
        fewest = fmin(fewest, folds->values[i]);
    return fewest;
}

// Counting stores nothing, so a grid that is too large is refused before it has taken time and memory.
static Status check_size(const Sweep *sweep, Error *error) {
    double listed = sweep->setting_count == 0;
    for (int i = 0; i < sweep->setting_count; i++)
        listed += combinations(&sweep->settings[i]);
    double most = combinations(&sweep->grid) * listed * sweep->search.samples;
    if (most * fewest_folds(sweep) > MAX_JOBS)
        return BAD_INPUT(error, "%s: it has %s, and a sweep has at most %s; split it into several",
                         sweep->grid_where, format_count(most * fewest_folds(sweep), "point").text,
                         format_count(MAX_JOBS, "job").text);
    Expansion counting = {sweep, .last_multiplier = -1};
    for (int i = 0; i < sweep->rule_count; i++) {
        double factor = combinations(&sweep->rules[i].set);
        counting.last_multiplier = factor > 1 ? i : counting.last_multiplier;
        most *= factor;
    }
    return most > MAX_JOBS ? expand_samples(&counting, error) : STATUS_OK;
}

// Whether --set has taken out of the grid every value that the rule asks of some key.
static bool is_ruled_out_by_option(const Sweep *sweep, const Rule *rule) {
    for (const Axis *wanted = rule->when.axes; wanted < rule->when.axes + rule->when.count; wanted++) {
        const Axis *given = axes_find(&sweep->grid, wanted->key);
        bool ruled_out = given && given->from_option;
        for (int i = 0; ruled_out && i < wanted->count; i++)
            ruled_out = !axis_has(given, wanted->values[i]);
        if (ruled_out)
            return true;
    }
    return false;
}

Status grid_expand(const Sweep *sweep, PointVisitor visit, void *context, Error *error) {
    TRY(check_size(sweep, error));
    Expansion expansion = {sweep, visit, context, .visited = 0};
    Status status = expand_samples(&expansion, error);
    size_t distinct = expansion.seen.count;
    map_free(&expansion.seen);
    TRY(status);
    if (distinct == 0)
        return BAD_INPUT(error, "%s: the rules skip every point, so there is nothing to run",
                         sweep->grid_where);
    for (int i = 0; i < sweep->rule_count; i++)
        if (!expansion.matched[i] && !is_ruled_out_by_option(sweep, &sweep->rules[i]))
            tell_user("warning: %s: this rule matches no point of the grid", sweep->rules[i].where);
    if (expansion.repeated)
        tell_user("note: %s came out the same as an earlier one; duplicates are merged",
                  format_count(expansion.repeated, "point").text);
    return STATUS_OK;
}

// The grid, the listed settings and the rules, as one list.
static const Axes *nth_axes(const Sweep *sweep, int index) {
    if (index == 0)
        return &sweep->grid;
    int rule = index - 1 - sweep->setting_count;
    return rule < 0 ? &sweep->settings[index - 1] : &sweep->rules[rule].set;
}

const char *grid_where(const Sweep *sweep, Key key, double value) {
    for (int i = 0; i <= sweep->setting_count + sweep->rule_count; i++) {
        const Axis *axis = axes_find(nth_axes(sweep, i), key);
        if (axis && axis_has(axis, value))
            return axis->where;
    }
    return sweep->grid_where;
}

bool grid_sets(const Sweep *sweep, Key key) {
    for (int i = 0; i <= sweep->setting_count + sweep->rule_count; i++)
        if (axes_find(nth_axes(sweep, i), key))
            return true;
    return false;
}
