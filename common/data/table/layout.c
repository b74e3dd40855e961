// The rows with numbers show what the table is like.
// Whatever lies above the first row of data is a preamble, in which a row of the right width is the header.
// Nothing below the header is ever passed over here: a row of units is a bad row, and is reported as one.
#include "common/data/table/layout.h"

#include "common/base/macros.h"
#include "common/data/source.h"
#include "common/data/table/number.h"
#include "common/data/table/sample.h"

#include <string.h>

enum { LONGEST_NAME = 200, LEAST_AXIS_POINTS = 5, SURE_AXIS_POINTS = 12 };

// What the rows of data have in common.
typedef struct {
    int rows, cells, width, filled;
    int *numbers_at, *filled_at; // for each cell of a row, in how many rows
} RowPattern;

// The count of cells that holds most numbers; the later one of equals, since titles come first.
static int usual_cell_count(const Sample *sample) {
    int best = 0, best_numbers = 0;
    for (int i = 0; i < sample->count; i++) {
        int numbers = 0;
        for (int j = 0; j < sample->count; j++)
            numbers += sample->rows[j].cells == sample->rows[i].cells ? sample->rows[j].numbers : 0;
        if (numbers >= best_numbers) {
            best = sample->rows[i].cells;
            best_numbers = numbers;
        }
    }
    return best;
}

static void add_to_pattern(RowPattern *pattern, const Row *row) {
    Scanner scanner = row->start;
    for (int place = 0; place < row->width; place++) {
        Cell cell;
        double value;
        scan_cell(&scanner, &cell);
        pattern->filled_at[place] += cell.size > 0;
        pattern->numbers_at[place] += cell_number(cell, &value) != SPELLING_NONE;
    }
    pattern->rows++;
    pattern->width = MAX(pattern->width, row->width);
    pattern->filled = MAX(pattern->filled, row->filled);
}

static Status find_pattern(const Sample *sample, Arena *arena, RowPattern *pattern, Error *error) {
    *pattern = (RowPattern){.cells = usual_cell_count(sample)};
    if (pattern->cells > MAX_COLUMNS)
        return BAD_INPUT(error, "its rows are longer than the limit of %s",
                         format_count(MAX_COLUMNS, "column").text);
    pattern->numbers_at = ARENA_NEW(arena, int, pattern->cells);
    pattern->filled_at = ARENA_NEW(arena, int, pattern->cells);
    if (!pattern->numbers_at || !pattern->filled_at)
        return NO_MEMORY(error);
    for (int i = 0; i < sample->count; i++)
        if (sample->rows[i].numbers > 0 && sample->rows[i].cells == pattern->cells)
            add_to_pattern(pattern, &sample->rows[i]);
    return STATUS_OK;
}

// Words where the rows of data have numbers, or have ended.
static int count_misplaced_words(const Row *row, const RowPattern *pattern) {
    Scanner scanner = row->start;
    int count = 0;
    for (int place = 0; place < row->width; place++) {
        Cell cell;
        double value;
        scan_cell(&scanner, &cell);
        if (place >= pattern->cells || 2 * pattern->numbers_at[place] >= pattern->rows)
            count += cell_number(cell, &value) == SPELLING_NONE && !cell_is_missing(cell);
    }
    return count;
}

static Cell first_cell(const Row *row) {
    Scanner scanner = row->start;
    Cell cell;
    scan_cell(&scanner, &cell);
    return cell;
}

static bool is_mostly_filled(const Row *row, const RowPattern *pattern) {
    return 2 * row->filled > pattern->filled;
}

// "0,1,2" could be data, so something else must mark it as names: a gap or word in it, or fractions below.
static bool is_numbered_header(const Sample *sample, int index, const RowPattern *pattern) {
    const Row *row = &sample->rows[index];
    if (!row->counts_up || index + 1 == sample->count || row->numbers == 0)
        return false;
    if (count_misplaced_words(row, pattern) > 0 || (first_cell(row).size == 0 && pattern->filled_at[0] > 0))
        return true;
    return row->numbers >= 3 && row[1].fractions == row[1].numbers && row[1].numbers > 0;
}

// Spectra and time series name their columns by wavelength or time, beside a word for each target.
static bool is_axis(const Row *row) {
    return row->numbers >= LEAST_AXIS_POINTS && MAX(row->rises, row->falls) == row->numbers - 1;
}

