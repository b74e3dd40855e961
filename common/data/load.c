// Loading, step by step: gather the values, clean them, split the rows, describe the columns, and copy the
// cells out in their final order.
#include "common/data/dataset.h"

#include "common/data/cells.h"
#include "common/data/clean/clean.h"
#include "common/data/describe.h"
#include "common/data/gather.h"

#include <float.h>

// Equal weights are none, so that they change no id.
static Status copy_weights(Gathering *gathering, const Splitting *splitting, Samples *samples, Error *error) {
    int column = gathering->weight_column;
    if (column == NO_COLUMN ||
        gathering->columns[column].census.least == gathering->columns[column].census.most)
        return STATUS_OK;
    double sum = 0;
    for (int i = 0; i < splitting->counts[SPLIT_TRAIN]; i++)
        sum += gathered_row(gathering, splitting->rows[SPLIT_TRAIN][i])[column];
    for (Split split = 0; split < DATA_SPLITS; split++) {
        float *weights = ARENA_NEW(gathering->arena, float, splitting->counts[split]);
        if (!weights)
            return NO_MEMORY(error);
        for (int i = 0; i < splitting->counts[split]; i++) {
            double share = gathered_row(gathering, splitting->rows[split][i])[column] / sum;
            weights[i] = (float)MIN(MAX(share * splitting->counts[SPLIT_TRAIN], FLT_MIN), FLT_MAX);
        }
        samples->weights[split] = weights;
    }
    return STATUS_OK;
}

static Status copy_split(Gathering *gathering, const Splitting *splitting, Split split, Dataset *dataset,
                         Error *error) {
    Samples *samples = &dataset->samples;
    const int *rows = splitting->rows[split];
    int count = samples->rows[split] = splitting->counts[split];
    const ImageRef *all_refs = (const void *)gathering->image_refs.bytes;
    ImageRef *refs = ARENA_NEW(gathering->arena, ImageRef, all_refs ? count : 0);
    int *columns = ARENA_NEW(&gathering->scratch, int, gathering->width);
    if (!refs || !columns)
        return NO_MEMORY(error);
    for (int i = 0; all_refs && i < count; i++)
        refs[i] = all_refs[rows[i]];
    dataset->images.refs[split] = refs;
    for (int column = 0, kept = 0; column < gathering->width; column++)
        if (!gathering->columns[column].is_left_out)
            columns[kept++] = column;
    TRY(make_cells(gathering, rows, count, columns, samples->input_count, &samples->inputs[split], error));
    return make_cells(gathering, rows, count, columns + samples->input_count, samples->target_count,
                      &samples->targets[split], error);
}

static Status clean_values(Gathering *gathering, Schema *schema, Error *error) {
    TRY(apply_missing(gathering, &schema->missing_words, error));
    TRY(settle_kinds(gathering, error));
    TRY(leave_out_counters(gathering, error));
    TRY(remove_bad_rows(gathering, error));
    TRY(mend_odd_values(gathering, error));
    return remove_idle_rows(gathering, error);
}

static Status fill_dataset(Gathering *gathering, Dataset *dataset, Error *error) {
    const DatasetSpec *spec = gathering->spec;
    if (spec->train_rows == 0)
        return BAD_INPUT(error, "%s: training needs at least one row", spec->where[DATASET_TRAIN_ROWS]);
    TRY(gather_path(gathering, DATASET_PATH, error));
    if (spec->test_path)
        TRY(gather_path(gathering, DATASET_TEST_PATH, error));
    *dataset = (Dataset){.schema.samples_in_columns = gathering->samples_in_columns};
    TRY(clean_values(gathering, &dataset->schema, error));

    Splitting splitting;
    TRY(split_rows(gathering, &splitting, error));
    TRY(describe_columns(gathering, &splitting, &dataset->schema, error));
    gathering_close_files(gathering);

    dataset->cuts = splitting.cuts;
    dataset->cut_count = splitting.cut_count;
    dataset->samples.input_count = dataset->schema.input_names.count;
    dataset->samples.target_count = dataset->schema.target_names.count;
    for (Split split = 0; split < DATA_SPLITS; split++)
        TRY(copy_split(gathering, &splitting, split, dataset, error));
    TRY(copy_weights(gathering, &splitting, &dataset->samples, error));
    return finish_dataset(gathering, dataset, error);
}

Status dataset_load(const DatasetSpec *spec, Arena *arena, Dataset *dataset, Error *error) {
    Gathering gathering = {.spec = spec, .arena = arena};
    Status status = fill_dataset(&gathering, dataset, error);
    gathering_free(&gathering);
    return status;
}
