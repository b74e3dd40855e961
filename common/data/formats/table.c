// Text tables. One pass counts the rows and learns the decimal mark; a second converts the chosen columns,
// so that the others may hold anything. Nothing is kept for each row: a message finds its line again.
#include "common/data/source.h"

#include "common/base/encoding.h"
#include "common/data/foreign.h"
#include "common/data/table/layout.h"
#include "common/data/table/marks.h"

#include <math.h>
#include <string.h>

#define GIVE_DECIMAL "give `decimal` (or --decimal) as '.' or ','"

enum { LONGEST_QUOTE = 40 };

typedef struct {
    DecodedText decoded;
    Reader text;
    Layout layout;
    Cell *cells; // of the row that was scanned last
    int64_t rows;
    int64_t passed_over;    // lines that are not empty, and are neither the header nor rows
    int64_t commented_rows; // of those, comments that are laid out like rows
    const char *first_commented_row;
    const char *totals;          // the last row, if it is labelled as totals
    Evidence *evidence;          // for each column
    MarkRule *rules;             // for each column that is chosen
    bool has_points, has_commas; // as the decimal mark of chosen cells
    bool keeps_every_row;
    const char *last_content; // only line ends follow it
} TextTable;

static bool recognises(const Source *source) {
    return source->options.encoding || looks_like_text(source->bytes);
}

// Returns the count of cells, leaving out empty ones beyond the table's width.
static int64_t scan_row(const TextTable *table, Scanner *scanner) {
    int64_t count = 0;
    bool more = true;
    for (int64_t place = 0; more; place++) {
        Cell cell;
        more = scan_cell(scanner, &cell);
        if (place < table->layout.width)
            table->cells[place] = cell;
        if (place < table->layout.width || cell.size > 0)
            count = place + 1;
    }
    return count;
}

// How many numbers a comment has, if it has the cells of a row.
static int count_commented_numbers(const TextTable *table, Scanner line) {
    if (!scan_comment_mark(&line) || scan_row(table, &line) != table->layout.width)
        return 0;
    int numbers = 0;
    for (int i = 0; i < table->layout.names.count; i++)
        numbers += cell_number(table->cells[table->layout.places[i]], &(double){0}) != SPELLING_NONE;
    return numbers;
}

// In a table of one column, an empty line is a row's only way to show a gap.
static bool is_row_of_gaps(const TextTable *table, Scanner line) {
    bool is_blank = *line.at == '\n' || *line.at == '\r';
    if (is_blank)
        return table->layout.width == 1 && line.at < table->last_content;
    return scan_is_at_empty_row(&line) && scan_row(table, &line) == table->layout.width;
}

// "# 3" is a label like any other where rows start with one, and no row of new data may go unanswered.
static bool is_row_after_all(const TextTable *table, Scanner line) {
    if (line.separator == ' ' || count_commented_numbers(table, line) == 0)
        return table->keeps_every_row && is_row_of_gaps(table, line);
    return table->keeps_every_row ||
           (table->layout.starts_with_words && cell_number(table->cells[0], &(double){0}) == SPELLING_WHOLE);
}

// Returns false at the end of the text.
static bool move_to_row(const TextTable *table, Scanner *scanner) {
    while (scanner->at < scanner->end && scan_is_at_filler(scanner) && !is_row_after_all(table, *scanner))
        scan_past_line(scanner);
    return scanner->at < scanner->end;
}

static void count_passed_over(TextTable *table, const char *start, const char *end) {
    const char *header = table->layout.header;
    for (Scanner rest = {start, end, table->layout.body.separator, false}; rest.at < end;) {
        Scanner line = rest;
        scan_past_line(&rest);
        line.end = rest.at;
        if (header && header >= line.at && header < line.end) {
            rest.at = header;
            scan_row(table, &rest); // a name in quotes may span lines
        } else if (*line.at != '\n' && *line.at != '\r') {
            table->passed_over++;
            if (2 * count_commented_numbers(table, line) >= table->layout.names.count &&
                table->commented_rows++ == 0)
                table->first_commented_row = line.at;
        }
    }
}

static bool is_labelled_totals(Scanner row) {
    Cell label;
    scan_cell(&row, &label);
    return cell_is_word(label, "total") || cell_is_word(label, "totals") ||
           cell_is_word(label, "grand total");
}

static Status count_rows(TextTable *table, Error *error) {
    int64_t whole_rows = 0;
    Scanner last = table->layout.body;
    const char *seen = table->text.bytes;
    for (Scanner scanner = last; move_to_row(table, &scanner); table->rows++, seen = scanner.at) {
        count_passed_over(table, seen, scanner.at);
        last = scanner;
        if (scan_row(table, &scanner) == table->layout.width) {
            for (int i = 0; i < table->layout.names.count; i++)
                evidence_note(&table->evidence[i], table->cells[table->layout.places[i]]);
            whole_rows++;
        }
    }
    count_passed_over(table, seen, last.end);
    table->totals = !table->keeps_every_row && table->rows > 0 && is_labelled_totals(last) ? last.at : NULL;
    // A row takes memory for every column, however short it is.
    if (table->rows > 100 + 10 * whole_rows)
        return BAD_INPUT(error, "only %s of its %s have the expected %s; is it one table?",
                         format_count((double)whole_rows, "").text,
                         format_count((double)table->rows, "row").text,
                         format_count(table->layout.width, "cell").text);
    return STATUS_OK;
}

