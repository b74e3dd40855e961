// Whether the mark in "1.234" or "1,234" is decimal or parts thousands. The column's own numbers decide, then
// those of the chosen columns, and only then the rest, which may be codes or lists that look like numbers.
#ifndef UFM_DATA_TABLE_MARKS_H
#define UFM_DATA_TABLE_MARKS_H

#include "common/data/table/number.h"

// What one column's numbers, or those of several, have shown.
typedef struct {
    bool seen[SPELLING_COUNT];
    bool has_hundreds; // a whole number of three digits, as a column that runs into thousands is apt to have
} Evidence;

typedef enum {
    MARK_DECIMAL,
    MARK_THOUSANDS,
    MARK_AMBIGUOUS,
    MARK_FOREIGN, // the cell has another decimal mark than the one given
} MarkRole;

// How to read each spelling in one column.
typedef struct {
    MarkRole roles[SPELLING_COUNT];
} MarkRule;

void evidence_note(Evidence *column, Cell cell);
void evidence_add(Evidence *sum, const Evidence *column);

MarkRule mark_rule_given(char decimal);
MarkRule mark_rule_found(char separator, const Evidence *column, const Evidence *chosen, const Evidence *all);

#endif
