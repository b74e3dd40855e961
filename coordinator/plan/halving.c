#include "coordinator/plan/halving.h"

#include "common/base/macros.h"
#include "common/job/cost.h"
#include "common/job/hash.h"

#include <math.h>
#include <stdlib.h>

enum { NONE = -1 };

struct Heat {
    int size, rungs;
    int first; // contender
    bool has_news;
};

// A setting, with all its seeds, folds and single-task jobs.
struct Contender {
    int heat, next; // in the heat
    int first_row;
    int rung; // the furthest that it is sure to reach; the heat's `rungs` stands for the end
    bool is_out, has_news;
    double *scores; // at each rung; NaN until it is known
    double work;    // of all its epochs
};

struct HalvingRow {
    int contender, next;       // of the contender
    int first_twin, next_twin; // among the rows with its id
    bool is_claimed;           // on the first twin
};

static int survivors(const Halving *halving, int entrants) {
    return (entrants + halving->manifest->halving - 1) / halving->manifest->halving;
}

// The last rung leaves two or more, if it can: early errors say too little to pick the one winner by.
static int count_rungs(const Halving *halving, int size) {
    int rungs = size > 1;
    for (int left = survivors(halving, size); survivors(halving, left) > 1; left = survivors(halving, left))
        rungs++;
    return rungs;
}

static int epochs_of(const Halving *halving, const Contender *contender) {
    return setting_int(&halving->manifest->jobs[contender->first_row].settings, KEY_EPOCHS);
}

static int rung_epoch(const Halving *halving, const Contender *contender, int rung) {
    int64_t epochs = epochs_of(halving, contender), share = epochs;
    for (int i = rung; i < halving->heats[contender->heat].rungs; i++)
        share = (share + halving->manifest->halving - 1) / halving->manifest->halving;
    return (int)MIN(curve_epoch_from(share), epochs);
}

// In the data's units. NaN if the job has yet to get there, and infinite if it never will.
static double error_at(const Job *job, const Record *record, int epoch) {
    Outcome outcome;
    outcome_decode(record->outcome, &outcome);
    const Curve *curve = &outcome.curve;
    if (record->status != JOB_DONE && (curve->count == 0 || curve->points[curve->count - 1].epoch < epoch))
        return record->status == JOB_DIVERGED || record->status == JOB_FAILED ? INFINITY : NAN;
    bool keeps_best = job->settings.of[KEY_STOP] == STOP_VALIDATION;
    double error = INFINITY, scale = job->settings.of[KEY_TARGET_SCALE];
    for (const CurvePoint *point = curve->points;
         point < curve->points + curve->count && point->epoch <= epoch; point++)
        error = fmin(keeps_best ? error : INFINITY, point->mse[SPLIT_VALIDATION]);
    return error / (scale * scale);
}

// All contenders of a heat have the same targets, so a mean over the rows ranks them as one over repeats
// would.
static double score_at_rung(const Halving *halving, const Contender *contender) {
    int epoch = rung_epoch(halving, contender, contender->rung), count = 0;
    double sum = 0;
    for (int row = contender->first_row; row != NONE && !isnan(sum); row = halving->rows[row].next, count++) {
        const Job *job = &halving->manifest->jobs[row];
        sum += error_at(job, ledger_find(halving->ledger, job->id), epoch);
    }
    return sum / count;
}

typedef struct {
    double score;
    Contender *contender;
} Standing;

static int compare_standings(const void *left, const void *right) {
    const Standing *a = left, *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return a->contender->first_row - b->contender->first_row;
}

// Those whose score at the rung is known, best first. One that has diverged keeps its place in the count.
static int list_standings(Halving *halving, const Heat *heat, int rung, Standing *standings) {
    int count = 0;
    for (int i = heat->first; i != NONE; i = halving->contenders[i].next) {
        Contender *contender = &halving->contenders[i];
        if (contender->rung == rung && contender->has_news && isnan(contender->scores[rung]))
            contender->scores[rung] = score_at_rung(halving, contender);
        contender->has_news &= contender->rung != rung;
        if (!isnan(contender->scores[rung]))
            standings[count++] = (Standing){contender->scores[rung], contender};
    }
    qsort(standings, (size_t)count, sizeof *standings, compare_standings);
    return count;
}

static void move(Halving *halving, Contender *contender, bool goes_on) {
    contender->rung += goes_on;
    contender->is_out = !goes_on;
    contender->has_news = goes_on;
    for (int row = contender->first_row; row != NONE; row = halving->rows[row].next)
        buffer_put(&halving->changed, &row, sizeof row);
}

