#include "report/best/columns.h"

#include "common/base/files.h"
#include "common/base/macros.h"
#include "common/job/hash.h"
#include "report/best/wording.h"

#include <math.h>
#include <string.h>

typedef struct {
    RatedSetting rated;
    int rank;
} SettingRow;

// Adding stops at the first failure, which is looked at once.
typedef struct {
    const Study *study;
    Results *table;
    SettingRow *rows;
    int count;
    bool failed;
} ColumnMaker;

static void *add_column(ColumnMaker *maker, const char *name, ArrayType type, size_t text_size) {
    Array array = {"/jobs", name, ROLE_DATA, type, text_size, 1, .shape = {(size_t)maker->count}};
    void *data = maker->failed ? NULL : results_add(maker->table, array);
    maker->failed |= !data;
    return data;
}

// KEY_COUNT stands for the status.
static const char *text_of(const Study *study, const RatedSetting *rated, Key key) {
    if (key == KEY_COUNT)
        return rated_status(rated);
    if (rated->mixed_keys & KEY_BIT(key))
        return "";
    TextList names = key_info(key)->kind == VALUE_CHOICE ? key_info(key)->choices : study->names[key];
    return names.items[setting_int(&rated->setting->values, key)];
}

static void add_texts(ColumnMaker *maker, const char *name, Key key) {
    size_t size = 1;
    for (int i = 0; i < maker->count; i++)
        size = MAX(size, strlen(text_of(maker->study, &maker->rows[i].rated, key)) + 1);
    char *cells = add_column(maker, name, ARRAY_TEXT, size);
    for (int i = 0; cells && i < maker->count; i++)
        snprintf(cells + i * size, size, "%s", text_of(maker->study, &maker->rows[i].rated, key));
}

static void add_setting(ColumnMaker *maker, Key key) {
    if (key_info(key)->kind == VALUE_CHOICE || key_info(key)->kind == VALUE_REFERENCE) {
        add_texts(maker, key_info(key)->name, key);
        return;
    }
    double *cells = add_column(maker, key_info(key)->name, ARRAY_REAL, 0);
    for (int i = 0; cells && i < maker->count; i++) {
        const RatedSetting *rated = &maker->rows[i].rated;
        cells[i] = rated_mixes(rated, key) ? NAN : setting_number(&rated->setting->values, key);
    }
}

static void add_counts(ColumnMaker *maker) {
    int64_t *repeats = add_column(maker, "repeats", ARRAY_INTEGER, 0),
            *done = add_column(maker, "done", ARRAY_INTEGER, 0);
    for (int i = 0; repeats && done && i < maker->count; i++) {
        repeats[i] = maker->rows[i].rated.repeats;
        done[i] = maker->rows[i].rated.done;
    }
}

static void add_errors(ColumnMaker *maker, Measure measure) {
    double *means = add_column(maker, path_format("%s_mean", measure_name(measure)).text, ARRAY_REAL, 0);
    double *deviations = add_column(maker, path_format("%s_std", measure_name(measure)).text, ARRAY_REAL, 0);
    for (int i = 0; means && deviations && i < maker->count; i++) {
        means[i] = maker->rows[i].rated.errors[measure].mean;
        deviations[i] = maker->rows[i].rated.errors[measure].deviation;
    }
}

static void list_rows(const Answers *answers, bool ranked, ColumnMaker *maker) {
    for (const Answer *answer = answers->items; answer < answers->items + answers->count; answer++) {
        const Ranking *ranking = &answer->ranking;
        for (int i = 0; i < (ranked ? ranking->count : ranking->field.count); i++)
            maker->rows[maker->count++] =
                (SettingRow){ranked ? ranking->rated_list[i]
                                    : setting_rate(maker->study, ranking->field.items[i], ALL_TARGETS),
                             i + 1};
    }
}

Status columns_of_settings(const Answers *answers, bool ranked, Results *table, Error *error) {
    ColumnMaker maker = {
        &answers->study, table,
        .rows = ARENA_NEW(&table->arena, SettingRow, answers->setting_list.count + answers->count)};
    if (!maker.rows)
        return NO_MEMORY(error);
    list_rows(answers, ranked, &maker);
    int64_t *ranks = ranked ? add_column(&maker, "rank", ARRAY_INTEGER, 0) : NULL;
    for (int i = 0; ranks && i < maker.count; i++)
        ranks[i] = maker.rows[i].rank;
    for (Key key = 0; key < KEY_COUNT; key++)
        if (SETTING_KEYS & KEY_BIT(key))
            add_setting(&maker, key);
    add_texts(&maker, "status", KEY_COUNT);
    add_counts(&maker);
    for (Measure measure = 0; measure < ERROR_MEASURES; measure++)
        add_errors(&maker, measure);
    return maker.failed ? NO_MEMORY(error) : STATUS_OK;
}

static Status list_distinct_jobs(const Study *study, Arena *arena, JobList *jobs, Error *error) {
    *jobs = (JobList){ARENA_NEW(arena, const StudyJob *, study->job_count), 0};
    Map seen = {0};
    Status status = jobs->items ? STATUS_OK : NO_MEMORY(error);
    for (const StudyJob *job = study->jobs; status == STATUS_OK && job < study->jobs + study->job_count;
         job++) {
        uint64_t key = hash_bytes(0, job->id, strlen(job->id));
        if (map_get(&seen, key) == MAP_ABSENT)
            jobs->items[jobs->count++] = job;
        status = map_put(&seen, key, 0, error);
    }
    map_free(&seen);
    return status;
}

Status columns_of_curves(const Study *study, Results *table, Error *error) {
    JobList jobs;
    TRY(list_distinct_jobs(study, &table->arena, &jobs, error));
    ColumnMaker maker = {study, .table = table};
    for (int i = 0; i < jobs.count; i++)
        maker.count += jobs.items[i]->curve_points;
    size_t id_size = results_find(study->results, "/jobs", "id")->item_size, row = 0;
    char *ids = add_column(&maker, "id", ARRAY_TEXT, id_size);
    double *epochs = add_column(&maker, "epoch", ARRAY_REAL, 0), *errors[SPLIT_COUNT];
    for (Split split = 0; split < SPLIT_COUNT; split++)
        errors[split] = add_column(&maker, measure_name((Measure)split), ARRAY_REAL, 0);
    if (maker.failed)
        return NO_MEMORY(error);
    for (int i = 0; i < jobs.count; i++) {
        const StudyJob *job = jobs.items[i];
        for (int point = 0; point < job->curve_points; point++, row++) {
            memcpy(ids + row * id_size, job->id, id_size);
            epochs[row] = job->curve_epoch[point];
            for (Split split = 0; split < SPLIT_COUNT; split++)
                errors[split][row] = job->curve_mse[split] ? job->curve_mse[split][point] : NAN;
        }
    }
    return STATUS_OK;
}
