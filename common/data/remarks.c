#include "common/data/remarks.h"

void some_names_add(SomeNames *names, const char *name) {
    if (names->count < NAMES_SHOWN)
        names->first[names->count] = name;
    names->count++;
}

FilePath some_names_text(const SomeNames *names) {
    FilePath text = path_format("'%s'", names->first[0]);
    for (int i = 1; i < MIN(names->count, NAMES_SHOWN); i++)
        text = path_format("%s%s'%s'", text.text, i + 1 == names->count ? " and " : ", ", names->first[i]);
    if (names->count > NAMES_SHOWN)
        text = path_format("%s and %s more", text.text, format_count(names->count - NAMES_SHOWN, "").text);
    return text;
}

void add_remark(Gathering *gathering, const char *format, ...) {
    Error line;
    PRINT_ARGUMENTS(line.text, format);
    buffer_print(&gathering->remarks, "%s\n", line.text);
}

void remark_on_columns(Gathering *gathering, const char *before, const SomeNames *names, const char *after) {
    if (names->count > 0)
        add_remark(gathering, "%s%s%s", before, some_names_text(names).text, after);
}

void note_left_out(Gathering *gathering, const char *text) {
    buffer_print(&gathering->left_out, "%s%s", gathering->left_out.size ? "; " : "", text);
}

static int origin_of(const Gathering *gathering, int row) {
    return gathering->origins ? gathering->origins[row] : row;
}

const GatheredFile *file_of_row(const Gathering *gathering, int row) {
    const GatheredFile *file = &gathering->files[gathering->file_count - 1];
    while (file->first_row > origin_of(gathering, row))
        file--;
    return file;
}

FilePath describe_row(const Gathering *gathering, int row) {
    const GatheredFile *file = file_of_row(gathering, row);
    int row_in_file = origin_of(gathering, row) - file->first_row;
    return file->table ? path_format("line %lld", table_line_of_row(file->table, row_in_file))
                       : path_format("row %d (from 0)", row_in_file);
}

Error describe_cell(const Gathering *gathering, int row, int column, const char *fault) {
    const GatheredFile *file = file_of_row(gathering, row);
    Error text;
    if (file->table) {
        table_explain(file->table, origin_of(gathering, row) - file->first_row, file->columns[column], fault,
                      &text);
        return text;
    }
    double value = gathered_row(gathering, row)[column];
    error_write(&text, "%s, column '%s'", describe_row(gathering, row).text, gathering->columns[column].name);
    if (isfinite(value) && fault)
        error_write(&text, "%s: %s %s", text.text, format_exact(value).text, fault);
    else if (value == VALUE_BAD)
        error_write(&text, "%s: the value is infinite or too large for float32", text.text);
    else
        error_write(&text, "%s: the value is NaN%s", text.text,
                    file->marks_absence ? ", marked as missing, or never stored" : "");
    return text;
}

Status refuse_row(const Gathering *gathering, int row, Error *error, const char *format, ...) {
    const GatheredFile *file = file_of_row(gathering, row);
    PRINT_ARGUMENTS(error->text, format);
    error_add_context(error, "%s: %s", gathering->spec->where[file->key], file->path);
    return STATUS_BAD_INPUT;
}
