// Splits the gathered rows into training and test sets, and copies them out in their final order.
#include "common/data/dataset.h"

#include "common/data/doubts.h"
#include "common/data/gather.h"
#include "common/network/random.h"

#include <string.h>

// A split takes `count` rows from position `first` of a pool: the rows of one file, perhaps shuffled.
typedef struct {
    int64_t pool_start, pool_rows, shuffle_seed;
    int64_t first, count;
} Portion;

static Status check_fits(const DatasetSpec *spec, DatasetKey key, const char *path, int64_t wanted,
                         int64_t rows, Error *error) {
    if (wanted <= rows)
        return STATUS_OK;
    return BAD_INPUT(error, "%s: %s has only %s, not %s; lower the count, or leave it out", spec->where[key],
                     path, format_count((double)rows, "usable row").text,
                     format_count((double)wanted, "").text);
}

static Status split_one_file(const DatasetSpec *spec, int64_t rows, Portion *portions, Error *error) {
    int64_t train = spec->train_rows, test = spec->test_rows;
    TRY(check_fits(spec, DATASET_TRAIN_ROWS, spec->path, train, rows, error));
    TRY(check_fits(spec, DATASET_TEST_ROWS, spec->path, test, rows, error));
    if (test == NOT_GIVEN)
        test = train == NOT_GIVEN ? rows / 5 : rows - train;
    if (train == NOT_GIVEN)
        train = rows - test;
    if (train == 0)
        return BAD_INPUT(error, "%s: testing takes all %s of %s and leaves none to train on; lower the count",
                         spec->where[DATASET_TEST_ROWS], format_count((double)rows, "row").text, spec->path);
    if (train + test > rows)
        return BAD_INPUT(error, "%s: %s has %s, so the first %s and the last %s overlap; at most %s are left",
                         spec->where[DATASET_TEST_ROWS], spec->path, format_count((double)rows, "row").text,
                         format_count((double)train, "").text, format_count((double)test, "").text,
                         format_count((double)(rows - train), "").text);
    portions[SPLIT_TRAIN] = (Portion){0, rows, spec->shuffle_seed, 0, train};
    portions[SPLIT_TEST] = (Portion){0, rows, spec->shuffle_seed, rows - test, test};
    return STATUS_OK;
}

// The test file is never shuffled, so that the seed changes only what is trained on.
static Status split_two_files(const DatasetSpec *spec, int64_t train_pool, int64_t test_pool,
                              Portion *portions, Error *error) {
    int64_t train = spec->train_rows == NOT_GIVEN ? train_pool : spec->train_rows;
    int64_t test = spec->test_rows == NOT_GIVEN ? test_pool : spec->test_rows;
    TRY(check_fits(spec, DATASET_TRAIN_ROWS, spec->path, train, train_pool, error));
    TRY(check_fits(spec, DATASET_TEST_ROWS, spec->test_path, test, test_pool, error));
    if (test > 0 && strcmp(path_absolute(spec->path).text, path_absolute(spec->test_path).text) == 0)
        return BAD_INPUT(error, "%s: %s is the training data too, so the sets overlap; leave test_path out",
                         spec->where[DATASET_TEST_PATH], spec->test_path);
    portions[SPLIT_TRAIN] = (Portion){0, train_pool, spec->shuffle_seed, 0, train};
    portions[SPLIT_TEST] = (Portion){train_pool, test_pool, NOT_GIVEN, 0, test};
    return STATUS_OK;
}

static Status copy_portion(const Gathering *gathering, Portion portion, Split split, Dataset *dataset,
                           Error *error) {
    Samples *samples = &dataset->samples;
    const ImageRef *all_refs = (const void *)gathering->image_refs.bytes;
    size_t input_count = (size_t)samples->input_count, target_count = (size_t)samples->target_count;
    float *inputs = ARENA_NEW(gathering->arena, float, portion.count *input_count);
    float *targets = ARENA_NEW(gathering->arena, float, portion.count *target_count);
    ImageRef *refs = ARENA_NEW(gathering->arena, ImageRef, all_refs ? portion.count : 0);
    if (!inputs || !targets || !refs)
        return NO_MEMORY(error);
    const float *cells = (const void *)gathering->cells.bytes;
    RowOrder order = row_order(random_key((uint64_t)portion.shuffle_seed, RANDOM_DATASET_ORDER, 0),
                               (uint32_t)portion.pool_rows);
    for (int64_t i = 0; i < portion.count; i++) {
        uint32_t position = (uint32_t)(portion.first + i);
        if (portion.shuffle_seed != NOT_GIVEN)
            position = row_order_at(&order, position);
        const float *row = cells + (portion.pool_start + position) * (input_count + target_count);
        memcpy(inputs + i * input_count, row, input_count * sizeof *row);
        memcpy(targets + i * target_count, row + input_count, target_count * sizeof *row);
        if (all_refs)
            refs[i] = all_refs[portion.pool_start + position];
    }
    dataset->images.refs[split] = refs;
    samples->rows[split] = (int)portion.count;
    samples->inputs[split] = inputs;
    samples->targets[split] = targets;
    return STATUS_OK;
}

