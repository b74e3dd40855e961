// Numbers as spreadsheets write them: with a decimal point or comma, and perhaps in groups of thousands.
#ifndef UFM_DATA_TABLE_NUMBER_H
#define UFM_DATA_TABLE_NUMBER_H

#include "common/data/table/scan.h"

// What a cell's spelling says about the table's decimal mark.
typedef enum {
    SPELLING_NONE,        // it is no number
    SPELLING_WHOLE,       // 12, 1e3, true
    SPELLING_POINT,       // 0.5, 1,234.5
    SPELLING_COMMA,       // 0,5, 1.234,5
    SPELLING_MAYBE_POINT, // 1.234, which may be 1234
    SPELLING_MAYBE_COMMA, // 1,234, likewise
    SPELLING_COUNT,
} Spelling;

// For the two doubtful spellings, `value` takes the mark as decimal. It may be infinite.
Spelling cell_number(Cell cell, double *value);

// In any letter case.
bool cell_is_word(Cell cell, const char *word);

// Empty, or a word such as NaN or NA, which is a gap in any column.
bool cell_is_gap(Cell cell);

// A gap, or another word that may stand in a column of numbers.
bool cell_is_missing(Cell cell);

#endif
