// Cuts the UTF-8 text of a table into rows and cells, without copying. Lines may end in LF, CRLF or CR.
#ifndef UFM_DATA_TABLE_SCAN_H
#define UFM_DATA_TABLE_SCAN_H

#include "common/base/buffer.h"

// Without the blanks and quotes around it.
typedef struct {
    const char *bytes;
    size_t size;
    bool quoted;
} Cell;

typedef struct {
    const char *at, *end;
    char separator; // a space stands for any run of spaces and tabs
    bool has_no_comments;
} Scanner;

// Reads a cell. Returns false if it was the last of its row; the scanner is then at the next line.
bool scan_cell(Scanner *scanner, Cell *cell);

// If the line starts with "# ", steps over that mark and returns true.
bool scan_comment_mark(Scanner *scanner);

void scan_past_line(Scanner *scanner);

// Whether the line is a comment, or has only empty cells.
bool scan_is_at_filler(const Scanner *scanner);
bool scan_is_at_empty_row(const Scanner *scanner);

// Steps over comments and rows of empty cells. Returns false at the end of the text.
bool scan_to_row(Scanner *scanner);

// Appends a cell as one line for people, cut short after about `limit` bytes.
void put_cell_text(Buffer *text, Cell cell, size_t limit);

// The number, from 1, of the line that holds `position`. It counts from the start, so it is for messages.
long long line_number(const char *text, const char *position);

#endif
