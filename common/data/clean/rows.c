// Rows that are refused or left out.
#include "common/data/clean/clean.h"

#include "common/data/census.h"
#include "common/data/remarks.h"

static Status remove_rows(Gathering *gathering, const bool *goes, Error *error) {
    int *origins = ARENA_NEW(&gathering->scratch, int, gathering->rows), kept = 0, own_rows = 0;
    ImageRef *refs = (void *)gathering->image_refs.bytes;
    if (!origins)
        return NO_MEMORY(error);
    for (int row = 0; row < gathering->rows; row++) {
        if (goes[row])
            continue;
        memmove(gathered_row(gathering, kept), gathered_row(gathering, row),
                sizeof(double) * gathering->width);
        if (refs)
            refs[kept] = refs[row];
        origins[kept++] = gathering->origins ? gathering->origins[row] : row;
        own_rows += row < gathering->own_rows;
    }
    const DatasetSpec *spec = gathering->spec;
    const char *why = buffer_text(&gathering->left_out);
    if (own_rows == 0 || (spec->test_path && kept == own_rows))
        return BAD_INPUT(error, "%s: %s has no usable rows: %s",
                         spec->where[own_rows ? DATASET_TEST_PATH : DATASET_PATH],
                         own_rows ? spec->test_path : spec->path,
                         *why ? why : "none has both a known target and a weight above zero");
    gathering->origins = origins;
    gathering->rows = kept;
    gathering->own_rows = own_rows;
    gathering_take_census(gathering, kept);
    return STATUS_OK;
}

// Only a model's inputs and a table's targets can be done without.
static bool may_have_gaps(const Gathering *gathering, int column) {
    if (gathering->is_new_data)
        return gathering->model != NULL;
    return !gathering->spec->drop_bad_rows && !gathering->image_size.height &&
           column < gathering->input_count + gathering->target_count;
}

static bool is_bad(const Gathering *gathering, int column, double value) {
    return value == VALUE_BAD || (value_is_gap(value) && !may_have_gaps(gathering, column)) ||
           (column == gathering->weight_column && value < 0);
}

static int first_bad_column(const Gathering *gathering, int row) {
    const double *values = gathered_row(gathering, row);
    for (int column = 0; column < gathering->width; column++)
        if (!(values[column] >= 0 && values[column] < VALUE_BAD) && !gathering->columns[column].is_left_out &&
            is_bad(gathering, column, values[column]))
            return column;
    return NO_COLUMN;
}

static Error explain_bad_row(const Gathering *gathering, int row) {
    int column = first_bad_column(gathering, row);
    Error why;
    if (column == NO_COLUMN) {
        error_write(&why, "%s holds the sums or means of the other rows, not a sample",
                    describe_row(gathering, row).text);
        return why;
    }
    if (gathered_row(gathering, row)[column] < 0)
        return describe_cell(gathering, row, column, "is a weight below zero");
    return describe_cell(gathering, row, column,
                         gathering->columns[column].schema.kind == COLUMN_DATE ? "is not a date" : NULL);
}

static Status refuse_bad_row(const Gathering *gathering, int row, Error *error) {
    const char *remedy = gathering->spec->bad_row_remedy;
    int column = first_bad_column(gathering, row);
    const Census *census = column == NO_COLUMN ? NULL : &gathering->columns[column].census;
    bool is_common = census && !gathering->is_new_data && census->bad_cells > 1 + gathering->rows / 100;
    return refuse_row(gathering, row, error, "%s; mend it, or %s%s", explain_bad_row(gathering, row).text,
                      remedy ? remedy : "set drop_bad_rows: true",
                      is_common
                          ? " (`missing` names values that stand for a gap, and `categories` columns of "
                            "codes)"
                          : "");
}

// Leaving out rows cannot mend such a column.
static Status check_has_numbers(const Gathering *gathering, int column, Error *error) {
    const GatheredColumn *gathered = &gathering->columns[column];
    if (gathered->is_left_out || gathered->census.numbers + gathered->census.words > 0)
        return STATUS_OK;
    bool is_input = column < gathering->input_count;
    const char *advice = is_input
                             ? "mend the column, or give it to `categories` or `exclude`"
                             : "a target or a weight must be a number, so mend the column or choose another";
    if (gathered->census.bad_cells == 0)
        return refuse_row(gathering, 0, error, "column '%s' has no known value; choose another",
                          gathered->name);
    int row = 0;
    while (gathered_row(gathering, row)[column] != VALUE_BAD)
        row++;
    return refuse_row(gathering, row, error, "%s; no row has a plain number there: %s",
                      describe_cell(gathering, row, column, NULL).text, advice);
}

