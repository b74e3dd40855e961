#include "cli/tune_table.h"

#include "common/base/files.h"
#include "common/job/settings.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

static const double DEFAULT_TEST_SHARE = 0.1;
enum { FEWEST_ROWS = 10, LONGEST_NAME = 100 };

// "energy" for data/energy.csv.gz.
static const char *name_after(const char *path, Arena *arena) {
    const char *file = path_file_name(path);
    size_t length = strcspn(file, ".");
    char *name = length > 0 && length <= LONGEST_NAME ? arena_format(arena, "%.*s", (int)length, file)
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

static Status read_shuffling(const Arguments *arguments, int64_t *seed, Error *error) {
    const char *text = option_text(arguments, "--shuffle-rows");
    bool shuffles = true;
    double number = 0;
    if (text && !(parse_number(text, &number)
                      ? number == floor(number) && number >= 0 && number <= key_info(KEY_SEED)->most
                      : parse_truth(text, &shuffles)))
        return BAD_INPUT(error, "--shuffle-rows: it must be a seed, such as 0, or false; not '%s'", text);
    *seed = shuffles ? (int64_t)number : NOT_GIVEN;
    return STATUS_OK;
}

// The share is 0 where the spec already says which rows are for testing.
static Status read_test_rows(const Arguments *arguments, DatasetSpec *spec, double *share, Error *error) {
    const char *text = option_text(arguments, "--test-rows");
    bool follows_from_others = spec->test_path || spec->train_rows != NOT_GIVEN;
    double number = follows_from_others ? NOT_GIVEN : DEFAULT_TEST_SHARE;
    if (text && (!parse_number(text, &number) || number < 0 || number > MAX_ROWS ||
                 (number > 1 && number != floor(number))))
        return BAD_INPUT(error, "--test-rows: it must be a number of rows, or a share such as 0.2; not '%s'",
                         text);
    *share = number > 0 && number < 1 ? number : 0;
    if (*share > 0 && follows_from_others)
        return BAD_INPUT(
            error, "--test-rows: beside --test-path or --train-rows, give a number of rows, not a share");
    spec->test_rows = *share > 0 ? 0 : (int64_t)number;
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
    TRY(option_list(arguments, "--inputs", arena, &spec->inputs, error));
    TRY(option_list(arguments, "--targets", arena, &spec->targets, error));
    return read_shuffling(arguments, &spec->shuffle_seed, error);
}

// The last rows become the test rows, as they would with `test_rows`.
static void split_off(Samples *samples, int test_rows) {
    size_t kept = (size_t)(samples->rows[SPLIT_TRAIN] -= test_rows);
    samples->rows[SPLIT_TEST] = test_rows;
    samples->inputs[SPLIT_TEST] = samples->inputs[SPLIT_TRAIN] + kept * samples->input_count;
    samples->targets[SPLIT_TEST] = samples->targets[SPLIT_TRAIN] + kept * samples->target_count;
}

static void tell_of_rows(const DatasetSpec *spec, const Dataset *dataset) {
    const Samples *samples = &dataset->samples;
    if (*dataset->reading)
        tell_user("read %s", dataset->reading);
    tell_user("%s to %s; %s for training and validation, and %s for the test",
              format_count(samples->input_count, "input").text,
              format_count(samples->target_count, "target").text,
              format_count(samples->rows[SPLIT_TRAIN], "row").text,
              samples->rows[SPLIT_TEST] ? format_count(samples->rows[SPLIT_TEST], "").text : "none");
    if (spec->shuffle_seed != NOT_GIVEN)
        tell_user("the rows are shuffled first; if they are in time order, give --shuffle-rows false, or the "
                  "errors will flatter");
}

Status tune_table_load(const Arguments *arguments, Arena *arena, DatasetSpec *spec, Dataset *dataset,
                       Error *error) {
    double test_share;
    TRY(read_spec(arguments, arena, spec, error));
    TRY(read_test_rows(arguments, spec, &test_share, error));
    TRY(dataset_load(spec, arena, dataset, error));
    if (dataset->images.size.height > 0)
        return BAD_INPUT(error,
                         "the inputs of %s are images, and `tune` is for tables; write a sweep file with "
                         "`architecture: resnet18`",
                         spec->path);
    Samples *samples = &dataset->samples;
    if (test_share > 0) {
        spec->test_rows = lround(test_share * samples->rows[SPLIT_TRAIN]);
        split_off(samples, (int)spec->test_rows);
    }
    if (samples->rows[SPLIT_TRAIN] < FEWEST_ROWS)
        return BAD_INPUT(error, "%s leaves %s for training and validation, and `tune` needs %d at least",
                         spec->path, format_count(samples->rows[SPLIT_TRAIN], "row").text, FEWEST_ROWS);
    tell_of_rows(spec, dataset);
    return STATUS_OK;
}
