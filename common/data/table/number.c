// Short plain numbers, which are nearly all, are converted exactly with one division or product.
// Any other is rewritten in C's spelling and left to strtod.
#include "common/data/table/number.h"

#include "common/base/macros.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NUMBER = 400, EXACT_DIGITS = 15 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool cell_is_word(Cell cell, const char *word) {
    return cell.size == strlen(word) && strncasecmp(cell.bytes, word, cell.size) == 0;
}

static Spelling spelling_of(char mark, bool may_group) {
    if (!mark)
        return SPELLING_WHOLE;
    if (mark == '.')
        return may_group ? SPELLING_MAYBE_POINT : SPELLING_POINT;
    return may_group ? SPELLING_MAYBE_COMMA : SPELLING_COMMA;
}

// Whether the mark in a run of digits could also part a first group from one group of thousands.
static bool could_group(const char *digits, size_t mark_at, size_t size) {
    return mark_at >= 1 && mark_at <= 3 && size == mark_at + 4 && digits[0] != '0';
}

// Digits with at most one mark. Both they and the power of ten are exact, so the quotient rounds correctly.
static Spelling read_short(Cell cell, double *value) {
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool negative = cell.bytes[0] == '-';
    const char *digits = cell.bytes + negative;
    size_t size = cell.size - negative, mark_at = size;
    if (size == 0 || size > EXACT_DIGITS || !is_digit(digits[size - 1]))
        return SPELLING_NONE;
    int64_t whole = 0;
    char mark = 0;
    for (size_t i = 0; i < size; i++) {
        if (is_digit(digits[i])) {
            whole = 10 * whole + (digits[i] - '0');
        } else if (!mark && (digits[i] == '.' || digits[i] == ',')) {
            mark = digits[i];
            mark_at = i;
        } else {
            return SPELLING_NONE;
        }
    }
    *value = (double)(negative ? -whole : whole) / powers[mark ? size - mark_at - 1 : 0];
    return spelling_of(mark, could_group(digits, mark_at, size));
}

// Copies the cell with typographic minus signs, spaces and apostrophes in ASCII. False if it is too long.
static bool copy_as_ascii(Cell cell, char *text) {
    static const struct {
        const char *sign;
        char plain;
    } signs[] = {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00a0", ' '},
                 {"\u202f", ' '}, {"\u2009", ' '}, {"\u2019", '\''}};
    if (cell.size > LONGEST_NUMBER || memchr(cell.bytes, 0, cell.size))
        return false;
    for (size_t at = 0, step; at < cell.size; at += step, text++) {
        *text = cell.bytes[at];
        step = 1;
        for (int i = 0; (unsigned char)*text >= 0x80 && i < COUNT_OF(signs); i++) {
            size_t size = strlen(signs[i].sign);
            if (size <= cell.size - at && memcmp(cell.bytes + at, signs[i].sign, size) == 0) {
                *text = signs[i].plain;
                step = size;
            }
        }
    }
    *text = '\0';
    return true;
}

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

// Takes the marks out of "1,234,567" or "1.234,5", and returns the one that was used. A lone point or comma
// stays, since it may be the decimal mark.
static char remove_grouping(char *digits) {
    size_t leading = count_digits(digits);
    char mark = digits[leading], *end = digits + leading;
    if (leading < 1 || leading > 3 || digits[0] == '0' || !mark || !strchr(".,' ", mark))
        return 0;
    int groups = 0;
    for (; *end == mark && count_digits(end + 1) == 3; end += 4)
        groups++;
    if (groups == 0 || (groups == 1 && strchr(".,", mark) && *end != '.' && *end != ','))
        return 0;
    for (char *at = digits + leading; groups > 0; groups--, at += 3)
        memmove(at, at + 1, strlen(at));
    return mark;
}

static Spelling read_long(Cell cell, double *value) {
    char text[LONGEST_NUMBER + 1] = "";
    if (!copy_as_ascii(cell, text))
        return SPELLING_NONE;
    char *digits = text + (text[0] == '-' || text[0] == '+');
    char grouping = remove_grouping(digits), mark = 0;
    size_t mark_at = count_digits(digits), size = mark_at;
    if (digits[mark_at] == '.' || digits[mark_at] == ',') {
        mark = digits[mark_at];
        digits[mark_at] = '.';
        size += 1 + count_digits(digits + mark_at + 1);
    }
    if (size == (mark ? 1 : 0) || (mark && mark == grouping) || (mark == ',' && size == mark_at + 1))
        return SPELLING_NONE;
    if (digits[size] && !strchr("eEdD", digits[size])) // Fortran writes D
        return SPELLING_NONE;
    if (digits[size])
        digits[size] = 'e';
    char *end;
    *value = strtod(text, &end);
    if (*end)
        return SPELLING_NONE;
    if (grouping == '.' || grouping == ',')
        return grouping == ',' ? SPELLING_POINT : SPELLING_COMMA;
    return spelling_of(mark, !grouping && !digits[size] && could_group(digits, mark_at, size));
}

Spelling cell_number(Cell cell, double *value) {
    if (cell.size == 0)
        return SPELLING_NONE;
    Spelling spelling = read_short(cell, value);
    if (spelling != SPELLING_NONE)
        return spelling;
    if (cell_is_word(cell, "true") || cell_is_word(cell, "false")) {
        *value = cell_is_word(cell, "true");
        return SPELLING_WHOLE;
    }
    return isalpha((unsigned char)cell.bytes[0]) ? SPELLING_NONE : read_long(cell, value);
}

bool cell_is_gap(Cell cell) {
    static const char *const words[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "?"};
    for (int i = 0; i < COUNT_OF(words) && cell.size <= strlen("-nan"); i++)
        if (cell_is_word(cell, words[i]))
            return true;
    return false;
}

bool cell_is_missing(Cell cell) {
    return cell_is_gap(cell) || cell_is_word(cell, "none") || cell_is_word(cell, "-") ||
           cell_is_word(cell, "inf") || cell_is_word(cell, "-inf");
}
