// A round trains the best guess so far, and beside it a few settings that each differ from it by one move,
// all with the same effort. The next guess takes every move that helped. Each round costs about as much as
// all before it, so most of any budget goes to long runs near the best guess, which are also what the
// ensemble is made of.
#include "tune/rounds.h"

#include "common/base/macros.h"
#include "common/network/random.h"
#include "common/sweep/sweep.h"

#include <math.h>

// Of one setting: the first, the least after that, and the most as a share of all before it.
static const double FIRST_EFFORT = 0.15, LEAST_EFFORT = 0.25, SHARE_OF_EFFORT = 0.26;

// Late rounds grow wider, and not only longer, so that they fill many trainers.
static const double EFFORT_A_ROOT = 2;

enum { FIRST_MOST_EPOCHS = 200, FEWEST_MOVES = 3, FIRST_MOVES = 4, MOST_IN_ROUND = 400 };

// The paper's questions take up to this share of the effort, at any point where a search may end.
static const double COMPARED_SHARE = 0.15, COMPARED_SHARE_IF_ASKED = 0.6, EFFORT_BEFORE_COMPARING = 5;

// A search ends once so many times the effort has not lowered the score by this share.
static const double FRUITLESS_FACTOR = 8, LEAST_GAIN = 0.003, EFFORT_BEFORE_ENDING = 64;

static int next_round(const Rounds *rounds) {
    return rounds->count ? rounds->settings[rounds->count - 1].round + 1 : 0;
}

static Status add(Rounds *rounds, TunedSetting setting, int round, int move, Error *error) {
    rounds->settings = arena_grow(&rounds->arena, rounds->settings, (size_t)rounds->count, sizeof setting);
    if (!rounds->settings)
        return NO_MEMORY(error);
    setting.round = round;
    setting.move = move;
    setting.cost = (int64_t)ceil(HUNDREDTHS * tuned_effort(rounds->table, &setting));
    rounds->settings[rounds->count++] = setting;
    rounds->effort += (double)setting.cost / HUNDREDTHS;
    return STATUS_OK;
}

// The one of the last round's moves that helped most, of those whose trait is not among `taken`; or NULL.
static const TunedSetting *best_move(const Rounds *rounds, unsigned taken) {
    const TunedSetting *centre = &rounds->settings[rounds->centre_at], *best = centre;
    for (const TunedSetting *tried = centre + 1; tried < rounds->settings + rounds->count; tried++)
        if (tried->move != NO_MOVE && !(taken >> MOVES[tried->move].trait & 1) && tried->score < best->score)
            best = tried;
    return best == centre ? NULL : best;
}

static void take_helpful_moves(Rounds *rounds) {
    unsigned taken = 0;
    for (const TunedSetting *tried; (tried = best_move(rounds, taken));) {
        Move move = MOVES[tried->move];
        taken |= 1U << move.trait;
        move_apply(rounds->table, move, &rounds->centre);
        for (int i = 0; i < MOVE_COUNT; i++) // on in that direction, and not straight back
            if (MOVES[i].trait == move.trait)
                rounds->dues[i] = i == tried->move && move.direction ? 1 : -MOVES[i].promise;
    }
}

// The most due of the moves that are open to the centre and that this round lacks, or NO_MOVE.
static int choose_move(const Rounds *rounds, unsigned tried) {
    int chosen = NO_MOVE;
    for (int i = 0; i < MOVE_COUNT; i++) {
        TunedSetting moved = rounds->centre;
        if (!(tried >> i & 1) && move_apply(rounds->table, MOVES[i], &moved) &&
            (chosen == NO_MOVE || rounds->dues[i] > rounds->dues[chosen]))
            chosen = i;
    }
    return chosen;
}

// Draws each move by its promise.
static TunedSetting wander(const Rounds *rounds, TunedSetting setting, int passes) {
    uint64_t key = random_key(0, RANDOM_SEARCH, (uint64_t)rounds->count);
    for (int i = 0; i < passes * MOVE_COUNT; i++)
        if ((random_signed_unit(key, (uint64_t)i) + 1) / 2 < MOVES[i % MOVE_COUNT].promise / 2)
            move_apply(rounds->table, MOVES[i % MOVE_COUNT], &setting);
    return setting;
}

static Status add_round_of_moves(Rounds *rounds, Error *error) {
    int round = next_round(rounds), fewest = round == 1 ? FIRST_MOVES : FEWEST_MOVES;
    double before = rounds->effort;
    double effort = fmax(fmin(SHARE_OF_EFFORT * before, EFFORT_A_ROOT * sqrt(before)), LEAST_EFFORT);
    if (rounds->count == 1) {
        rounds->centre.shrinking = shrinking_for_noise(rounds->settings[0].relative_error);
        rounds->centre.keeps_last_epoch =
            last_epoch_serves_better(rounds->table, rounds->settings[0].relative_error);
        rounds->centre.takes_far_inputs = rounds->table->far_inputs_matter;
    } else {
        take_helpful_moves(rounds);
    }
    tuned_fit_epochs(rounds->table, effort, &rounds->centre);
    rounds->centre_at = rounds->count;
    TRY(add(rounds, rounds->centre, round, NO_MOVE, error));
    for (int i = 0; i < MOVE_COUNT; i++)
        rounds->dues[i] += MOVES[i].promise;
    unsigned tried = 0;
    for (int added = 0; added < fewest || (rounds->effort < 1.8 * before && added < MOST_IN_ROUND); added++) {
        int move = choose_move(rounds, tried);
        TunedSetting setting = rounds->centre;
        if (move == NO_MOVE) {
            setting = wander(rounds, setting, 1);
        } else {
            move_apply(rounds->table, MOVES[move], &setting);
            tried |= 1U << move;
            rounds->dues[move] = 0;
        }
        tuned_fit_epochs(rounds->table, effort, &setting);
        TRY(add(rounds, setting, round, move, error));
    }
    return STATUS_OK;
}

