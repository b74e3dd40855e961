#include "report/sheet.h"

#include "common/base/macros.h"
#include "common/results/export.h"
#include "report/escape.h"
#include "report/latex.h"
#include "report/page/html.h"

#include <stdlib.h>
#include <string.h>

// In letters. A table that fits 1,280 pixels has so many in the usual type, and in the small one.
enum { LONG_WORD = 20, USUAL_LINE = 135, SMALL_LINE = 168 };

typedef struct {
    Tone tone;
    const char *text;
} SheetEntry;

void sheet_add_toned(Sheet *sheet, Tone tone, const char *text) {
    buffer_put_count(&sheet->entries, tone);
    buffer_put_text(&sheet->entries, text);
    sheet->columns += sheet->rows == 0;
}

void sheet_add(Sheet *sheet, const char *text) {
    sheet_add_toned(sheet, TONE_PLAIN, text);
}

void sheet_end_row(Sheet *sheet) {
    sheet->rows++;
}

void sheet_add_all(Sheet *sheet, const char *const *texts) {
    for (; *texts; texts++)
        sheet_add(sheet, *texts);
}

void sheet_end_heading(Sheet *sheet, const char *const *names) {
    sheet_add_all(sheet, names);
    sheet_end_row(sheet);
}

void sheet_hide_rows_from(Sheet *sheet, int first) {
    for (int row = (int)sheet->hidden.size; row < sheet->rows; row++)
        buffer_put(&sheet->hidden, &(char){row >= first}, 1);
}

void sheet_add_key_names(Sheet *sheet, KeySet keys) {
    for (Key key = 0; key < KEY_COUNT; key++)
        if (keys & KEY_BIT(key))
            sheet_add(sheet, key_info(key)->name);
}

void sheet_add_settings(Sheet *sheet, const Study *study, const Settings *settings, KeySet keys) {
    for (Key key = 0; key < KEY_COUNT; key++)
        if (keys & KEY_BIT(key))
            sheet_add(sheet, phrase_value(study, settings, key).text);
}

static SheetEntry next_entry(Reader *entries) {
    Tone tone = (Tone)read_int(entries, TONE_FAINT);
    return (SheetEntry){tone, read_text(entries)};
}

static void finish(Sheet *sheet, Buffer *out) {
    out->failed |= sheet->entries.failed || sheet->hidden.failed;
    buffer_free(&sheet->hidden);
    buffer_free(&sheet->entries);
    *sheet = (Sheet){0};
}

static size_t longest_word(const char *text) {
    size_t longest = 0;
    for (size_t size; *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, " ");
        longest = MAX(longest, size);
    }
    return longest;
}

// With every line broken at its spaces, and a key at its underscore.
static size_t count_letters_across(const Sheet *sheet) {
    size_t widths[MAX_SHEET_COLUMNS] = {0}, sum = 0;
    Reader entries = buffer_reader(&sheet->entries);
    for (int i = 0; i < sheet->rows * sheet->columns; i++) {
        const char *text = next_entry(&entries).text;
        size_t word = i < sheet->columns && strchr(text, '_') ? strcspn(text, "_") + 1 : longest_word(text);
        widths[i % sheet->columns] = MAX(widths[i % sheet->columns], MIN(word, (size_t)LONG_WORD));
    }
    for (int column = 0; column < sheet->columns; column++)
        sum += widths[column];
    return sum;
}

// A wide table gets small type, and only after that are its words and numbers broken.
static const char *width_classes(const Sheet *sheet) {
    size_t letters = count_letters_across(sheet), columns = (size_t)sheet->columns;
    if (letters + 2 * columns <= USUAL_LINE)
        return "";
    return letters + columns <= SMALL_LINE ? " small" : " small broken";
}

// So that no column is cut off, a key may break after an underscore, and a long word anywhere.
static void put_html_entry(SheetEntry entry, bool is_heading, Buffer *out) {
    static const char *const classes[] = {"", " class=\"good\"", " class=\"bad\"", " class=\"faint\""};
    const char *underscore = is_heading ? strchr(entry.text, '_') : NULL;
    buffer_print(out, "<t%c%s>", is_heading ? 'h' : 'd',
                 longest_word(entry.text) > LONG_WORD ? " class=\"long\"" : classes[entry.tone]);
    if (underscore) {
        html_text(out, phrase_format("%.*s", (int)(underscore + 1 - entry.text), entry.text).text);
        buffer_print(out, "<wbr>");
    }
    html_text(out, underscore ? underscore + 1 : entry.text);
    buffer_print(out, "</t%c>", is_heading ? 'h' : 'd');
}

