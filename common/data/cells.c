#include "common/data/cells.h"

#include "common/base/encoding.h"
#include "common/data/remarks.h"

#include <float.h>

static Status index_levels(Gathering *gathering, TextList levels, Map *places, Error *error) {
    for (int i = 0; i < levels.count; i++) {
        double value;
        const char *text = levels.items[i];
        if (!parse_number(text, &value) || strcmp(format_exact(value).text, text) != 0)
            TRY(words_add(&gathering->words, (Cell){text, strlen(text), false}, &value, error));
        TRY(map_put(places, value_key(value), i, error));
    }
    return STATUS_OK;
}

static float level_cell(const SchemaColumn *schema, const Map *places, double value) {
    int place = map_get(places, value_key(value));
    if (place != MAP_ABSENT)
        return (float)place;
    return value_is_gap(value) ? NAN : (float)schema->levels.count;
}

// Adding zero clears the sign of a zero.
static float number_cell(const SchemaColumn *schema, double value) {
    if (isnan(value))
        return NAN;
    double moved = value - schema->offset;
    return (float)MAX(MIN(moved, FLT_MAX), -FLT_MAX) + 0.0f;
}

Status make_cells(Gathering *gathering, const int *rows, int row_count, const int *columns, int column_count,
                  const float **cells, Error *error) {
    float *cell = ARENA_NEW(gathering->arena, float, (size_t)row_count *column_count);
    Map *places = ARENA_NEW(&gathering->scratch, Map, column_count);
    if (!cell || !places)
        return NO_MEMORY(error);
    *cells = cell;
    Status status = STATUS_OK;
    for (int i = 0; i < column_count && status == STATUS_OK; i++)
        status = index_levels(gathering, gathering->columns[columns[i]].schema.levels, &places[i], error);
    for (int row = 0; row < row_count && status == STATUS_OK; row++) {
        const double *values = gathered_row(gathering, rows ? rows[row] : row);
        for (int i = 0; i < column_count; i++) {
            const SchemaColumn *schema = &gathering->columns[columns[i]].schema;
            *cell++ = schema->kind == COLUMN_CATEGORY ? level_cell(schema, &places[i], values[columns[i]])
                                                      : number_cell(schema, values[columns[i]]);
        }
    }
    for (int i = 0; i < column_count; i++)
        map_free(&places[i]);
    return status;
}

static Status check_keys_apply(const Gathering *gathering, Error *error) {
    const DatasetSpec *spec = gathering->spec;
    if (spec->image_size.height && !gathering->image_size.height)
        return BAD_INPUT(error,
                         "%s: the inputs of %s are not images (N x H x W x 3, uint8); take the key out",
                         spec->where[DATASET_IMAGE_SIZE], spec->path);
    bool given[TABLE_OPTION_COUNT] = {spec->table.header != 0, spec->table.separator != 0,
                                      spec->table.decimal != 0, spec->table.encoding != NULL};
    for (int i = 0; i < TABLE_OPTION_COUNT; i++)
        if (given[i] && !gathering->has_text_table)
            return BAD_INPUT(error, "%s: %s is not a text table; leave this out",
                             spec->where[DATASET_HEADER + i], spec->path);
    return STATUS_OK;
}

Status finish_dataset(Gathering *gathering, Dataset *dataset, Error *error) {
    TRY(check_keys_apply(gathering, error));
    Arena *arena = gathering->arena;
    dataset->images.size = gathering->image_size;
    dataset->images.files = gathering->image_files;
    dataset->images.file_count = gathering->image_file_count;
    dataset->left_out = arena_format(arena, "%s", buffer_text(&gathering->left_out));
    dataset->reading = arena_format(arena, "%s", buffer_text(&gathering->reading));
    char *text = arena_format(arena, "%s%s%s", buffer_text(&gathering->left_out),
                              gathering->left_out.size ? "\n" : "", buffer_text(&gathering->remarks));
    if (!dataset->left_out || !dataset->reading || !text || gathering->left_out.failed ||
        gathering->reading.failed || gathering->remarks.failed)
        return NO_MEMORY(error);
    text_mend_utf8(text);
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