static RowRange rows_of_file(const Gathering *gathering, int file) {
    int end = file + 1 < gathering->file_count ? gathering->files[file + 1].first_row : gathering->rows;
    return (RowRange){gathering->files[file].first_row, end - gathering->files[file].first_row};
}

static Status mark_bad_rows(Gathering *gathering, int file, bool may_have_bad_cells, bool *goes, int *total,
                            Error *error) {
    RowRange rows = rows_of_file(gathering, file);
    Summaries summaries = {0};
    if (gathering->files[file].table && !gathering->is_new_data)
        TRY(find_summaries(gathering, rows, &summaries, error));
    int count = 0, first = 0;
    for (int i = 0, row = rows.first; i < rows.count; i++, row++) {
        goes[row] = (i == 0 && summaries.first) || i >= rows.count - summaries.last_count ||
                    (may_have_bad_cells && first_bad_column(gathering, row) != NO_COLUMN);
        if (goes[row] && !gathering->spec->drop_bad_rows)
            return refuse_bad_row(gathering, row, error);
        if (goes[row] && count++ == 0)
            first = row;
    }
    if (count > 0 && gathering->left_out.size < LONGEST_ACCOUNT)
        note_left_out(gathering,
                      path_format("dropped %s of %s (first: %s)", format_count(count, "bad row").text,
                                  path_file_name(gathering->files[file].path),
                                  explain_bad_row(gathering, first).text)
                          .text);
    *total += count;
    return STATUS_OK;
}

Status remove_bad_rows(Gathering *gathering, Error *error) {
    for (int column = 0; column < gathering->width && !gathering->is_new_data && gathering->own_rows > 1;
         column++)
        TRY(check_has_numbers(gathering, column, error));
    if (gathering->rows > gathering->own_rows || gathering->is_new_data)
        gathering_take_census(gathering, gathering->rows);
    bool may_have_bad_cells = gathering->weight_column != NO_COLUMN;
    for (int column = 0; column < gathering->width; column++)
        may_have_bad_cells |= gathering->columns[column].census.numbers < gathering->rows;
    bool *goes = ARENA_NEW(&gathering->scratch, bool, gathering->rows);
    if (!goes)
        return NO_MEMORY(error);
    int total = 0;
    for (int file = 0; file < gathering->file_count; file++)
        TRY(mark_bad_rows(gathering, file, may_have_bad_cells, goes, &total, error));
    if (total > 0 && gathering->left_out.size >= LONGEST_ACCOUNT)
        note_left_out(gathering, path_format("in all, %s", format_count(total, "bad row").text).text);
    return total > 0 ? remove_rows(gathering, goes, error) : STATUS_OK;
}

static bool has_known_target(const Gathering *gathering, int row) {
    const double *targets = gathered_row(gathering, row) + gathering->input_count;
    for (int i = 0; i < gathering->target_count; i++)
        if (!isnan(targets[i]))
            return true;
    return false;
}

Status remove_idle_rows(Gathering *gathering, Error *error) {
    bool *goes = ARENA_NEW(&gathering->scratch, bool, gathering->rows);
    if (!goes)
        return NO_MEMORY(error);
    int unknown = 0, weightless = 0, first_unknown = 0, weight = gathering->weight_column;
    bool may_be_unknown = gathering->columns[gathering->input_count].census.gaps > 0;
    for (int row = 0; row < gathering->rows; row++) {
        if (may_be_unknown && !has_known_target(gathering, row)) {
            goes[row] = true;
            first_unknown = unknown++ > 0 ? first_unknown : row;
        } else if (weight != NO_COLUMN && gathered_row(gathering, row)[weight] == 0) {
            goes[row] = true;
            weightless++;
        }
    }
    if (unknown > 0)
        add_remark(gathering, "left out %s with no known target (first: %s of %s)",
                   format_count(unknown, "row").text, describe_row(gathering, first_unknown).text,
                   path_file_name(file_of_row(gathering, first_unknown)->path));
    if (weightless > 0)
        add_remark(gathering, "left out %s with a weight of zero", format_count(weightless, "row").text);
    return unknown + weightless > 0 ? remove_rows(gathering, goes, error) : STATUS_OK;
}