// Chance hardly gives years, or a dozen wavelengths in order, above a row that is otherwise.
static bool is_axis_header(const Sample *sample, int index) {
    const Row *row = &sample->rows[index];
    if (index + 1 == sample->count || row[1].numbers < 3)
        return false;
    if (row->steps_evenly && (is_axis(row) || (row->counts_up && row->numbers >= 4)))
        return !row[1].steps_evenly && (row->counts_up || !is_axis(row + 1));
    return is_axis(row) && row->numbers >= SURE_AXIS_POINTS && !is_axis(row + 1);
}

static bool is_data(const Sample *sample, int index, const RowPattern *pattern) {
    const Row *row = &sample->rows[index];
    int words = count_misplaced_words(row, pattern);
    bool fits = row->cells == pattern->cells;
    if (fits && row->gaps == row->cells)
        return true;
    if (row->numbers == 0 || is_numbered_header(sample, index, pattern) ||
        (index == 0 && is_axis_header(sample, 0)))
        return false;
    if (words == 0)
        return fits || row->filled == row->numbers || is_mostly_filled(row, pattern);
    return fits && is_mostly_filled(row, pattern) && !is_axis(row) &&
           row->numbers + (row->fractions > 0) > words;
}

static bool could_be_header(const Row *row, const RowPattern *pattern) {
    bool after_index = row->filled == pattern->filled - 1 && row->width > row->filled;
    return (after_index || is_mostly_filled(row, pattern)) && row->width <= pattern->cells &&
           (row->width >= pattern->width || row->cells == pattern->cells);
}

// R writes row names without a cell for them in the header, and quotes both. pandas can leave it out too.
static bool lacks_only_index(const Row *row, const Row *data, const RowPattern *pattern) {
    Cell index = first_cell(data);
    return row->filled == pattern->width - 1 && row->cells == row->filled && row->filled > 1 &&
           ((index.quoted && first_cell(row).quoted) || cell_is_word(index, "0"));
}

// Unquoted, R's row names show only by counting from 1, or by being words.
static bool lacks_only_row_names(const Row *row, const Sample *sample, int first_data,
                                 const RowPattern *pattern) {
    bool counts = true;
    for (int i = first_data; i < sample->count; i++)
        counts &= cell_is_word(first_cell(&sample->rows[i]), format_count(i - first_data + 1, "").text);
    return row->filled == pattern->width - 1 && row->cells == row->filled && row->numbers == 0 &&
           (counts || (pattern->numbers_at[0] == 0 && pattern->filled_at[0] > 0));
}

// A row that fits may be a title above the header, or the header above a row of units. It is a title if a
// gap follows it, or if its cells are only the words of a line.
static bool may_be_title(const Row *row, const Row *next) {
    Scanner after = row->start;
    survey_row(&after);
    return after.separator == ' ' || after.at != next->start.at;
}

// The header's index, or -1.
static int choose_header(const Row *rows, int first_data, const RowPattern *pattern) {
    int header = -1;
    for (int i = 0; i < first_data; i++)
        if (could_be_header(&rows[i], pattern) ||
            (i + 1 == first_data && lacks_only_index(&rows[i], &rows[first_data], pattern))) {
            header = i;
            if (!may_be_title(&rows[i], &rows[i + 1]))
                break;
        }
    return header;
}

// NumPy's savetxt writes the header as a comment, on the line above the data.
static bool find_comment_header(Reader text, const Row *data, const RowPattern *pattern, Row *header) {
    bool found = false;
    for (Scanner scanner = {text.bytes, data->start.at, data->start.separator, false};
         scanner.at < scanner.end;) {
        if (scan_comment_mark(&scanner)) {
            *header = survey_row(&scanner);
            found =
                header->numbers == 0 && header->filled == pattern->width && header->cells == header->filled;
        } else {
            scan_past_line(&scanner);
        }
    }
    return found;
}

static bool is_index_name(Cell cell) {
    static const char unnamed[] = "Unnamed: ";
    return cell.size == 0 ||
           (cell.size >= strlen(unnamed) && memcmp(cell.bytes, unnamed, strlen(unnamed)) == 0);
}

static const char *column_name(Cell cell, int column, Arena *arena) {
    if (cell.size == 0)
        return arena_format(arena, "%d", column);
    Buffer text = {0};
    put_cell_text(&text, cell, LONGEST_NAME);
    const char *name = text.failed ? NULL : arena_copy(arena, text.bytes, text.size);
    buffer_free(&text);
    return name;
}

