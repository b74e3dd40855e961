#include "answer/advice.h"

#include "common/base/macros.h"
#include "common/ufm/spectrum.h"

#include <math.h>

enum { ANY_TASK = -1, ENOUGH_UNITS = 3 };

typedef struct {
    const Study *study;
    const Ranking *ranking;
    const StudyDataset *dataset;
    Arena *arena;
    Advice *advice;
    bool tries_normalizing;
    Field fair, fields[APPROACH_COUNT];
} Adviser;

Key approach_key(Approach approach) {
    return approach < APPROACH_MULTI ? KEY_PREPROCESSING : KEY_TASK;
}

int approach_value(Approach approach) {
    static const int values[] = {PREPROCESSING_NONE, PREPROCESSING_WHITEN, PREPROCESSING_NORMALIZE,
                                 TASK_MULTI, TASK_SINGLE};
    return values[approach];
}

bool advice_compares(const Advice *advice, Key key) {
    for (const Duel *duel = advice->duels; duel < advice->duels + DUEL_COUNT; duel++)
        if (approach_key(duel->first) == key && duel->result != DUEL_NOT_COMPARED)
            return true;
    return false;
}

static bool tries_normalizing(Field field) {
    for (int i = 0; i < field.count; i++)
        if (field.items[i]->values.of[KEY_PREPROCESSING] == PREPROCESSING_NORMALIZE)
            return true;
    return false;
}

// To whiten one target is to normalize it, so it has that name if the sweep uses both. One target has one
// network either way.
static bool follows(const Adviser *adviser, const Setting *setting, Approach approach) {
    int value = setting_int(&setting->values, approach_key(approach));
    bool has_one_output = setting->values.of[KEY_TASK] == TASK_SINGLE || adviser->dataset->n == 1;
    if (approach_key(approach) == KEY_PREPROCESSING && value == PREPROCESSING_WHITEN && has_one_output &&
        adviser->tries_normalizing)
        value = PREPROCESSING_NORMALIZE;
    if (approach_key(approach) == KEY_TASK && adviser->dataset->n == 1)
        return false;
    return value == approach_value(approach) &&
           settings_hold_out_alike(setting, adviser->ranking->winner->setting);
}

// A preprocessing that was tried with both tasks would else get the credit for the better task.
static int find_only_task(const Adviser *adviser) {
    unsigned tasks[APPROACH_MULTI] = {0}, any = 0, common = ~0U;
    Field all = adviser->fair;
    for (Approach approach = 0; approach < APPROACH_MULTI; approach++) {
        for (int i = 0; i < all.count; i++)
            if (follows(adviser, all.items[i], approach) &&
                setting_spread(all.items[i], adviser->ranking->basis).count > 0)
                tasks[approach] |= 1U << setting_int(&all.items[i]->values, KEY_TASK);
        any |= tasks[approach];
        common &= tasks[approach] ? tasks[approach] : ~0U;
    }
    return common && any & ~common ? __builtin_ctz(common) : ANY_TASK;
}

static bool are_twins(const Setting *a, const Setting *b) {
    KeySet asked = KEY_BIT(KEY_PREPROCESSING) | KEY_BIT(KEY_TASK) | KEY_BIT(KEY_TARGET_SCALE);
    return settings_compare(&a->values, &b->values, SETTING_KEYS & ~asked) == 0;
}

// A bit for each pair of a preprocessing and a task: among the twins of `setting`, or among all if that is
// NULL.
static unsigned approaches_tried(Field field, const Setting *setting) {
    unsigned tried = 0;
    for (int i = 0; i < field.count; i++) {
        const Settings *values = &field.items[i]->values;
        if (field.items[i]->state_counts[STATE_MISSING] == 0 &&
            (!setting || are_twins(setting, field.items[i])))
            tried |= 1U << (2 * setting_int(values, KEY_PREPROCESSING) + setting_int(values, KEY_TASK));
    }
    return tried;
}