static bool starts_with_word(Scanner line, const char *word) {
    Cell cell;
    scan_cell(&line, &cell);
    return cell_is_word(cell, word);
}

// An ARFF file's rows are a table like any other, which can be chosen from by number. Moves to them.
static bool skip_arff_header(Reader *text) {
    Scanner scanner = {text->bytes, text->bytes + text->size, ' ', false};
    while (scan_to_row(&scanner) && *scanner.at == '%')
        scan_past_line(&scanner);
    if (!starts_with_word(scanner, "@relation"))
        return false;
    for (bool found = false; !found && scan_to_row(&scanner); scan_past_line(&scanner))
        found = starts_with_word(scanner, "@data");
    read_bytes(text, (size_t)(scanner.at - text->bytes));
    return true;
}

static void warn_of_layout(Source *source, const TextTable *table) {
    if (table->layout.may_start_with_names) {
        long long line = line_number(table->text.bytes, table->layout.body.at);
        buffer_print(&source->warnings,
                     "line %lld is read as a sample, but its numbers run in order like a header's; give "
                     "`header` (or --header) as %lld or false\n",
                     line, line);
    }
    if (table->commented_rows > 0)
        buffer_print(&source->warnings,
                     "passed over %s of numbers behind '# ' as comments (first: line %lld); if they are "
                     "samples, take the mark out or put the cell in quotes\n",
                     format_count((double)table->commented_rows, "full row").text,
                     line_number(table->text.bytes, table->first_commented_row));
}

static Status lay_out(Source *source, TextTable *table, Reader text, Error *error) {
    TRY(layout_detect(text, &source->options, &source->arena, &table->layout, error));
    source->is_table = true;
    source->names = table->layout.names;
    source->no_header = table->layout.no_header;
    source->has_row_names = table->layout.has_row_names;
    table->cells = ARENA_NEW(&source->arena, Cell, table->layout.width);
    table->evidence = ARENA_NEW(&source->arena, Evidence, source->names.count);
    table->rules = ARENA_NEW(&source->arena, MarkRule, source->names.count);
    if (!table->cells || !table->evidence || !table->rules)
        return NO_MEMORY(error);
    table->keeps_every_row = source->options.keeps_every_row;
    table->last_content = text.bytes + text.size;
    while (table->last_content > text.bytes && strchr("\r\n", table->last_content[-1]))
        table->last_content--;
    TRY(count_rows(table, error));
    warn_of_layout(source, table);
    return STATUS_OK;
}

static Status open_table(Source *source, Error *error) {
    TextTable *table = source->state = ARENA_NEW(&source->arena, TextTable, 1);
    if (!table)
        return NO_MEMORY(error);
    TRY(decode_text(source->bytes, source->options.encoding, &table->decoded, error));
    table->text = table->decoded.text;
    if (!source->options.encoding && strcmp(table->decoded.encoding, "Windows-1252") == 0)
        source->to_get_names = "give `encoding` (or --encoding), if Windows-1252 has garbled them";
    Reader rows = table->text;
    if (source->options.header > 0 || !skip_arff_header(&rows))
        return lay_out(source, table, rows, error);
    Status status = lay_out(source, table, rows, error);
    source->no_header = "this is an ARFF file";
    source->to_get_names =
        arena_format(&source->arena, "%s", foreign_convert_advice(source_plain_path(source)).text);
    if (status == STATUS_NO_MEMORY || !source->to_get_names)
        return NO_MEMORY(error);
    return status == STATUS_OK ? status : BAD_INPUT(error, "%s; %s", source->no_header, source->to_get_names);
}

static void close_table(Source *source) {
    TextTable *table = source->state;
    if (table)
        buffer_free(&table->decoded.storage);
}

static Status measure(Source *source, int array, ArrayShape *shape, Error *error) {
    (void)array;
    (void)error;
    const TextTable *table = source->state;
    *shape = (ArrayShape){.rows = table->rows, .columns = source->names.count};
    return STATUS_OK;
}

static void quote_cell(const TextTable *table, const char *row, int column, const char *fault, Error *error) {
    Cell cell = table->cells[table->layout.places[column]];
    Buffer shown = {0};
    put_cell_text(&shown, cell, LONGEST_QUOTE);
    error_write(error, "line %lld, column '%s'", line_number(table->text.bytes, row),
                table->layout.names.items[column]);
    if (cell.size == 0)
        error_write(error, "%s: the cell is empty", error->text);
    else
        error_write(error, "%s: '%s' %s", error->text, buffer_text(&shown), fault);
    buffer_free(&shown);
}

