// The `search` section.
#include "common/sweep/parts.h"

// Adds the keys that are drawn, and returns one of their axes or else `found`.
static const Axis *find_draws(const Axes *axes, KeySet *keys, const Axis *found) {
    for (const Axis *axis = axes->axes; axis < axes->axes + axes->count; axis++) {
        *keys |= axis->draw ? KEY_BIT(axis->key) : 0;
        found = axis->draw && !found ? axis : found;
    }
    return found;
}

static Status check_draws(Sweep *sweep, const Node *samples, Error *error) {
    const Axis *drawn = find_draws(&sweep->grid, &sweep->search.drawn, NULL);
    for (int i = 0; i < sweep->setting_count; i++)
        drawn = find_draws(&sweep->settings[i], &sweep->search.drawn, drawn);
    for (const Rule *rule = sweep->rules; rule < sweep->rules + sweep->rule_count; rule++) {
        const Axis *misplaced = find_draws(&rule->when, &sweep->search.drawn, NULL);
        if (misplaced)
            return BAD_INPUT(error, "%s: `when` lists the values to match, and cannot draw",
                             misplaced->where);
        drawn = find_draws(&rule->set, &sweep->search.drawn, drawn);
    }
    if (drawn && !samples)
        return BAD_INPUT(error, "%s: this is a draw, so say how many to make: add `search: {samples: 27}`",
                         drawn->where);
    if (!drawn && sweep->search.samples > 1)
        tell_user("warning: %s: search.samples has no effect, as no key is drawn; a draw is written as "
                  "`learning_rate: {loguniform: [1e-4, 0.1]}`",
                  node_place(samples).text);
    sweep->search.samples = drawn ? sweep->search.samples : 1;
    return STATUS_OK;
}

Status read_search(Sweep *sweep, const Node *search, Error *error) {
    enum { SAMPLES, SEED, HALVING, ENSEMBLE, COUNT };
    static const char *const keys[COUNT] = {"samples", "seed", "halving", "ensemble"};
    const Node *values[COUNT] = {0};
    int64_t samples = 1, seed = 0, halving = 0;
    if (search && !search->is_null)
        TRY(node_read_keys(search, "search", (TextList){keys, COUNT}, values, error));
    if (values[SAMPLES])
        TRY(node_read_whole(values[SAMPLES], "search.samples", 1, MAX_JOBS, &samples, error));
    if (values[SEED])
        TRY(node_read_whole(values[SEED], "search.seed", 0, key_info(KEY_SEED)->most, &seed, error));
    sweep->search = (Search){.samples = (int)samples, .seed = (uint64_t)seed};
    if (values[HALVING] && !values[HALVING]->is_null) {
        TRY(node_read_whole(values[HALVING], "search.halving", 2, MAX_JOBS, &halving, error));
        sweep->search.halving = (int)halving;
        sweep->search.halving_where = arena_format(&sweep->arena, WHERE(values[HALVING], "search.halving"));
        if (!sweep->search.halving_where)
            return NO_MEMORY(error);
    }
    if (values[ENSEMBLE]) {
        TRY(node_read_truth(values[ENSEMBLE], "search.ensemble", &sweep->search.ensemble, error));
        sweep->search.ensemble_where =
            arena_format(&sweep->arena, WHERE(values[ENSEMBLE], "search.ensemble"));
        if (!sweep->search.ensemble_where)
            return NO_MEMORY(error);
    }
    return check_draws(sweep, values[SAMPLES], error);
}