// A search for an ensemble spends most on one approach, which would win for that alone. So there, only
// settings that were tried with every approach are compared.
static Status find_fair_field(Adviser *adviser, Error *error) {
    Field all = adviser->ranking->field;
    adviser->fair = all;
    if (!adviser->study->ensemble)
        return STATUS_OK;
    if (!(adviser->fair.items = ARENA_NEW(adviser->arena, const Setting *, all.count)))
        return NO_MEMORY(error);
    adviser->fair.count = 0;
    unsigned wanted = approaches_tried(all, NULL);
    for (int i = 0; i < all.count; i++)
        if (approaches_tried(all, all.items[i]) == wanted)
            adviser->fair.items[adviser->fair.count++] = all.items[i];
    return STATUS_OK;
}

static Status find_best(Adviser *adviser, Approach approach, Error *error) {
    Field all = adviser->fair, *field = &adviser->fields[approach];
    int task = approach_key(approach) == KEY_TASK ? ANY_TASK : adviser->advice->only_task;
    if (!(field->items = ARENA_NEW(adviser->arena, const Setting *, all.count)))
        return NO_MEMORY(error);
    for (int i = 0; i < all.count; i++)
        if (follows(adviser, all.items[i], approach) &&
            (task == ANY_TASK || all.items[i]->values.of[KEY_TASK] == task))
            field->items[field->count++] = all.items[i];
    Ranking ranking;
    TRY(ranking_make(adviser->study, *field, adviser->ranking->basis, adviser->arena, &ranking, error));
    if (ranking.winner && ranking.winner->completeness == SETTING_COMPLETE)
        adviser->advice->best[approach] = ranking.winner;
    return STATUS_OK;
}

// A fold's seeds are averaged. False if the setting is not complete, or has too few seeds.
static bool fill_paired(const Adviser *adviser, const Setting *setting, PairedSetting *paired,
                        double *errors) {
    const Advice *advice = adviser->advice;
    int count = advice->by_folds ? setting->repeat_count : advice->units, per_unit = count / advice->units;
    RatedSetting rated = setting_rate(adviser->study, setting, paired->target);
    if (rated.completeness != SETTING_COMPLETE || rated.repeats < advice->units || count % advice->units)
        return false;
    for (int i = 0; i < count; i++) {
        double share =
            repeat_score(adviser->study, &setting->repeats[i], paired->target, adviser->ranking->basis) /
            per_unit;
        errors[i % advice->units] += share;
        paired->sum += share;
    }
    paired->errors = errors;
    return isfinite(paired->sum);
}

static Status make_side(const Adviser *adviser, Field field, Side *side, Error *error) {
    PairedSetting *paired_list = NULL;
    int count = 0, n = adviser->dataset->n;
    for (int i = 0; i < field.count; i++) {
        bool is_single = field.items[i]->values.of[KEY_TASK] == TASK_SINGLE;
        for (int target = is_single ? 0 : ALL_TARGETS; target < (is_single ? n : 0); target++) {
            PairedSetting paired = {.target = target};
            double *errors = ARENA_NEW(adviser->arena, double, adviser->advice->units);
            if (!errors)
                return NO_MEMORY(error);
            if (!fill_paired(adviser, field.items[i], &paired, errors))
                continue;
            if (!(paired_list = arena_grow(adviser->arena, paired_list, count, sizeof paired)))
                return NO_MEMORY(error);
            paired_list[count++] = paired;
        }
    }
    *side = (Side){paired_list, count, n};
    return STATUS_OK;
}

static void count_units(const Adviser *adviser) {
    Advice *advice = adviser->advice;
    const RatedSetting *winner = adviser->ranking->winner;
    int folds = setting_int(&winner->setting->values, KEY_FOLDS);
    advice->by_folds = folds > 1;
    advice->units = advice->by_folds ? folds : winner->repeats;
    for (Approach approach = 0; approach < APPROACH_COUNT; approach++)
        if (advice->best[approach] && !advice->by_folds)
            advice->units = MIN(advice->units, advice->best[approach]->repeats);
}

