#include "cli/tune_table.h"

#include "common/base/files.h"
#include "common/base/macros.h"
#include "common/job/settings.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { FEWEST_ROWS = 10, LONGEST_NAME = 100 };

static const Option OPTIONS[] = {
    {"--targets", "NAME,...", "names, patterns or numbers of the columns to predict", NULL},
    {"--inputs", "NAME,...", "by default all other columns, but for row numbers and free text", NULL},
    {"--exclude", "NAME,...", "columns that are no inputs", NULL},
    {"--categories", "NAME,...", "columns of numbers that are codes", NULL},
    {"--group", "NAME|episode", "rows that share it stay on one side of every split", NULL},
    {"--weight", "NAME", "a column of row weights", NULL},
    {"--log-targets", "NAME,...|none", "targets to learn as logarithms; by default `tune` chooses", NULL},
    {"--shuffle-rows", "SEED|false", "by default auto: as 0, but in whole stretches where rows drift", NULL},
    {"--test-rows", "N|SHARE", "rows that take no part in any choice; by default 0.1, or 0.2 of few groups",
     NULL},
    {"--test-path", "FILE", "take the test rows from this file", NULL},
    {"--train-rows", "N", "train and validate on the first N rows; by default all but the test rows", NULL},
    {"--drop-bad-rows", NULL, "leave out rows with a gap or a bad cell", NULL},
};

const OptionList TUNE_TABLE_OPTIONS = {OPTIONS, COUNT_OF(OPTIONS)};

// Only the endings of formats go, so that run.1.csv and run.2.csv differ.
static size_t length_without_endings(const char *file) {
    static const char *const endings[] = {".gz",  ".bz2", ".xz",  ".lzma", ".zst",  ".zip",  ".csv",
                                          ".tsv", ".txt", ".dat", ".data", ".tab",  ".arff", ".npy",
                                          ".npz", ".mat", ".h5",  ".hdf",  ".hdf5", ".nc"};
    size_t length = strlen(file);
    for (int i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length > size && strncasecmp(file + length - size, endings[i], size) == 0)
            length -= size;
    }
    return length;
}

// "energy" for data/energy.csv.gz.
static const char *name_after(const char *path, Arena *arena) {
    const char *file = path_file_name(path);
    size_t length = length_without_endings(file);
    char *name = length > 0 && length <= LONGEST_NAME && file[0] != '.'
                     ? arena_format(arena, "%.*s", (int)length, file)
                     : arena_format(arena, "table");
    for (char *c = name; c && *c; c++)
        *c = iscntrl((unsigned char)*c) ? '_' : *c;
    return name;
}