static void settle_marks(const Source *source, TextTable *table, const ReadRequest *request) {
    Evidence chosen = {0}, all = {0};
    for (int i = 0; i < source->names.count; i++)
        evidence_add(&all, &table->evidence[i]);
    for (int i = 0; i < request->count; i++)
        evidence_add(&chosen, &table->evidence[request->columns[i]]);
    for (const int *column = request->columns; column < request->columns + request->count; column++)
        table->rules[*column] =
            source->options.decimal
                ? mark_rule_given(source->options.decimal)
                : mark_rule_found(table->layout.body.separator, &table->evidence[*column], &chosen, &all);
}

static Status convert_row(Source *source, const char *row, const ReadRequest *request, double *values,
                          Error *error) {
    TextTable *table = source->state;
    for (int i = 0; i < request->count; i++) {
        int column = request->columns[i];
        double value = 0;
        Cell cell = table->cells[table->layout.places[column]];
        Spelling spelling = cell_number(cell, &value);
        MarkRole role = table->rules[column].roles[spelling];
        if (spelling == SPELLING_NONE || role == MARK_FOREIGN) {
            values[i] = VALUE_GAP;
            if (!cell_is_gap(cell))
                TRY(words_add(request->words, cell, &values[i], error));
            continue;
        }
        if (role == MARK_AMBIGUOUS) {
            quote_cell(table, row, column,
                       "is ambiguous: its mark could be decimal or separate thousands; " GIVE_DECIMAL, error);
            return STATUS_BAD_INPUT;
        }
        if (role == MARK_THOUSANDS)
            value = round(value * 1000);
        bool has_comma = spelling == SPELLING_COMMA || spelling == SPELLING_MAYBE_COMMA;
        if (spelling != SPELLING_WHOLE)
            *(has_comma == (role == MARK_DECIMAL) ? &table->has_commas : &table->has_points) = true;
        values[i] = value_of_number(value);
    }
    return STATUS_OK;
}

static void describe_reading(const TextTable *table, Buffer *line) {
    const Layout *layout = &table->layout;
    char separator = layout->body.separator;
    buffer_print(line, "%s, ", format_count((double)table->rows, "row").text);
    if (layout->header)
        buffer_print(line, "header on line %lld", line_number(table->text.bytes, layout->header));
    else
        buffer_print(line, "no header");
    if (layout->has_row_names)
        buffer_print(line, ", row names in column 0");
    if (separator == ' ' || separator == '\t')
        buffer_print(line, ", separator %s", separator == ' ' ? "space" : "tab");
    else
        buffer_print(line, ", separator '%c'", separator);
    if (table->has_points || table->has_commas)
        buffer_print(line, ", decimal '%c'%s", table->has_points ? '.' : ',',
                     table->has_points && table->has_commas ? " and ','" : "");
    buffer_print(line, ", encoding %s, %s passed over", table->decoded.encoding,
                 format_count((double)table->passed_over, "row").text);
}

static Status read_table(Source *source, const ReadRequest *request, Error *error) {
    TextTable *table = source->state;
    settle_marks(source, table, request);
    Scanner scanner = table->layout.body;
    for (int64_t row = 0; row < table->rows; row++) {
        double *values = request->values + row * request->stride;
        if (!move_to_row(table, &scanner))
            return FAIL(error, "the file changed while it was read");
        const char *start = scanner.at;
        if (scan_row(table, &scanner) == table->layout.width && start != table->totals)
            TRY(convert_row(source, start, request, values, error));
        else
            for (int i = 0; i < request->count; i++)
                values[i] = VALUE_BAD;
    }
    describe_reading(table, &source->reading);
    return STATUS_OK;
}

static Scanner find_row(const TextTable *table, int row) {
    Scanner scanner = table->layout.body;
    for (; move_to_row(table, &scanner) && row > 0; row--)
        scan_row(table, &scanner);
    return scanner;
}

long long table_line_of_row(const Source *source, int row) {
    const TextTable *table = source->state;
    return line_number(table->text.bytes, find_row(table, row).at);
}

void table_explain(const Source *source, int row, int column, const char *fault, Error *error) {
    const TextTable *table = source->state;
    Scanner scanner = find_row(table, row);
    const char *start = scanner.at;
    if (start == table->totals) {
        error_write(error, "line %lld holds totals, not a sample", line_number(table->text.bytes, start));
        return;
    }
    int64_t count = scan_row(table, &scanner);
    if (count != table->layout.width) {
        error_write(error, "line %lld has %s where the table has %d", line_number(table->text.bytes, start),
                    format_count((double)count, "cell").text, table->layout.width);
        return;
    }
    double value = 0;
    Spelling spelling = cell_number(table->cells[table->layout.places[column]], &value);
    if (!fault && spelling == SPELLING_NONE)
        fault = "is not a number";
    else if (!fault && table->rules[column].roles[spelling] == MARK_FOREIGN)
        fault = "has another decimal mark than `decimal` gives";
    else if (!fault)
        fault = isfinite((float)value) ? "stands for a gap" : "is too large for float32";
    quote_cell(table, start, column, fault, error);
}

const Format table_format = {.recognises = recognises,
                             .open = open_table,
                             .measure = measure,
                             .read = read_table,
                             .close = close_table};