void sheet_to_html(Sheet *sheet, int most_rows, Buffer *out) {
    Reader entries = buffer_reader(&sheet->entries);
    buffer_print(out, "<div class=\"sheet%s\"><table>\n", width_classes(sheet));
    for (int row = 0; row < MIN(sheet->rows, most_rows + 1); row++) {
        buffer_print(out, "<tr%s>",
                     (size_t)row < sheet->hidden.size && sheet->hidden.bytes[row] ? " hidden" : "");
        for (int column = 0; column < sheet->columns; column++)
            put_html_entry(next_entry(&entries), row == 0, out);
        buffer_print(out, "</tr>\n");
    }
    buffer_print(out, "</table></div>\n");
    if (sheet->rows - 1 > most_rows)
        buffer_print(out, "<p class=\"note\">Left out: %s.</p>\n",
                     format_count(sheet->rows - 1 - most_rows, "more row").text);
    finish(sheet, out);
}

void sheet_to_text(Sheet *sheet, Buffer *out) {
    int widths[MAX_SHEET_COLUMNS] = {0};
    Reader entries = buffer_reader(&sheet->entries);
    for (int i = 0; i < sheet->rows * sheet->columns; i++) {
        int width = escape_for_terminal(NULL, next_entry(&entries).text);
        widths[i % sheet->columns] = MAX(widths[i % sheet->columns], width);
    }
    entries = buffer_reader(&sheet->entries);
    for (int row = 0; row < sheet->rows; row++) {
        for (int column = 0, padding = 0; column < sheet->columns; column++) {
            buffer_print(out, "%*s", padding + 2, "");
            padding = widths[column] - escape_for_terminal(out, next_entry(&entries).text);
        }
        buffer_print(out, "\n");
    }
    finish(sheet, out);
}

void sheet_to_csv(Sheet *sheet, Buffer *out) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    Reader entries = buffer_reader(&sheet->entries);
    for (int i = 1; stream && i <= sheet->rows * sheet->columns; i++) {
        csv_put_text(next_entry(&entries).text, stream);
        putc(i % sheet->columns ? ',' : '\n', stream);
    }
    if (stream && fclose(stream) == 0)
        buffer_put(out, bytes, size);
    else
        out->failed = true;
    free(bytes);
    finish(sheet, out);
}

static void put_markdown_rows(Reader *entries, int rows, int columns, Buffer *out) {
    for (int i = 0; i < rows * columns; i++) {
        buffer_print(out, "%s", i % columns ? " | " : "| ");
        escape_for_markdown(out, next_entry(entries).text);
        buffer_print(out, "%s", (i + 1) % columns ? "" : " |\n");
    }
}

void sheet_to_markdown(Sheet *sheet, Buffer *out) {
    Reader entries = buffer_reader(&sheet->entries);
    put_markdown_rows(&entries, 1, sheet->columns, out);
    for (int column = 0; column < sheet->columns; column++)
        buffer_print(out, "|---");
    buffer_print(out, "|\n");
    put_markdown_rows(&entries, sheet->rows - 1, sheet->columns, out);
    finish(sheet, out);
}

void sheet_to_latex(Sheet *sheet, Buffer *out) {
    int count = sheet->rows * sheet->columns;
    LatexCell *cells = calloc((size_t)count, sizeof(LatexCell));
    Reader entries = buffer_reader(&sheet->entries);
    for (int i = 0; cells && i < count; i++) {
        SheetEntry entry = next_entry(&entries);
        bool is_winner = sheet->first_row_wins && i / sheet->columns == 1;
        cells[i] = (LatexCell){entry.text, is_winner || entry.tone == TONE_GOOD};
    }
    if (cells)
        latex_put_table(cells, sheet->rows, sheet->columns, out);
    out->failed |= !cells;
    free(cells);
    finish(sheet, out);
}
