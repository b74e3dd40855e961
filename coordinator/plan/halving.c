#include "coordinator/plan/halving.h"

#include "common/base/macros.h"
#include "common/job/cost.h"
#include "common/job/hash.h"

#include <math.h>
#include <stdlib.h>

enum { NONE = -1 };

struct Heat {
    int size, rungs;
    int first; // setting
    bool has_news;
};

// A setting, with all its seeds, folds and single-task jobs.
struct HalvedSetting {
    int heat, next; // in the heat
    int first_row;
    int rung; // the furthest that it is sure to reach; the heat's `rungs` stands for the end
    bool is_out, has_news;
    double *scores; // at each rung; NaN until it is known
    double work;    // of all its epochs
};

struct HalvingRow {
    int setting, next;         // of the setting
    int first_twin, next_twin; // among the rows with its id
    bool is_claimed;           // on the first twin
};

static int survivors(const Halving *halving, int remaining) {
    return (remaining + halving->manifest->halving - 1) / halving->manifest->halving;
}

// The last rung leaves two or more, if it can: early errors say too little to pick the one winner by.
static int count_rungs(const Halving *halving, int size) {
    int rungs = size > 1;
    for (int left = survivors(halving, size); survivors(halving, left) > 1; left = survivors(halving, left))
        rungs++;
    return rungs;
}

static int epochs_of(const Halving *halving, const HalvedSetting *setting) {
    return (int)manifest_value(halving->manifest, setting->first_row, KEY_EPOCHS);
}

static int rung_epoch(const Halving *halving, const HalvedSetting *setting, int rung) {
    int64_t epochs = epochs_of(halving, setting), share = epochs;
    for (int i = rung; i < halving->heats[setting->heat].rungs; i++)
        share = (share + halving->manifest->halving - 1) / halving->manifest->halving;
    return (int)MIN(curve_epoch_from(share), epochs);
}

// By the sweep's score. A curve from before format version 3 has only sums, which stand in for it.
static double point_error(const Manifest *manifest, const Job *job, const CurvePoint *point) {
    double scale = job->settings.of[KEY_TARGET_SCALE], mse = point->mse[SPLIT_VALIDATION] / (scale * scale);
    if (job->settings.of[KEY_SCORE] == SCORE_MSE)
        return mse;
    if (!isnan(point->relative))
        return point->relative;
    const Spectrum *spectrum = &manifest->spectra[setting_int(&job->settings, KEY_DATASET)];
    return mse / (job->target == ALL_TARGETS ? spectrum_total_variance(spectrum)
                                             : spectrum_variance(spectrum, job->target));
}

// NaN if the job has yet to get there, and infinite if it never will.
static double error_at(const Manifest *manifest, const Job *job, const Record *record, int epoch) {
    Outcome outcome;
    outcome_decode(record->outcome, &outcome);
    const Curve *curve = &outcome.curve;
    if (record->status != JOB_DONE && (curve->count == 0 || curve->points[curve->count - 1].epoch < epoch))
        return record->status == JOB_DIVERGED || record->status == JOB_FAILED ? INFINITY : NAN;
    bool keeps_best = job->settings.of[KEY_STOP] == STOP_VALIDATION;
    double error = INFINITY;
    for (const CurvePoint *point = curve->points;
         point < curve->points + curve->count && point->epoch <= epoch; point++)
        error = fmin(keeps_best ? error : INFINITY, point_error(manifest, job, point));
    return error;
}

// All settings of a heat have the same targets, so a mean over the rows ranks them as one over repeats
// would.
static double score_at_rung(const Halving *halving, const HalvedSetting *setting) {
    int epoch = rung_epoch(halving, setting, setting->rung), count = 0;
    double sum = 0;
    for (int row = setting->first_row; row != NONE && !isnan(sum); row = halving->rows[row].next, count++) {
        Job job = manifest_job(halving->manifest, row);
        sum += error_at(halving->manifest, &job, ledger_find(halving->ledger, job.id), epoch);
    }
    return sum / count;
}