static Status check_rereadable(const char *path, Error *error) {
    struct stat status;
    if (path && stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return BAD_INPUT(
            error, "%s is a pipe or a device, and the sweep file has to name its data; save it as a file",
            path);
    return STATUS_OK;
}

static Status read_shuffling(const Arguments *arguments, DatasetSpec *spec, Error *error) {
    const char *given = option_text(arguments, "--shuffle-rows");
    const char *text = take_auto(given ? given : "auto", spec);
    bool shuffles = true;
    double number = 0;
    if (!(parse_number(text, &number)
              ? number == floor(number) && number >= 0 && number <= key_info(KEY_SEED)->most
              : !spec->shuffles_automatically && parse_truth(text, &shuffles)))
        return BAD_INPUT(
            error, "--shuffle-rows: it must be a seed, such as 0, or auto, auto:SEED or false; not '%s'",
            given);
    spec->shuffle_seed = shuffles ? (int64_t)number : NOT_GIVEN;
    return STATUS_OK;
}

static Status read_test_rows(const Arguments *arguments, DatasetSpec *spec, Error *error) {
    const char *text = option_text(arguments, "--test-rows");
    bool follows_from_others = spec->test_path || spec->train_rows != NOT_GIVEN;
    double number = NOT_GIVEN;
    text = text && strcasecmp(text, "auto") != 0 ? text : NULL;
    spec->tests_automatically = !text && !follows_from_others;
    if (text && (!parse_number(text, &number) || number < 0 || number > MAX_ROWS ||
                 (number > 1 && number != floor(number))))
        return BAD_INPUT(error, "--test-rows: it must be a number of rows, or a share such as 0.2; not '%s'",
                         text);
    spec->test_share = number > 0 && number < 1 ? number : 0;
    if (spec->test_share > 0 && follows_from_others)
        return BAD_INPUT(
            error, "--test-rows: beside --test-path or --train-rows, give a number of rows, not a share");
    spec->test_rows = spec->test_share > 0 ? NOT_GIVEN : (int64_t)number;
    return STATUS_OK;
}

static Status read_columns(const Arguments *arguments, Arena *arena, DatasetSpec *spec, Error *error) {
    const struct {
        DatasetKey key;
        const char *option;
        TextList *list;
    } lists[] = {{DATASET_INPUTS, "--inputs", &spec->inputs},
                 {DATASET_TARGETS, "--targets", &spec->targets},
                 {DATASET_EXCLUDE, "--exclude", &spec->exclude},
                 {DATASET_CATEGORIES, "--categories", &spec->categories},
                 {DATASET_LOG_TARGETS, "--log-targets", &spec->log_targets}};
    for (int i = 0; i < COUNT_OF(lists); i++) {
        spec->where[lists[i].key] = lists[i].option;
        TRY(option_list(arguments, lists[i].option, arena, lists[i].list, error));
    }
    spec->group = option_text(arguments, spec->where[DATASET_GROUP] = "--group");
    spec->weight = option_text(arguments, spec->where[DATASET_WEIGHT] = "--weight");
    return STATUS_OK;
}

static Status read_spec(const Arguments *arguments, Arena *arena, DatasetSpec *spec, Error *error) {
    TRY(data_spec_read(arguments, arguments->operands[0], spec, error));
    int train_rows = NOT_GIVEN;
    TRY(option_count(arguments, "--train-rows", MAX_ROWS, &train_rows, error));
    spec->train_rows = train_rows;
    spec->test_path = option_text(arguments, "--test-path");
    spec->drop_bad_rows = option_given(arguments, "--drop-bad-rows");
    spec->bad_row_remedy = "give --drop-bad-rows";
    spec->where[DATASET_TEST_PATH] = "--test-path";
    spec->where[DATASET_TEST_ROWS] = "--test-rows";
    if (!(spec->name = name_after(spec->path, arena)))
        return NO_MEMORY(error);
    TRY(check_rereadable(spec->path, error));
    TRY(check_rereadable(spec->test_path, error));
    TRY(read_columns(arguments, arena, spec, error));
    TRY(read_test_rows(arguments, spec, error));
    return read_shuffling(arguments, spec, error);
}

static void tell_of_rows(const Dataset *dataset) {
    const Samples *samples = &dataset->samples;
    if (*dataset->reading)
        tell_user("read %s", dataset->reading);
    tell_user("%s to %s; %s for training and validation, and %s for the test",
              format_count(samples->input_count, "input").text,
              format_count(samples->target_count, "target").text,
              format_count(samples->rows[SPLIT_TRAIN], "row").text,
              samples->rows[SPLIT_TEST] ? format_count(samples->rows[SPLIT_TEST], "").text : "none");
}

Status tune_table_load(const Arguments *arguments, Arena *arena, DatasetSpec *spec, Dataset *dataset,
                       Error *error) {
    TRY(read_spec(arguments, arena, spec, error));
    TRY(dataset_load(spec, arena, dataset, error));
    if (dataset->images.size.height > 0)
        return BAD_INPUT(error,
                         "the inputs of %s are images, and `tune` is for tables; write a sweep file with "
                         "`architecture: resnet18`",
                         spec->path);
    const Samples *samples = &dataset->samples;
    if (samples->rows[SPLIT_TRAIN] < FEWEST_ROWS)
        return BAD_INPUT(error, "%s leaves %s for training and validation, and `tune` needs %d at least",
                         spec->path, format_count(samples->rows[SPLIT_TRAIN], "row").text, FEWEST_ROWS);
    tell_of_rows(dataset);
    return STATUS_OK;
}
