#include "common/results/export.h"

#include "common/base/files.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

// The stretch of the arrays that holds the columns, so that a row need not pass those of every dataset.
typedef struct {
    const Array *first, *end;
} Stretch;

static bool is_column(const Array *array) {
    return array->role == ROLE_DATA && strcmp(array->group, "/jobs") == 0;
}

static Stretch find_columns(const Results *results) {
    Stretch columns = {results->arrays, results->arrays + results->count};
    while (columns.first < columns.end && !is_column(columns.first))
        columns.first++;
    while (columns.first < columns.end && !is_column(columns.end - 1))
        columns.end--;
    return columns;
}

// The column after `column`, or the first one after NULL; NULL at the end.
static const Array *next_column(Stretch columns, const Array *column) {
    for (column = column ? column + 1 : columns.first; column < columns.end; column++)
        if (is_column(column))
            return column;
    return NULL;
}

void csv_put_text(const char *text, FILE *out) {
    const char *start = text + strspn(text, " ");
    bool formula = *start && strchr("=+-@\t\r", *start), quoted = formula || strpbrk(text, ",;\"\r\n\t");
    if (quoted)
        fputs(formula ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', out);
        putc(*text, out);
    }
    if (quoted)
        putc('"', out);
}

static void put_number(const Array *column, size_t index, FILE *out) {
    if (column->type == ARRAY_INTEGER)
        fprintf(out, "%" PRId64, *(const int64_t *)array_item(column, index));
    else
        fputs(format_exact(array_number(column, index)).text, out);
}

static void put_csv_header(Stretch columns, FILE *out) {
    const char *separator = "";
    for (const Array *column = NULL; (column = next_column(columns, column));) {
        for (size_t i = 0; i < column->shape[1]; i++, separator = ",") {
            fputs(separator, out);
            csv_put_text(column->rank == 2 ? path_format("%s_%zu", column->name, i).text : column->name, out);
        }
    }
    putc('\n', out);
}

void export_csv(const Results *results, FILE *out) {
    Stretch columns = find_columns(results);
    put_csv_header(columns, out);
    for (size_t row = 0, rows = columns.first->shape[0]; row < rows; row++) {
        const char *separator = "";
        for (const Array *column = NULL; (column = next_column(columns, column));) {
            for (size_t i = row * column->shape[1]; i < (row + 1) * column->shape[1]; i++, separator = ",") {
                fputs(separator, out);
                if (column->type == ARRAY_TEXT)
                    csv_put_text(array_text(column, i), out);
                else
                    put_number(column, i, out);
            }
        }
        putc('\n', out);
    }
}

static Status put_json_text(const char *text, FILE *out, Error *error) {
    json_t *string = json_string(text);
    if (!string)
        return BAD_INPUT(error, "the results hold text that is not UTF-8");
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
    return STATUS_OK;
}

// Numbers are printed here because Jansson would give 0.1 seventeen digits.
static Status put_json_cell(const Array *column, size_t row, FILE *out, Error *error) {
    fputs(column->rank == 2 ? ": [" : ": ", out);
    for (size_t i = 0, index = row * column->shape[1]; i < column->shape[1]; i++, index++) {
        fputs(i ? ", " : "", out);
        if (column->type == ARRAY_TEXT)
            TRY(put_json_text(array_text(column, index), out, error));
        else if (isfinite(array_number(column, index)))
            put_number(column, index, out);
        else
            fputs("null", out);
    }
    fputs(column->rank == 2 ? "]" : "", out);
    return STATUS_OK;
}

Status export_json(const Results *results, FILE *out, Error *error) {
    Stretch columns = find_columns(results);
    fputs("[", out);
    for (size_t row = 0, rows = columns.first->shape[0]; row < rows; row++) {
        const char *separator = row ? ",\n{" : "\n{";
        for (const Array *column = NULL; (column = next_column(columns, column)); separator = ", ") {
            fputs(separator, out);
            TRY(put_json_text(column->name, out, error));
            TRY(put_json_cell(column, row, out, error));
        }
        fputs("}", out);
    }
    fputs("\n]\n", out);
    return STATUS_OK;
}