static void decide_heat(Halving *halving, const Heat *heat, Standing *standings) {
    for (int rung = 0, entrants = heat->size; rung < heat->rungs;
         rung++, entrants = survivors(halving, entrants)) {
        int known = list_standings(halving, heat, rung, standings), places = survivors(halving, entrants);
        for (int i = 0; i < known; i++) {
            Contender *contender = standings[i].contender;
            bool is_hopeless = isinf(standings[i].score), has_place = i + entrants - known < places;
            if (is_hopeless && has_place && rung + 1 < heat->rungs)
                contender->scores[rung + 1] = INFINITY;
            if (contender->rung == rung && !contender->is_out && (has_place || is_hopeless || i >= places))
                move(halving, contender, has_place && !is_hopeless);
        }
    }
}

Status halving_decide(Halving *halving, Error *error) {
    for (Heat *heat = halving->heats; heat < halving->heats + halving->heat_count; heat++) {
        if (!heat->has_news)
            continue;
        Standing *standings = malloc(sizeof *standings * heat->size);
        if (!standings)
            return NO_MEMORY(error);
        decide_heat(halving, heat, standings);
        free(standings);
        heat->has_news = false;
    }
    return halving->changed.failed ? NO_MEMORY(error) : STATUS_OK;
}

void halving_note(Halving *halving, int row) {
    if (!halving->rows)
        return;
    halving->rows[halving->rows[row].first_twin].is_claimed = false;
    buffer_put(&halving->changed, &row, sizeof row);
    for (int twin = halving->rows[row].first_twin; twin != NONE; twin = halving->rows[twin].next_twin) {
        Contender *contender = &halving->contenders[halving->rows[twin].contender];
        contender->has_news = halving->heats[contender->heat].has_news = true;
    }
}

bool halving_claim(Halving *halving, int row) {
    if (!halving->rows)
        return false;
    bool *is_claimed = &halving->rows[halving->rows[row].first_twin].is_claimed, was_free = !*is_claimed;
    *is_claimed = true;
    return was_free;
}

Ruling halving_ruling(const Halving *halving, int row) {
    if (!halving->rows)
        return (Ruling){row, .row_count = 1};
    const Job *job = &halving->manifest->jobs[row];
    Ruling ruling = {halving->rows[row].first_twin, .is_out = true};
    for (int twin = ruling.first_row; twin != NONE; twin = halving->rows[twin].next_twin) {
        const Contender *contender = &halving->contenders[halving->rows[twin].contender];
        ruling.row_count++;
        ruling.pause_epoch = MAX(ruling.pause_epoch, rung_epoch(halving, contender, contender->rung));
        ruling.is_out &= contender->is_out;
    }
    if (ruling.pause_epoch == setting_int(&job->settings, KEY_EPOCHS))
        ruling.pause_epoch = 0;
    ruling.is_there = ruling.pause_epoch &&
                      !isnan(error_at(job, ledger_find(halving->ledger, job->id), ruling.pause_epoch));
    ruling.is_out &= ruling.is_there;
    return ruling;
}

static double share_at(const Halving *halving, const Contender *contender, int rung) {
    return (double)rung_epoch(halving, contender, rung) / MAX(epochs_of(halving, contender), 1);
}

static double share_ahead(const Halving *halving, const Contender *contender) {
    const Heat *heat = &halving->heats[contender->heat];
    double chance = !contender->is_out, share = 0;
    for (int rung = 0, entrants = heat->size; rung < heat->rungs && chance > 0;
         rung++, entrants = survivors(halving, entrants)) {
        if (rung < contender->rung)
            continue;
        chance *= (double)survivors(halving, entrants) / entrants;
        share += chance * (share_at(halving, contender, rung + 1) - share_at(halving, contender, rung));
    }
    return share;
}

double halving_expected_share(const Halving *halving, int row) {
    if (!halving->rows)
        return 1;
    const Contender *contender = &halving->contenders[halving->rows[row].contender];
    return share_at(halving, contender, contender->rung) + share_ahead(halving, contender);
}

double halving_work_ahead(const Halving *halving) {
    double work = 0;
    for (int i = 0; i < halving->contender_count; i++)
        work += halving->contenders[i].work * share_ahead(halving, &halving->contenders[i]);
    return work;
}

static uint64_t hash_keys(const Settings *settings, KeySet keys) {
    Settings kept = {{0}};
    for (Key key = 0; key < KEY_COUNT; key++)
        kept.of[key] = keys & KEY_BIT(key) ? settings->of[key] : 0;
    return hash_bytes(0, &kept, sizeof kept);
}

