#include "common/model/c_source/manual.h"

#include "common/base/encoding.h"

#include <string.h>

static bool is_numeral(const char *level) {
    double value;
    return parse_number(level, &value) && strcmp(format_exact(value).text, level) == 0;
}

bool column_holds_numbers(const SchemaColumn *column) {
    for (int i = 0; i < column->levels.count; i++)
        if (!is_numeral(column->levels.items[i]))
            return false;
    return column->kind != COLUMN_DATE;
}

double level_code(const SchemaColumn *column, int level) {
    double code = level;
    if (column_holds_numbers(column))
        parse_number(column->levels.items[level], &code);
    return code;
}

// Line ends, and the marks that turn the direction of text, with which a comment could pass for code.
static bool is_invisible(uint32_t code) {
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// As a string of C. Its closing quote keeps a backslash from the line's end, where it would join the next
// line to the comment; and it holds no trigraph, and no mark that opens or closes a comment.
static void put_quoted(const char *text, Buffer *out) {
    buffer_print(out, "\"");
    uint32_t code = 0;
    for (size_t at = 0, size = strlen(text); at < size;) {
        uint32_t previous = code;
        size_t length = next_character((const unsigned char *)text + at, size - at, &code);
        bool completes_mark = (previous == '*' && code == '/') || (previous == '/' && code == '*') ||
                              (previous == '?' && code == '?');
        if (is_invisible(code) || completes_mark) {
            for (size_t i = at; i < at + length; i++)
                buffer_print(out, "\\%03o", (unsigned char)text[i]);
        } else {
            buffer_put(out, "\\", code == '"' || code == '\\');
            put_character(out, code);
        }
        at += length;
    }
    buffer_print(out, "\"");
}

static void put_input(const Schema *schema, int input, Buffer *out) {
    const SchemaColumn *column = &schema->inputs[input];
    bool holds_numbers = column_holds_numbers(column);
    buffer_print(out, "//   inputs[%d]  ", input);
    put_quoted(schema->input_names.items[input], out);
    if (column->kind == COLUMN_DATE)
        buffer_print(out, ", a date");
    if (column->kind == COLUMN_CATEGORY)
        buffer_print(out, ", a category%s", holds_numbers ? " of numbers, which are passed as they are" : "");
    for (int i = 0; holds_numbers && i < column->missing_count; i++)
        buffer_print(out, "; %s is a gap", format_exact(column->missing[i]).text);
    buffer_print(out, "\n");
    for (int level = 0; level < column->levels.count; level++) {
        buffer_print(out, "//       %s = ", format_exact(level_code(column, level)).text);
        put_quoted(column->levels.items[level], out);
        buffer_print(out, "\n");
    }
}

void put_manual(const Schema *schema, const char *function, double stack_bytes, Buffer *out) {
    buffer_print(
        out,
        "// A model from ufmsweep, in C99. Link it with -lm.\n//\n"
        "//     void %s(const double *inputs, double *outputs);\n//\n"
        "// It predicts for one row: %s to %s, in the data's units. It keeps no state and allocates\n"
        "// nothing, so any number of threads may call it at once. Its arrays take %s of the stack.\n//\n"
        "// A category: pass the number that stands before its level below. Any other number, such as -1,\n"
        "//     means a level that is rare or new.\n"
        "// A date: pass the seconds since 1970-01-01 00:00 UTC, taking one without a time zone as UTC.\n"
        "//     For a time of day or a length of time, pass its seconds.\n"
        "// A gap, in any input: pass NAN. No input may be infinite.\n//\n",
        function, format_count(schema->input_names.count, "input").text,
        format_count(schema->target_names.count, "output").text, format_bytes(stack_bytes).text);
    for (int input = 0; input < schema->input_names.count; input++)
        put_input(schema, input, out);
    buffer_print(out, "//\n");
    for (int target = 0; target < schema->target_names.count; target++) {
        buffer_print(out, "//   outputs[%d]  ", target);
        put_quoted(schema->target_names.items[target], out);
        buffer_print(out, "\n");
    }
    buffer_print(out,
                 "//\n// In Fortran:\n//\n"
                 "//     interface\n"
                 "//       subroutine %s(inputs, outputs) &\n"
                 "//           bind(c, name=\"%s\")\n"
                 "//         use iso_c_binding, only: c_double\n"
                 "//         real(c_double), intent(in) :: inputs(%d)\n"
                 "//         real(c_double), intent(out) :: outputs(%d)\n"
                 "//       end subroutine\n"
                 "//     end interface\n\n",
                 function, function, schema->input_names.count, schema->target_names.count);
}
