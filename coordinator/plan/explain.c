#include "coordinator/plan/explain.h"

#include "common/base/macros.h"
#include "common/base/map.h"
#include "common/job/hash.h"

#include <string.h>

enum { VALUES_SHOWN = 12 };

// What a value stands for, so that it can be looked for in another manifest.
static uint64_t value_identity(const Manifest *manifest, Key key, double value) {
    if (key == KEY_DATASET)
        return hash_bytes(0, manifest->datasets[(int)value].name,
                          strlen(manifest->datasets[(int)value].name));
    if (key == KEY_ARCHITECTURE)
        return architecture_hash(0, &manifest->architectures[(int)value]);
    if (key == KEY_INIT && value != NO_INIT)
        return manifest->inits[(int)value].digest;
    return hash_bytes(0, &value, sizeof value);
}

// Lists the key's values that `seen` lacks, and adds them to it.
static Status list_new_values(const Manifest *manifest, Key key, Map *seen, Buffer *list, Error *error) {
    int count = 0;
    for (int row = 0; row < manifest->job_count; row++) {
        double value = manifest_value(manifest, row, key);
        if ((row > 0 && value == manifest_value(manifest, row - 1, key)) ||
            (key == KEY_FEATURE_DECAY && value == manifest_value(manifest, row, KEY_WEIGHT_DECAY)))
            continue;
        uint64_t identity = value_identity(manifest, key, value);
        if (map_get(seen, identity) != MAP_ABSENT)
            continue;
        TRY(map_put(seen, identity, 0, error));
        if (count++ < VALUES_SHOWN)
            buffer_print(list, "%s%s", list->size ? ", " : "",
                         manifest_format_value(manifest, key, value).text);
    }
    if (count > VALUES_SHOWN)
        buffer_print(list, ", ... (%s)", format_count(count, "value").text);
    return STATUS_OK;
}

// Prints the values that `manifest` has and `other` lacks; `other` may be NULL.
static Status print_values(const Manifest *manifest, const Manifest *other, Key key, const char *verb,
                           FILE *out, Error *error) {
    Map seen = {0};
    Buffer list = {0};
    Status status = other ? list_new_values(other, key, &seen, &list, error) : STATUS_OK;
    buffer_truncate(&list, 0);
    if (status == STATUS_OK)
        status = list_new_values(manifest, key, &seen, &list, error);
    if (list.size > 0)
        fprintf(out, "  %-14s %s%s\n", key_info(key)->name, verb, buffer_text(&list));
    map_free(&seen);
    buffer_free(&list);
    return status;
}

static void print_readings(const Manifest *manifest, FILE *out) {
    int printed = 0;
    for (const DatasetInfo *info = manifest->datasets; info < manifest->datasets + manifest->dataset_count;
         info++)
        if (info->reading && *info->reading)
            fprintf(out, "%s  %-14s %s\n", printed++ ? "" : "\nTables\n", info->name, info->reading);
}

Status print_axes(const Manifest *manifest, FILE *out, Error *error) {
    KeySet varying = manifest_varying_keys(manifest);
    for (Key key = 0; key < KEY_COUNT; key++)
        if (key != KEY_FOLD &&
            (varying >> key & 1 || manifest_value(manifest, 0, key) != key_info(key)->fallback))
            TRY(print_values(manifest, NULL, key, "", out, error));
    print_readings(manifest, out);
    return STATUS_OK;
}

Status print_changes(const Manifest *before, const Manifest *now, FILE *out, Error *error) {
    for (const DatasetInfo *old = before->datasets; old < before->datasets + before->dataset_count; old++)
        for (const DatasetInfo *dataset = now->datasets; dataset < now->datasets + now->dataset_count;
             dataset++)
            if (strcmp(old->name, dataset->name) == 0 && old->digest != dataset->digest)
                fprintf(out, "  %-14s the data of '%s' changed: other values, rows or columns\n", "dataset",
                        old->name);
    for (Key key = 0; key < KEY_COUNT; key++) {
        TRY(print_values(now, before, key, "new: ", out, error));
        TRY(print_values(before, now, key, "gone: ", out, error));
    }
    return STATUS_OK;
}

static Status list_done_recipes(const Manifest *manifest, const Ledger *ledger, Map *epochs, Error *error) {
    for (int row = 0; row < manifest->job_count; row++) {
        Job job = manifest_job(manifest, row);
        if (ledger_find(ledger, job.id)->status == JOB_DONE)
            TRY(map_put(epochs, job_recipe(&job, manifest_context(manifest, &job)),
                        setting_int(&job.settings, KEY_EPOCHS), error));
    }
    return STATUS_OK;
}

Status print_fresh_starts(const Manifest *before, const Manifest *now, const Ledger *ledger, FILE *out,
                          Error *error) {
    static const char *const reasons[] = {"under a schedule, every step's rate depends on `epochs`",
                                          "the finished ones have run for longer",
                                          "the finished ones' states were not kept"};
    int counts[COUNT_OF(reasons)] = {0};
    Map epochs = {0};
    Status status = list_done_recipes(before, ledger, &epochs, error);
    for (int row = 0; row < now->job_count && status == STATUS_OK; row++) {
        Job job = manifest_job(now, row);
        JobContext context = manifest_context(now, &job);
        int had = map_get(&epochs, job_recipe(&job, context));
        const Record *record = ledger_find(ledger, job.id);
        if (had != MAP_ABSENT && record->status == JOB_PENDING && !record->own_state_only &&
            !ledger_best_start(ledger, &job, job_steps(&job, context.dataset)))
            counts[job.settings.of[KEY_SCHEDULE] != SCHEDULE_CONSTANT
                       ? 0
                       : 1 + (had < job.settings.of[KEY_EPOCHS])]++;
    }
    map_free(&epochs);
    for (int i = 0; i < COUNT_OF(reasons); i++)
        if (counts[i])
            fprintf(out, "  %-14s %s cannot go on from finished ones, and must start again: %s\n", "epochs",
                    format_count(counts[i], "job").text, reasons[i]);
    return status;
}