static Status gather_and_split(Gathering *gathering, Portion *portions, Error *error) {
    const DatasetSpec *spec = gathering->spec;
    if (gathering->with_targets && spec->train_rows == 0)
        return BAD_INPUT(error, "%s: training needs at least one row", spec->where[DATASET_TRAIN_ROWS]);
    TRY(gather_path(gathering, DATASET_PATH, error));
    int64_t rows = gathering->rows;
    if (!gathering->with_targets) {
        portions[SPLIT_TRAIN] = (Portion){0, rows, NOT_GIVEN, 0, rows};
        return STATUS_OK;
    }
    if (!spec->test_path)
        return split_one_file(spec, rows, portions, error);
    TRY(gather_path(gathering, DATASET_TEST_PATH, error));
    return split_two_files(spec, rows, gathering->rows - rows, portions, error);
}

static Status check_table_options(const Gathering *gathering, Error *error) {
    const DatasetSpec *spec = gathering->spec;
    bool given[TABLE_OPTION_COUNT] = {spec->table.header != 0, spec->table.separator != 0,
                                      spec->table.decimal != 0, spec->table.encoding != NULL};
    for (int i = 0; i < TABLE_OPTION_COUNT; i++)
        if (given[i] && !gathering->has_text_table)
            return BAD_INPUT(error, "%s: %s is not a text table; leave this out",
                             spec->where[DATASET_HEADER + i], spec->path);
    return STATUS_OK;
}

static Status copy_remarks(Gathering *gathering, Dataset *dataset, Error *error) {
    Arena *arena = gathering->arena;
    warn_of_flattening(gathering->input_names, gathering->spans, &gathering->warnings);
    warn_of_flattening(gathering->target_names, gathering->spans + gathering->input_names.count,
                       &gathering->warnings);
    dataset->left_out = arena_format(arena, "%s", buffer_text(&gathering->left_out));
    dataset->reading = arena_format(arena, "%s", buffer_text(&gathering->reading));
    char *text = arena_format(arena, "%s", buffer_text(&gathering->warnings));
    if (!dataset->left_out || !dataset->reading || !text || gathering->reading.failed ||
        gathering->warnings.failed)
        return NO_MEMORY(error);
    const char **lines = NULL;
    for (int count = 0; text && *text; count++) {
        lines = arena_grow(arena, (void *)lines, (size_t)count, sizeof *lines);
        if (!lines)
            return NO_MEMORY(error);
        lines[count] = strsep(&text, "\n");
        dataset->remarks = (TextList){lines, count + 1};
    }
    return STATUS_OK;
}

static Status fill_dataset(Gathering *gathering, Dataset *dataset, Error *error) {
    Portion portions[DATA_SPLITS] = {{0}};
    TRY(gather_and_split(gathering, portions, error));
    const DatasetSpec *spec = gathering->spec;
    if (spec->image_size.height && !gathering->image_size.height)
        return BAD_INPUT(error,
                         "%s: the inputs of %s are not images (N x H x W x 3, uint8); take the key out",
                         spec->where[DATASET_IMAGE_SIZE], spec->path);
    TRY(check_table_options(gathering, error));
    *dataset = (Dataset){
        .images = {.size = gathering->image_size,
                   .files = gathering->image_files,
                   .file_count = gathering->image_file_count},
        .samples = {.input_count = gathering->input_names.count,
                    .target_count = gathering->target_names.count},
    };
    TRY(schema_of_numbers(gathering->input_names, gathering->target_names, gathering->arena, &dataset->schema,
                          error));
    for (Split split = 0; split < DATA_SPLITS; split++)
        TRY(copy_portion(gathering, portions[split], split, dataset, error));
    return copy_remarks(gathering, dataset, error);
}

static Status load(const DatasetSpec *spec, bool with_targets, Arena *arena, Dataset *dataset, Error *error) {
    Gathering gathering = {.spec = spec, .with_targets = with_targets, .arena = arena};
    Status status = fill_dataset(&gathering, dataset, error);
    gathering_free(&gathering);
    return status;
}

Status dataset_load(const DatasetSpec *spec, Arena *arena, Dataset *dataset, Error *error) {
    return load(spec, true, arena, dataset, error);
}

Status dataset_load_inputs(const DatasetSpec *spec, const Schema *schema, Arena *arena, Dataset *dataset,
                           Error *error) {
    DatasetSpec named = *spec;
    if (schema && spec->inputs.count == 0 && schema->input_names.count > 0) {
        named.inputs = schema->input_names;
        named.where[DATASET_INPUTS] = "the inputs that the model was trained on (--inputs chooses others)";
    }
    TRY(load(&named, false, arena, dataset, error));
    if (schema && dataset->samples.input_count != schema->input_names.count)
        return BAD_INPUT(error, "the model takes %s, but %s gives %d; choose them with --inputs",
                         format_count(schema->input_names.count, "input").text, spec->path,
                         dataset->samples.input_count);
    return STATUS_OK;
}
