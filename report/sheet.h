// A table of texts, filled once and then written for the page, the terminal, a CSV file or a paper.
#ifndef UFM_REPORT_SHEET_H
#define UFM_REPORT_SHEET_H

#include "report/phrase.h"

enum { MAX_SHEET_COLUMNS = 48 };

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_BAD, TONE_FAINT } Tone;

// A zeroed Sheet is empty. Its first row is the heading, and sets the number of columns.
typedef struct {
    Buffer entries;
    Buffer hidden; // a byte for each row up to the last that is
    int columns, rows;
    bool first_row_wins; // the one below the heading; LaTeX sets it in bold, as it does TONE_GOOD
} Sheet;

void sheet_add(Sheet *sheet, const char *text);
void sheet_add_toned(Sheet *sheet, Tone tone, const char *text);
void sheet_end_row(Sheet *sheet);

// The texts in a list that ends with NULL; the second also ends the row.
void sheet_add_all(Sheet *sheet, const char *const *texts);
void sheet_end_heading(Sheet *sheet, const char *const *names);

// On the page, the rows that it has from `first` on are there for a script to show.
void sheet_hide_rows_from(Sheet *sheet, int first);

// A column for each of the keys.
void sheet_add_key_names(Sheet *sheet, KeySet keys);
void sheet_add_settings(Sheet *sheet, const Study *study, const Settings *settings, KeySet keys);

// These append the sheet to `out`, and free it. The page gets `most_rows`, and a note of how many more exist.
void sheet_to_html(Sheet *sheet, int most_rows, Buffer *out);
void sheet_to_text(Sheet *sheet, Buffer *out);
void sheet_to_csv(Sheet *sheet, Buffer *out);
void sheet_to_markdown(Sheet *sheet, Buffer *out);
void sheet_to_latex(Sheet *sheet, Buffer *out);

#endif