// "#x,y" is a header behind a comment mark, but "#rooms,#baths" and "#x,x" mean their marks.
static void drop_comment_mark(const char **names, int count) {
    const char *bare = names[0] + strspn(names[0], "# ");
    for (int i = 1; i < count; i++)
        if (names[i][0] == '#' || strcmp(names[i], bare) == 0)
            return;
    if (*bare)
        names[0] = bare;
}

// `header` may be NULL. Its names start at cell `first_place`.
static Status name_columns(const Row *header, int first_place, const RowPattern *pattern, Arena *arena,
                           Layout *layout, Error *error) {
    layout->header = header ? header->start.at : NULL;
    int header_end = header ? first_place + header->width : 0, count = 0;
    layout->width = MAX(pattern->width, header_end);
    const char **names = ARENA_NEW(arena, const char *, layout->width);
    int *places = ARENA_NEW(arena, int, layout->width);
    if (!names || !places)
        return NO_MEMORY(error);
    Scanner scanner = header ? header->start : layout->body;
    if (layout->has_row_names)
        names[count++] = "0";
    for (int place = first_place; place < layout->width; place++) {
        Cell cell = {0};
        if (place < header_end)
            scan_cell(&scanner, &cell);
        bool is_gap = cell.size == 0 && (place >= pattern->cells || pattern->filled_at[place] == 0);
        if (is_gap || (header && count == 0 && is_index_name(cell)))
            continue;
        places[count] = place;
        names[count] = column_name(cell, count, arena);
        if (!names[count++])
            return NO_MEMORY(error);
    }
    if (count > 0 && header && *header->start.at == '#')
        drop_comment_mark(names, count);
    layout->starts_with_words = 2 * pattern->numbers_at[0] < pattern->filled_at[0];
    layout->names = (TextList){names, count};
    layout->places = places;
    return count > 0 ? STATUS_OK : BAD_INPUT(error, "it has no columns besides its index");
}

static const char *explain_no_header(Reader text, const Sample *sample, int first_data, Arena *arena) {
    const Row *data = &sample->rows[first_data];
    long long line = line_number(text.bytes, data->start.at);
    if (first_data == 0)
        return arena_format(arena, "the table has no header (line %lld looks like data)", line);
    return arena_format(arena, "line %lld, with %s, cannot be the header of line %lld, with %d",
                        line_number(text.bytes, data[-1].start.at), format_count(data[-1].width, "cell").text,
                        line, data->width);
}

// pandas numbers its columns, and others name them by years or wavelengths.
static bool looks_like_names(const Row *row, const Row *next) {
    return (row->counts_up && row->numbers > 1) || (is_axis(row) && !is_axis(next));
}

static Scanner after_row(const Row *row) {
    Scanner scanner = row->start;
    survey_row(&scanner);
    return scanner;
}

static Status find_header(Reader text, const Sample *sample, const RowPattern *pattern, Arena *arena,
                          Layout *layout, Error *error) {
    const Row *rows = sample->rows;
    int first_data = 0;
    while (first_data + 1 < sample->count && !is_data(sample, first_data, pattern))
        first_data++;
    int header = choose_header(rows, first_data, pattern);
    if (header >= 0) {
        layout->body = after_row(&rows[header]);
        int first_place = could_be_header(&rows[header], pattern) ? 0 : 1;
        return name_columns(&rows[header], first_place, pattern, arena, layout, error);
    }
    layout->body = rows[first_data].start;
    if (first_data == 0) // what the sample passed over may be rows after all
        layout->body.at = text.bytes;
    Row comment;
    if (find_comment_header(text, &rows[first_data], pattern, &comment))
        return name_columns(&comment, 0, pattern, arena, layout, error);
    const Row *data = &rows[first_data];
    layout->has_row_names = first_data > 0 && lacks_only_row_names(data - 1, sample, first_data, pattern);
    if (layout->has_row_names)
        return name_columns(data - 1, 1, pattern, arena, layout, error);
    layout->may_start_with_names = first_data + 1 < sample->count && looks_like_names(data, data + 1);
    layout->no_header = explain_no_header(text, sample, first_data, arena);
    return layout->no_header ? name_columns(NULL, 0, pattern, arena, layout, error) : NO_MEMORY(error);
}