static Status add_contender(Halving *halving, const Job *job, Map *heats, Error *error) {
    uint64_t key =
        hash_keys(&job->settings, KEY_BIT(KEY_DATASET) | KEY_BIT(KEY_PREPROCESSING) | KEY_BIT(KEY_TASK));
    if (map_get(heats, key) == MAP_ABSENT) {
        halving->heats =
            arena_grow(&halving->arena, halving->heats, (size_t)halving->heat_count, sizeof(Heat));
        if (!halving->heats)
            return NO_MEMORY(error);
        halving->heats[halving->heat_count] = (Heat){.first = NONE, .has_news = true};
        TRY(map_put(heats, key, halving->heat_count++, error));
    }
    halving->contenders =
        arena_grow(&halving->arena, halving->contenders, (size_t)halving->contender_count, sizeof(Contender));
    if (!halving->contenders)
        return NO_MEMORY(error);
    Heat *heat = &halving->heats[map_get(heats, key)];
    halving->contenders[halving->contender_count] =
        (Contender){map_get(heats, key), heat->first, NONE, .has_news = true};
    heat->first = halving->contender_count++;
    heat->size++;
    return STATUS_OK;
}

// From the last row, so that each list comes out in the order of the rows.
static Status link_rows(Halving *halving, Map *heats, Map *contenders, Map *twins, Error *error) {
    const Manifest *manifest = halving->manifest;
    for (int row = manifest->job_count - 1; row >= 0; row--) {
        const Job *job = &manifest->jobs[row];
        uint64_t key = hash_keys(&job->settings, ALL_KEYS & ~REPEAT_KEYS);
        if (map_get(contenders, key) == MAP_ABSENT) {
            TRY(map_put(contenders, key, halving->contender_count, error));
            TRY(add_contender(halving, job, heats, error));
        }
        Contender *contender = &halving->contenders[map_get(contenders, key)];
        int twin = map_get(twins, job->id);
        halving->rows[row] = (HalvingRow){map_get(contenders, key), contender->first_row,
                                          .next_twin = twin == MAP_ABSENT ? NONE : twin};
        contender->first_row = row;
        JobContext context = manifest_context(manifest, job);
        contender->work += job_cost(job, context).step * (double)job_steps(job, context.dataset);
        TRY(map_put(twins, job->id, row, error));
    }
    for (int row = 0; row < manifest->job_count; row++)
        halving->rows[row].first_twin = map_get(twins, manifest->jobs[row].id);
    return STATUS_OK;
}

static Status make_room_for_scores(Halving *halving, Error *error) {
    for (Heat *heat = halving->heats; heat < halving->heats + halving->heat_count; heat++)
        heat->rungs = count_rungs(halving, heat->size);
    for (Contender *contender = halving->contenders;
         contender < halving->contenders + halving->contender_count; contender++) {
        int rungs = halving->heats[contender->heat].rungs;
        contender->scores = ARENA_NEW(&halving->arena, double, rungs);
        if (!contender->scores)
            return NO_MEMORY(error);
        for (int rung = 0; rung < rungs; rung++)
            contender->scores[rung] = NAN;
    }
    return STATUS_OK;
}

Status halving_open(const Manifest *manifest, const Ledger *ledger, Halving *halving, Error *error) {
    *halving = (Halving){manifest, ledger, .rows = NULL};
    if (!manifest->halving)
        return STATUS_OK;
    halving->rows = ARENA_NEW(&halving->arena, HalvingRow, manifest->job_count);
    Map heats = {0}, contenders = {0}, twins = {0};
    Status status = halving->rows ? link_rows(halving, &heats, &contenders, &twins, error) : NO_MEMORY(error);
    map_free(&heats);
    map_free(&contenders);
    map_free(&twins);
    TRY(status);
    TRY(make_room_for_scores(halving, error));
    TRY(halving_decide(halving, error));
    buffer_truncate(&halving->changed, 0);
    return STATUS_OK;
}

void halving_close(Halving *halving) {
    arena_free(&halving->arena);
    buffer_free(&halving->changed);
}

void halving_record(Journal *journal, const Job *job, JobStatus status) {
    journal_add(journal, &(Event){EVENT_JUDGED, job->id, job->lineage, NUMERICS_REVISION, .status = status});
}

Status halving_review(const Manifest *manifest, Journal *journal, Error *error) {
    Halving halving;
    Status status = halving_open(manifest, &journal->ledger, &halving, error);
    for (int row = 0; row < manifest->job_count && status == STATUS_OK; row++) {
        JobStatus recorded = ledger_find(&journal->ledger, manifest->jobs[row].id)->status;
        if (recorded != JOB_PENDING && recorded != JOB_PRUNED)
            continue;
        JobStatus due = halving_ruling(&halving, row).is_out ? JOB_PRUNED : JOB_PENDING;
        if (due != recorded)
            halving_record(journal, &manifest->jobs[row], due);
    }
    halving_close(&halving);
    TRY(status);
    return journal_commit(journal, error);
}
