#include "common/data/table/marks.h"

#include <math.h>
#include <string.h>

// Once a decimal point is certain, only cells with a comma can tell anything new.
void evidence_note(Evidence *column, Cell cell) {
    if (column->seen[SPELLING_POINT] && !memchr(cell.bytes, ',', cell.size))
        return;
    double value;
    Spelling spelling = cell_number(cell, &value);
    column->seen[spelling] = true;
    column->has_hundreds |= spelling == SPELLING_WHOLE && fabs(value) >= 100 && fabs(value) < 1000;
}

void evidence_add(Evidence *sum, const Evidence *column) {
    for (Spelling spelling = 0; spelling < SPELLING_COUNT; spelling++)
        sum->seen[spelling] |= column->seen[spelling];
}

MarkRule mark_rule_given(char decimal) {
    MarkRule rule = {0};
    rule.roles[decimal == '.' ? SPELLING_COMMA : SPELLING_POINT] = MARK_FOREIGN;
    rule.roles[decimal == '.' ? SPELLING_MAYBE_COMMA : SPELLING_MAYBE_POINT] = MARK_THOUSANDS;
    return rule;
}

static bool is_telling(const Evidence *evidence) {
    return evidence->seen[SPELLING_POINT] || evidence->seen[SPELLING_COMMA];
}

// Semicolons hint at a country of decimal commas.
static MarkRole role_by(const Evidence *evidence, char separator, const Evidence *column, Spelling spelling) {
    const bool *seen = evidence->seen;
    bool points = seen[SPELLING_POINT];
    bool commas = seen[SPELLING_COMMA] || (separator == ';' && !points && seen[SPELLING_MAYBE_COMMA]);
    if (spelling == SPELLING_MAYBE_COMMA) {
        if (points == commas)
            return MARK_AMBIGUOUS;
        if (commas)
            return MARK_DECIMAL;
        return separator == ',' ? MARK_THOUSANDS : MARK_AMBIGUOUS;
    }
    bool some_lack_points = column->seen[SPELLING_WHOLE] || column->seen[SPELLING_COMMA];
    if (points)
        return commas && some_lack_points ? MARK_AMBIGUOUS : MARK_DECIMAL;
    if (separator == ';' && some_lack_points)
        return seen[SPELLING_COMMA] ? MARK_THOUSANDS : MARK_AMBIGUOUS;
    return commas ? MARK_AMBIGUOUS : MARK_DECIMAL;
}

// As in a column of 850 and 1.200, or beside one of 2,125.
static bool point_may_group(char separator, const Evidence *column, const Evidence *all) {
    if (all->seen[SPELLING_POINT])
        return column->has_hundreds && separator != ',';
    return column->has_hundreds || all->seen[SPELLING_MAYBE_COMMA];
}

MarkRule mark_rule_found(char separator, const Evidence *column, const Evidence *chosen,
                         const Evidence *all) {
    MarkRule rule = {0};
    for (Spelling spelling = SPELLING_MAYBE_POINT; spelling <= SPELLING_MAYBE_COMMA; spelling++) {
        if (is_telling(column)) {
            rule.roles[spelling] = role_by(column, separator, column, spelling);
            continue;
        }
        MarkRole near = role_by(chosen, separator, column, spelling);
        MarkRole far = role_by(all, separator, column, spelling);
        // Columns that are not chosen settle it only if the column's own whole numbers agree.
        bool lacks_hundreds =
            far == MARK_THOUSANDS && spelling == SPELLING_MAYBE_POINT && !column->has_hundreds;
        bool suggests_thousands = far == MARK_DECIMAL && near != far && column->has_hundreds;
        if (is_telling(chosen))
            rule.roles[spelling] = near;
        else
            rule.roles[spelling] = lacks_hundreds || suggests_thousands ? MARK_AMBIGUOUS : far;
    }
    if (!is_telling(column) && rule.roles[SPELLING_MAYBE_POINT] == MARK_DECIMAL &&
        point_may_group(separator, column, all))
        rule.roles[SPELLING_MAYBE_POINT] = MARK_AMBIGUOUS;
    return rule;
}