typedef struct {
    double score;
    HalvedSetting *setting;
} Standing;

static int compare_standings(const void *left, const void *right) {
    const Standing *a = left, *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return a->setting->first_row - b->setting->first_row;
}

// Those whose score at the rung is known, best first. One that has diverged keeps its place in the count.
static int list_standings(Halving *halving, const Heat *heat, int rung, Standing *standings) {
    int count = 0;
    for (int i = heat->first; i != NONE; i = halving->settings[i].next) {
        HalvedSetting *setting = &halving->settings[i];
        if (setting->rung == rung && setting->has_news && isnan(setting->scores[rung]))
            setting->scores[rung] = score_at_rung(halving, setting);
        setting->has_news &= setting->rung != rung;
        if (!isnan(setting->scores[rung]))
            standings[count++] = (Standing){setting->scores[rung], setting};
    }
    qsort(standings, (size_t)count, sizeof *standings, compare_standings);
    return count;
}

static void move(Halving *halving, HalvedSetting *setting, bool goes_on) {
    setting->rung += goes_on;
    setting->is_out = !goes_on;
    setting->has_news = goes_on;
    for (int row = setting->first_row; row != NONE; row = halving->rows[row].next)
        buffer_put(&halving->changed, &row, sizeof row);
}

static void decide_heat(Halving *halving, const Heat *heat, Standing *standings) {
    for (int rung = 0, remaining = heat->size; rung < heat->rungs;
         rung++, remaining = survivors(halving, remaining)) {
        int known = list_standings(halving, heat, rung, standings), places = survivors(halving, remaining);
        for (int i = 0; i < known; i++) {
            HalvedSetting *setting = standings[i].setting;
            bool is_hopeless = isinf(standings[i].score), has_place = i + remaining - known < places;
            if (is_hopeless && has_place && rung + 1 < heat->rungs)
                setting->scores[rung + 1] = INFINITY;
            if (setting->rung == rung && !setting->is_out && (has_place || is_hopeless || i >= places))
                move(halving, setting, has_place && !is_hopeless);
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
        HalvedSetting *setting = &halving->settings[halving->rows[twin].setting];
        setting->has_news = halving->heats[setting->heat].has_news = true;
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
    Job job = manifest_job(halving->manifest, row);
    Ruling ruling = {halving->rows[row].first_twin, .is_out = true};
    for (int twin = ruling.first_row; twin != NONE; twin = halving->rows[twin].next_twin) {
        const HalvedSetting *setting = &halving->settings[halving->rows[twin].setting];
        ruling.row_count++;
        ruling.pause_epoch = MAX(ruling.pause_epoch, rung_epoch(halving, setting, setting->rung));
        ruling.is_out &= setting->is_out;
    }
    if (ruling.pause_epoch == setting_int(&job.settings, KEY_EPOCHS))
        ruling.pause_epoch = 0;
    ruling.is_there =
        ruling.pause_epoch &&
        !isnan(error_at(halving->manifest, &job, ledger_find(halving->ledger, job.id), ruling.pause_epoch));
    ruling.is_out &= ruling.is_there;
    return ruling;
}

static double share_at(const Halving *halving, const HalvedSetting *setting, int rung) {
    return (double)rung_epoch(halving, setting, rung) / MAX(epochs_of(halving, setting), 1);
}

static double share_ahead(const Halving *halving, const HalvedSetting *setting) {
    const Heat *heat = &halving->heats[setting->heat];
    double chance = !setting->is_out, share = 0;
    for (int rung = 0, remaining = heat->size; rung < heat->rungs && chance > 0;
         rung++, remaining = survivors(halving, remaining)) {
        if (rung < setting->rung)
            continue;
        chance *= (double)survivors(halving, remaining) / remaining;
        share += chance * (share_at(halving, setting, rung + 1) - share_at(halving, setting, rung));
    }
    return share;
}

double halving_expected_share(const Halving *halving, int row) {
    if (!halving->rows)
        return 1;
    const HalvedSetting *setting = &halving->settings[halving->rows[row].setting];
    return share_at(halving, setting, setting->rung) + share_ahead(halving, setting);
}

double halving_work_ahead(const Halving *halving) {
    double work = 0;
    for (int i = 0; i < halving->setting_count; i++)
        work += halving->settings[i].work * share_ahead(halving, &halving->settings[i]);
    return work;
}

static uint64_t hash_keys(const Settings *settings, KeySet keys) {
    Settings kept = {{0}};
    for (Key key = 0; key < KEY_COUNT; key++)
        kept.of[key] = keys & KEY_BIT(key) ? settings->of[key] : 0;
    return hash_bytes(0, &kept, sizeof kept);
}

static Status add_setting(Halving *halving, const Job *job, Map *heats, Error *error) {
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
    halving->settings =
        arena_grow(&halving->arena, halving->settings, (size_t)halving->setting_count, sizeof(HalvedSetting));
    if (!halving->settings)
        return NO_MEMORY(error);
    Heat *heat = &halving->heats[map_get(heats, key)];
    halving->settings[halving->setting_count] =
        (HalvedSetting){map_get(heats, key), heat->first, NONE, .has_news = true};
    heat->first = halving->setting_count++;
    heat->size++;
    return STATUS_OK;
}

// From the last row, so that each list comes out in the order of the rows.
static Status link_rows(Halving *halving, Map *heats, Map *settings, Map *twins, Error *error) {
    const Manifest *manifest = halving->manifest;
    for (int row = manifest->job_count - 1; row >= 0; row--) {
        Job job = manifest_job(manifest, row);
        uint64_t key = hash_keys(&job.settings, ALL_KEYS & ~REPEAT_KEYS);
        if (map_get(settings, key) == MAP_ABSENT) {
            TRY(map_put(settings, key, halving->setting_count, error));
            TRY(add_setting(halving, &job, heats, error));
        }
        HalvedSetting *setting = &halving->settings[map_get(settings, key)];
        int twin = map_get(twins, job.id);
        halving->rows[row] = (HalvingRow){map_get(settings, key), setting->first_row,
                                          .next_twin = twin == MAP_ABSENT ? NONE : twin};
        setting->first_row = row;
        JobContext context = manifest_context(manifest, &job);
        setting->work += job_cost(&job, context).step * (double)job_steps(&job, context.dataset);
        TRY(map_put(twins, job.id, row, error));
    }
    for (int row = 0; row < manifest->job_count; row++)
        halving->rows[row].first_twin = map_get(twins, manifest->jobs[row].id);
    return STATUS_OK;
}

static Status make_room_for_scores(Halving *halving, Error *error) {
    for (Heat *heat = halving->heats; heat < halving->heats + halving->heat_count; heat++)
        heat->rungs = count_rungs(halving, heat->size);
    for (HalvedSetting *setting = halving->settings; setting < halving->settings + halving->setting_count;
         setting++) {
        int rungs = halving->heats[setting->heat].rungs;
        setting->scores = ARENA_NEW(&halving->arena, double, rungs);
        if (!setting->scores)
            return NO_MEMORY(error);
        for (int rung = 0; rung < rungs; rung++)
            setting->scores[rung] = NAN;
    }
    return STATUS_OK;
}

Status halving_open(const Manifest *manifest, const Ledger *ledger, Halving *halving, Error *error) {
    *halving = (Halving){manifest, ledger, .rows = NULL};
    if (!manifest->halving)
        return STATUS_OK;
    halving->rows = ARENA_NEW(&halving->arena, HalvingRow, manifest->job_count);
    Map heats = {0}, settings = {0}, twins = {0};
    Status status = halving->rows ? link_rows(halving, &heats, &settings, &twins, error) : NO_MEMORY(error);
    map_free(&heats);
    map_free(&settings);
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
        if (due == recorded)
            continue;
        Job job = manifest_job(manifest, row);
        halving_record(journal, &job, due);
    }
    halving_close(&halving);
    TRY(status);
    return journal_commit(journal, error);
}
