// Rows to predict for. Nothing is decided about their columns, which are read as the model's schema says, and
// every row is kept.
#include "common/data/dataset.h"

#include "common/data/cells.h"
#include "common/data/clean/clean.h"
#include "common/data/gather.h"
#include "common/data/remarks.h"

#include <xxhash.h>

static uint64_t hash_name(const char *name) {
    return XXH3_64bits(name, strlen(name));
}

// Fills `columns` if the chosen columns of a header have all of the model's names, each once.
static Status match_by_name(const Gathering *gathering, int *columns, bool *match, Error *error) {
    TextList wanted = gathering->model->input_names;
    Map places = {0};
    Status status = STATUS_OK;
    for (int column = 0; column < gathering->input_count && status == STATUS_OK; column++)
        status = map_put(&places, hash_name(gathering->columns[column].name), column, error);
    *match = gathering->first_header.size > 0 && places.count == (size_t)gathering->input_count &&
             wanted.count <= gathering->input_count;
    for (int i = 0; i < wanted.count && *match; i++) {
        columns[i] = map_get(&places, hash_name(wanted.items[i]));
        *match = columns[i] != MAP_ABSENT && gathering->model->inputs[i].array_width == 0;
    }
    map_free(&places);
    return status;
}

// For each of the model's inputs, its gathered column: by name if that can be, and else in the order chosen.
static Status match_columns(Gathering *gathering, const Schema *schema, int *columns, Error *error) {
    bool by_name = false;
    if (gathering->model && gathering->spec->inputs.count > 0)
        TRY(match_by_name(gathering, columns, &by_name, error));
    if (!by_name && gathering->input_count != schema->input_names.count)
        return BAD_INPUT(error, "the model takes %s, but %s gives %d; choose them with --inputs",
                         format_count(schema->input_names.count, "input").text, gathering->spec->path,
                         gathering->input_count);
    for (int column = 0; column < gathering->input_count; column++)
        gathering->columns[column].is_left_out = true;
    for (int i = 0; i < schema->input_names.count; i++) {
        columns[i] = by_name ? columns[i] : i;
        gathering->columns[columns[i]].is_left_out = false;
        gathering->columns[columns[i]].schema = schema->inputs[i];
    }
    return STATUS_OK;
}

// A few new levels are to be expected. So many suggest another spelling, or another column.
static void remark_on_new_levels(Gathering *gathering, const Schema *schema, const Samples *samples) {
    SomeNames names = {0};
    for (int i = 0; i < samples->input_count; i++) {
        int rows = schema->inputs[i].kind == COLUMN_CATEGORY ? samples->rows[SPLIT_TRAIN] : 0, others = 0;
        for (size_t row = 0; row < (size_t)rows; row++)
            others += samples->inputs[SPLIT_TRAIN][row * samples->input_count + i] ==
                      (float)schema->inputs[i].levels.count;
        if (others > rows / 2)
            some_names_add(&names, schema->input_names.items[i]);
    }
    remark_on_columns(gathering, "most levels of ", &names, " were rare or absent in training");
}

static Status describe_as_numbers(Gathering *gathering, Schema *schema, Error *error) {
    const char **names = ARENA_NEW(gathering->arena, const char *, gathering->input_count);
    if (!names)
        return NO_MEMORY(error);
    for (int i = 0; i < gathering->input_count; i++)
        names[i] = gathering->columns[i].name;
    return schema_of_numbers((TextList){names, gathering->input_count}, (TextList){0}, gathering->arena,
                             schema, error);
}

static Status fill_dataset(Gathering *gathering, Dataset *dataset, Error *error) {
    TRY(gather_path(gathering, DATASET_PATH, error));
    *dataset = (Dataset){0};
    Schema *schema = &dataset->schema;
    // The caller says so if only one of the two has images.
    if (gathering->model && gathering->model->input_names.count > 0 && !gathering->image_size.height)
        *schema = *gathering->model;
    else
        TRY(describe_as_numbers(gathering, schema, error));
    int count = schema->input_names.count,
        *columns = ARENA_NEW(&gathering->scratch, int, gathering->width + count);
    if (!columns)
        return NO_MEMORY(error);
    if (gathering->model && gathering->model->input_names.count != count)
        gathering->model = NULL;
    TRY(apply_missing(gathering, &(TextList){0}, error));
    TRY(match_columns(gathering, schema, columns, error));

    blank_missing_words(gathering, schema->missing_words);
    for (int i = 0; i < count; i++) {
        blank_missing_numbers(gathering, columns[i]);
        if (gathering->words.starts.size > 0 || schema->inputs[i].kind == COLUMN_DATE)
            TRY(read_words(gathering, columns[i], error));
    }
    TRY(remove_bad_rows(gathering, error));
    gathering_close_files(gathering);

    dataset->samples = (Samples){.input_count = count, .rows = {gathering->rows}};
    TRY(make_cells(gathering, NULL, gathering->rows, columns, count, &dataset->samples.inputs[SPLIT_TRAIN],
                   error));
    remark_on_new_levels(gathering, schema, &dataset->samples);
    dataset->images.refs[SPLIT_TRAIN] =
        arena_copy(gathering->arena, gathering->image_refs.bytes, gathering->image_refs.size);
    return dataset->images.refs[SPLIT_TRAIN] ? finish_dataset(gathering, dataset, error) : NO_MEMORY(error);
}

static Status load(const DatasetSpec *spec, const Schema *schema, Arena *arena, Dataset *dataset,
                   bool *is_matlab, Error *error) {
    Gathering gathering = {.spec = spec, .is_new_data = true, .model = schema, .arena = arena};
    Status status = fill_dataset(&gathering, dataset, error);
    *is_matlab = gathering.has_matrices;
    gathering_free(&gathering);
    return status;
}

// MATLAB's matrices are read as they were for training, or the other way if only that fits.
Status dataset_load_inputs(const DatasetSpec *spec, const Schema *schema, Arena *arena, Dataset *dataset,
                           Error *error) {
    DatasetSpec own = *spec;
    own.drop_bad_rows = false;
    own.test_path = NULL;
    own.table.keeps_every_row = true;
    if (schema && schema->input_names.count > 0) {
        own.table.expects_no_header = schema->inputs[0].array_width > 0;
        own.table.samples = schema->samples_in_columns ? SAMPLES_IN_COLUMNS : SAMPLES_IN_ROWS;
        if (own.inputs.count == 0)
            own.where[DATASET_INPUTS] = "the inputs that the model was trained on (--inputs chooses others)";
    }
    bool is_matlab;
    Status status = load(&own, schema, arena, dataset, &is_matlab, error);
    if (status != STATUS_BAD_INPUT || !is_matlab || own.table.samples == SAMPLES_WORKED_OUT)
        return status;
    own.table.samples = own.table.samples == SAMPLES_IN_ROWS ? SAMPLES_IN_COLUMNS : SAMPLES_IN_ROWS;
    return load(&own, schema, arena, dataset, &is_matlab, &(Error){""}) == STATUS_OK ? STATUS_OK : status;
}