// The setting with each approach to the paper's questions, all with its epochs.
static int list_twins(const TunedTable *table, TunedSetting setting, bool with_single_task,
                      TunedSetting *twins) {
    int count = 0;
    for (Preprocessing preprocessing = 0; preprocessing <= PREPROCESSING_NORMALIZE; preprocessing++) {
        setting.preprocessing = preprocessing;
        if (preprocessing != PREPROCESSING_WHITEN || table->can_whiten)
            twins[count++] = setting;
    }
    setting.task = TASK_SINGLE;
    if (with_single_task)
        twins[count++] = setting;
    return count;
}

static bool has_like(const Rounds *rounds, const TunedSetting *setting) {
    for (const TunedSetting *other = rounds->settings; other < rounds->settings + rounds->count; other++)
        if (other->epochs == setting->epochs && other->width == setting->width)
            return true;
    return false;
}

// Adds nothing unless the effort pays for runs of a useful length. They differ from every earlier setting, so
// that none of them has been picked for its luck.
static Status add_comparison(Rounds *rounds, int round, double effort, Error *error) {
    enum { MOST_TWINS = 4 };
    const TunedTable *table = rounds->table;
    int targets = table->dataset->schema.target_names.count;
    bool with_single_task = targets > 1 && (rounds->compare || effort >= FIRST_EFFORT * (3 + targets));
    TunedSetting setting = rounds->centre, twins[MOST_TWINS];
    int networks = 2 + table->can_whiten + (with_single_task ? targets : 0);
    tuned_fit_epochs(table, fmax(effort / networks, rounds->compare ? FIRST_EFFORT : 0), &setting);
    while (setting.epochs > 1 && has_like(rounds, &setting))
        setting.epochs--;
    int count = list_twins(table, setting, with_single_task, twins);
    double cost = 0;
    for (int i = 0; i < count; i++)
        cost += tuned_effort(table, &twins[i]);
    if (!rounds->compare && (targets == 1 || cost > 1.2 * effort))
        return STATUS_OK;
    rounds->compared += cost;
    for (int i = 0; i < count; i++)
        TRY(add(rounds, twins[i], round, NO_MOVE, error));
    return STATUS_OK;
}

// Each comparison is to be several times as long as those before it.
static double effort_to_compare(const Rounds *rounds) {
    double share = rounds->compare ? COMPARED_SHARE_IF_ASKED : COMPARED_SHARE;
    double effort = (share * rounds->effort - rounds->compared) / (1 - share);
    bool is_due = rounds->compare || rounds->effort >= EFFORT_BEFORE_COMPARING;
    return is_due && effort > (rounds->compare ? 1 : 3) * rounds->compared ? effort : 0;
}

static bool has_stopped_helping(const Rounds *rounds) {
    int early = 0;
    for (double effort = 0; effort < rounds->effort / FRUITLESS_FACTOR; early++)
        effort += (double)rounds->settings[early].cost / HUNDREDTHS;
    bool is_fruitless =
        !(rounds_best_score(rounds, rounds->count) < (1 - LEAST_GAIN) * rounds_best_score(rounds, early));
    return (rounds->effort >= EFFORT_BEFORE_ENDING && early > 1 && is_fruitless) ||
           rounds->count + 2 * MOST_IN_ROUND > MAX_LISTED_SETTINGS;
}

Status rounds_add_next(Rounds *rounds, Error *error) {
    int count = rounds->count;
    if (count == 0) {
        rounds->centre = first_setting(rounds->table);
        TunedSetting first = rounds->centre;
        first.most_epochs = FIRST_MOST_EPOCHS;
        tuned_fit_epochs(rounds->table, FIRST_EFFORT, &first);
        return add(rounds, first, 0, NO_MOVE, error);
    }
    if (has_stopped_helping(rounds))
        return STATUS_OK;
    if (effort_to_compare(rounds) > 0)
        TRY(add_comparison(rounds, next_round(rounds), effort_to_compare(rounds), error));
    return rounds->count > count ? STATUS_OK : add_round_of_moves(rounds, error);
}

// Each trainer gets several jobs, so that they all end at about the same time.
Status rounds_add_wide(Rounds *rounds, double effort, int trainers, Error *error) {
    enum { JOBS_A_TRAINER = 8, FEWEST_SETTINGS = 12, PASSES = 3 };
    const TunedTable *table = rounds->table;
    int count = MIN(MAX(JOBS_A_TRAINER * trainers / table->folds, FEWEST_SETTINGS), MAX_LISTED_SETTINGS / 2);
    double each = effort / count;
    rounds->centre = first_setting(table);
    for (double left = each;
         left > 4 && move_apply(table, (Move){.trait = TRAIT_WIDTH, .direction = 1}, &rounds->centre);)
        left /= 16;
    TRY(add_comparison(rounds, 0,
                       fmin((rounds->compare ? COMPARED_SHARE_IF_ASKED : COMPARED_SHARE) * effort, 8 * each),
                       error));
    for (int added = 0; added == 0 || (added < count && rounds->effort + each / 2 < effort); added++) {
        TunedSetting setting = wander(rounds, rounds->centre, added ? PASSES : 0);
        tuned_fit_epochs(table, each, &setting);
        TRY(add(rounds, setting, 0, NO_MOVE, error));
    }
    return STATUS_OK;
}

double rounds_best_score(const Rounds *rounds, int count) {
    double best = INFINITY;
    for (int i = 0; i < count; i++)
        best = fmin(best, rounds->settings[i].score);
    return best;
}

void rounds_free(Rounds *rounds) {
    arena_free(&rounds->arena);
}