// The sample starts with the header.
static Status take_header(Sample *sample, Arena *arena, Layout *layout, Error *error) {
    Row *header = &sample->rows[0];
    layout->body = after_row(header);
    if (layout->body.at == layout->body.end)
        return BAD_INPUT(error, "it has no rows below its header; is `header` right?");
    header->numbers = 0; // they are names
    RowPattern pattern;
    TRY(find_pattern(sample, arena, &pattern, error));
    bool lacks_index = sample->count > 1 && lacks_only_index(header, header + 1, &pattern);
    layout->has_row_names =
        !lacks_index && sample->count > 1 && lacks_only_row_names(header, sample, 1, &pattern);
    return name_columns(header, lacks_index || layout->has_row_names, &pattern, arena, layout, error);
}

// Moves to the header's line, and past a comment mark there.
static Status skip_to_line(Reader *text, int line, Error *error) {
    Scanner scanner = {text->bytes, text->bytes + text->size, ' ', false};
    for (int at = 1; at < line && scanner.at < scanner.end; at++)
        scan_past_line(&scanner);
    scan_comment_mark(&scanner);
    Scanner row = scanner;
    if (!scan_to_row(&row) || row.at != scanner.at)
        return BAD_INPUT(error, "`header` is %d, but that line is %s", line,
                         scanner.at == scanner.end ? "past the end" : "empty");
    read_bytes(text, (size_t)(scanner.at - text->bytes));
    return STATUS_OK;
}

// One name above rows such as "Room 1", which spaces would cut in two.
static bool is_one_column(const Sample *sample) {
    bool is_one = sample->count > 0 && sample->rows[0].start.separator == ' ' && sample->rows[0].cells == 1;
    for (int i = 1; i < sample->count; i++)
        is_one &= sample->rows[i].numbers < MAX(sample->rows[i].cells, 2);
    return is_one;
}

// Under a header alone, lines such as "# 1,2.5" are the rows. New data needs no numbers.
static Status take_sample(Reader text, const TableOptions *options, Sample *sample, bool *has_numbers,
                          Error *error) {
    Scanner scanner = {text.bytes, text.bytes + text.size, options->separator, false};
    if (options->keeps_every_row && !scanner.separator)
        scanner.separator = separator_of_words(scanner, sample);
    *has_numbers = sample_rows(scanner, sample);
    if (options->keeps_every_row && !options->separator && is_one_column(sample)) {
        scanner.separator = ',';
        *has_numbers = sample_rows(scanner, sample);
    }
    if (!*has_numbers && sample->count == 1) {
        scanner.at = sample->rows[0].start.at;
        scanner.has_no_comments = true;
        *has_numbers = sample_rows(scanner, sample);
    }
    if (*has_numbers || (options->keeps_every_row && sample->count > 0))
        return STATUS_OK;
    return FAIL(error, "it has no rows of numbers; %s",
                options->separator ? "is `separator` right?"
                                   : "a table's cells are separated by commas, semicolons, tabs, bars or "
                                     "spaces, unless `separator` says otherwise");
}

Status layout_detect(Reader text, const TableOptions *options, Arena *arena, Layout *layout, Error *error) {
    *layout = (Layout){0};
    Sample *sample = ARENA_NEW(arena, Sample, 1);
    if (!sample)
        return NO_MEMORY(error);
    int header = options->header;
    if (header > 0)
        TRY(skip_to_line(&text, header, error));
    bool has_numbers;
    TRY(take_sample(text, options, sample, &has_numbers, error));
    if (!has_numbers && header == 0)
        header = options->expects_no_header ? HEADER_NONE : HEADER_FIRST_ROW;
    if (header > 0 || header == HEADER_FIRST_ROW)
        return take_header(sample, arena, layout, error);
    RowPattern pattern;
    TRY(find_pattern(sample, arena, &pattern, error));
    if (header != HEADER_NONE)
        return find_header(text, sample, &pattern, arena, layout, error);
    for (int i = 0; i < sample->count && !has_numbers; i++)
        if (sample->rows[i].cells == pattern.cells)
            add_to_pattern(&pattern, &sample->rows[i]);
    layout->body = sample->rows[0].start;
    layout->body.at = text.bytes;
    layout->no_header = "`header` is false";
    return name_columns(NULL, 0, &pattern, arena, layout, error);
}
