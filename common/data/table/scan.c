// Quoting follows RFC 4180. A quote that does not enclose a whole cell is an ordinary character, so that a
// stray one cannot swallow the rows after it.
#include "common/data/table/scan.h"

#include <string.h>

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static const char *skip_padding(const Scanner *scanner, const char *at) {
    while (at < scanner->end && (*at == ' ' || (*at == '\t' && scanner->separator != '\t')))
        at++;
    return at;
}

static bool ends_cell(const Scanner *scanner, const char *at) {
    return at == scanner->end || *at == scanner->separator || is_line_end(*at) ||
           (*at == '\t' && scanner->separator == ' ');
}

// The quote that closes the cell opened at `open`, or NULL.
static const char *closing_quote(const Scanner *scanner, const char *open) {
    for (const char *at = open + 1; (at = memchr(at, '"', (size_t)(scanner->end - at))); at += 2)
        if (at + 1 == scanner->end || at[1] != '"')
            return ends_cell(scanner, at + 1) || ends_cell(scanner, skip_padding(scanner, at + 1)) ? at
                                                                                                   : NULL;
    return NULL;
}

// The size of the blank that the bytes start with, no-break spaces included; or 0.
static size_t blank_size(const char *bytes, size_t size) {
    if (size >= 1 && is_blank(bytes[0]))
        return 1;
    return size >= 2 && bytes[0] == '\xc2' && bytes[1] == '\xa0' ? 2 : 0;
}

static Cell trimmed(const char *start, const char *end, bool quoted) {
    for (size_t size; (size = blank_size(start, (size_t)(end - start)));)
        start += size;
    while (end > start && (is_blank(end[-1]) || (end - start >= 2 && blank_size(end - 2, 2) == 2)))
        end -= is_blank(end[-1]) ? 1 : 2;
    if (!quoted && end - start >= 2 && *start == '\'' && end[-1] == '\'')
        return (Cell){start + 1, (size_t)(end - start - 2), false};
    return (Cell){start, (size_t)(end - start), quoted};
}

void scan_past_line(Scanner *scanner) {
    while (scanner->at < scanner->end && !is_line_end(*scanner->at))
        scanner->at++;
    if (scanner->at < scanner->end && *scanner->at == '\r')
        scanner->at++;
    if (scanner->at < scanner->end && *scanner->at == '\n')
        scanner->at++;
}

bool scan_cell(Scanner *scanner, Cell *cell) {
    const char *start = skip_padding(scanner, scanner->at);
    if (scanner->end - start > 1 && start[0] == '#' && start[1] == '"' && closing_quote(scanner, start + 1))
        start++; // a header behind a comment mark: #"a","b"
    const char *at = start;
    const char *close = start < scanner->end && *start == '"' ? closing_quote(scanner, start) : NULL;
    if (close) {
        *cell = trimmed(start + 1, close, true);
        at = close + 1;
    } else {
        while (!ends_cell(scanner, at))
            at++;
        *cell = trimmed(start, at, false);
    }
    scanner->at = at = skip_padding(scanner, at);
    if (at == scanner->end || is_line_end(*at)) {
        scan_past_line(scanner);
        return false;
    }
    scanner->at += scanner->separator != ' ';
    return true;
}

// Spreadsheets write errors such as #N/A, which are cells and no comments.
bool scan_comment_mark(Scanner *scanner) {
    const char *at = scanner->at;
    if (at == scanner->end || *at != '#' || scanner->has_no_comments ||
        (at + 1 < scanner->end && at[1] != ' ' && !is_line_end(at[1])))
        return false;
    scanner->at++;
    return true;
}

// The line around a table that was copied out of Markdown.
static bool is_at_fence(const Scanner *scanner) {
    return scanner->end - scanner->at >= 3 && memcmp(scanner->at, "```", 3) == 0;
}

bool scan_is_at_empty_row(const Scanner *scanner) {
    Scanner ahead = *scanner;
    for (bool more = true; more;) {
        Cell cell;
        more = scan_cell(&ahead, &cell);
        if (cell.size > 0)
            return false;
    }
    return true;
}

bool scan_is_at_filler(const Scanner *scanner) {
    Scanner ahead = *scanner;
    return scan_comment_mark(&ahead) || is_at_fence(scanner) || scan_is_at_empty_row(scanner);
}

bool scan_to_row(Scanner *scanner) {
    while (scanner->at < scanner->end && scan_is_at_filler(scanner))
        scan_past_line(scanner);
    return scanner->at < scanner->end;
}

void put_cell_text(Buffer *text, Cell cell, size_t limit) {
    size_t at = 0;
    for (char previous = 0; at < cell.size && (at < limit || (cell.bytes[at] & 0xc0) == 0x80); at++) {
        char byte = cell.bytes[at];
        size_t blank = blank_size(cell.bytes + at, cell.size - at);
        if (blank || (unsigned char)byte < ' ' || byte == 0x7f)
            byte = ' ';
        at += blank == 2 || (byte == '"' && cell.quoted); // a quote was doubled
        if (byte != ' ' || previous != ' ')
            buffer_put(text, &byte, 1);
        previous = byte;
    }
    if (at < cell.size)
        buffer_print(text, "...");
}

long long line_number(const char *text, const char *position) {
    long long line = 1;
    for (const char *at = text; at < position; at++)
        line += *at == '\n' || (*at == '\r' && (at + 1 == position || at[1] != '\n'));
    return line;
}