static double count_shared_rows(const Adviser *adviser) {
    const int *rows = adviser->dataset->rows;
    double share = adviser->ranking->winner->setting->values.of[KEY_VALIDATION];
    if (adviser->advice->by_folds)
        return 0;
    return fmax(1, adviser->ranking->basis == MEASURE_TEST ? rows[SPLIT_TEST] : share * rows[SPLIT_TRAIN]);
}

// At a small decay every direction of the targets costs the same, and preprocessing multiplies that cost by
// its variance. Dependent targets have fewer directions, and no such simple rule.
static double ratio_at_small_decay(const Adviser *adviser, const Duel *duel) {
    if (adviser->dataset->correlation_eigenvalues[adviser->dataset->n - 1] < LEAST_CORRELATION_EIGENVALUE)
        return NAN;
    return duel->second == APPROACH_RAW
               ? study_mean_variance(adviser->study, &adviser->advice->best[APPROACH_RAW]->setting->values)
               : 1;
}

static Status fight(const Adviser *adviser, double risk, Duel *duel, Error *error) {
    const Advice *advice = adviser->advice;
    const RatedSetting *first = advice->best[duel->first], *second = advice->best[duel->second];
    duel->ratio = first->scores[adviser->ranking->basis].mean / second->scores[adviser->ranking->basis].mean;
    duel->ufm_ratio = first->errors[MEASURE_UFM].mean / second->errors[MEASURE_UFM].mean;
    duel->ufm_small_decay_ratio = ratio_at_small_decay(adviser, duel);
    duel->result = advice->units < ENOUGH_UNITS ? DUEL_TOO_FEW : DUEL_UNCLEAR;
    if (advice->units < 2)
        return STATUS_OK;
    Side a, b;
    TRY(make_side(adviser, adviser->fields[duel->first], &a, error));
    TRY(make_side(adviser, adviser->fields[duel->second], &b, error));
    if (a.count == 0 || b.count == 0)
        return STATUS_OK;
    duel->interval = ratio_interval(a, b, (Pairing){advice->units, count_shared_rows(adviser), risk});
    if (duel->interval.most < 1 && duel->ratio < 1)
        duel->result = DUEL_FIRST_WINS;
    if (duel->interval.least > 1 && duel->ratio > 1)
        duel->result = DUEL_SECOND_WINS;
    return STATUS_OK;
}

static bool can_fight(const Advice *advice, const Duel *duel) {
    return advice->best[duel->first] && advice->best[duel->second];
}

Status advice_make(const Study *study, const Ranking *ranking, Arena *arena, Advice *advice, Error *error) {
    static const Approach PAIRS[DUEL_COUNT][2] = {{APPROACH_WHITENED, APPROACH_RAW},
                                                  {APPROACH_NORMALIZED, APPROACH_RAW},
                                                  {APPROACH_WHITENED, APPROACH_NORMALIZED},
                                                  {APPROACH_MULTI, APPROACH_SINGLE}};
    *advice = (Advice){.only_task = ANY_TASK};
    for (int i = 0; i < DUEL_COUNT; i++)
        advice->duels[i] = (Duel){PAIRS[i][0], PAIRS[i][1], DUEL_NOT_COMPARED, NAN, {NAN, NAN}, NAN, NAN};
    if (!ranking->winner || ranking->basis == MEASURE_TRAIN)
        return STATUS_OK;
    Adviser adviser = {study, ranking,          study_dataset(study, &ranking->winner->setting->values),
                       arena, .advice = advice, .tries_normalizing = tries_normalizing(ranking->field)};
    TRY(find_fair_field(&adviser, error));
    advice->only_task = find_only_task(&adviser);
    for (Approach approach = 0; approach < APPROACH_COUNT; approach++)
        TRY(find_best(&adviser, approach, error));
    count_units(&adviser);
    int fights = 0;
    for (int i = 0; i < DUEL_COUNT; i++)
        fights += can_fight(advice, &advice->duels[i]);
    for (int i = 0; i < DUEL_COUNT; i++)
        if (can_fight(advice, &advice->duels[i]))
            TRY(fight(&adviser, ADVICE_RISK / fights, &advice->duels[i], error));
    return STATUS_OK;
}
