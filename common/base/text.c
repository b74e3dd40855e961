#include "common/base/text.h"

#include "common/base/macros.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool parse_number(const char *text, double *value) {
    char plain[128];
    size_t length = 0;
    for (const char *c = text; *c; c++) {
        if (*c == '_' && c > text && is_digit(c[-1]) && is_digit(c[1]))
            continue;
        if (length + 1 == sizeof plain || !strchr("0123456789+-.eE", *c))
            return false;
        plain[length++] = *c;
    }
    plain[length] = '\0';
    char *end;
    *value = strtod(plain, &end);
    return length > 0 && *end == '\0' && isfinite(*value);
}

bool parse_truth(const char *text, bool *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    int found = text_find_any_case((TextList){words, COUNT_OF(words)}, text);
    *value = found % 2 == 1;
    return found >= 0;
}

static bool parse_clock_time(const char *text, double *seconds) {
    static const char separators[] = "-::";
    static const double units[] = {86400, 3600, 60, 1};
    *seconds = 0;
    for (int field = strchr(text, '-') ? 0 : 1; field < 4; field++) {
        char *end;
        double value = (double)strtol(text, &end, 10);
        if (!is_digit(*text) || *end != separators[field] || (field >= 2 && value >= 60))
            return false;
        *seconds += value * units[field];
        text = end + 1;
    }
    return true;
}

bool parse_duration(const char *text, double *seconds) {
    if (strchr(text, ':'))
        return parse_clock_time(text, seconds);
    static const char letters[] = "smhd";
    static const double units[] = {1, 60, 3600, 86400};
    char *end;
    double value = strtod(text, &end);
    const char *letter = *end ? strchr(letters, *end) : NULL;
    bool starts_with_number = is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]));
    if (!starts_with_number || !letter || end[1] || !isfinite(value))
        return false;
    *seconds = value * units[letter - letters];
    return true;
}

ShortText format_exact(double value) {
    ShortText result = {"nan"};
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        if (strtod(result.text, NULL) == value)
            break;
    }
    return result;
}

ShortText format_duration(double seconds) {
    ShortText result;
    double whole = round(seconds);
    if (seconds < 9.95)
        snprintf(result.text, sizeof result.text, "%.1f s", fmax(seconds, 0));
    else if (whole < 60)
        snprintf(result.text, sizeof result.text, "%.0f s", whole);
    else if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%.0f min %02.0f s", floor(whole / 60), fmod(whole, 60));
    else if (whole < 2 * 86400)
        snprintf(result.text, sizeof result.text, "%.0f h %02.0f min", floor(whole / 3600),
                 floor(fmod(whole, 3600) / 60));
    else
        snprintf(result.text, sizeof result.text, "%.1f days", whole / 86400);
    return result;
}

ShortText format_bytes(double bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%.3g %s", bytes, units[unit]);
    return result;
}

ShortText format_count(double count, const char *noun) {
    char digits[20], grouped[28];
    int length = snprintf(digits, sizeof digits, "%.0f", fmin(count, 1e18)), at = 0;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            grouped[at++] = ',';
        grouped[at++] = digits[i];
    }
    ShortText result;
    snprintf(result.text, sizeof result.text, "%.*s%s%s%s", at, grouped, *noun ? " " : "", noun,
             *noun && count != 1 ? "s" : "");
    return result;
}

static int find_by(int (*compare)(const char *, const char *), TextList list, const char *text) {
    for (int i = 0; i < list.count; i++)
        if (compare(list.items[i], text) == 0)
            return i;
    return -1;
}

int text_find(TextList list, const char *text) {
    return find_by(strcmp, list, text);
}

int text_find_any_case(TextList list, const char *text) {
    return find_by(strcasecmp, list, text);
}

// Levenshtein's, ignoring case, over the first 63 bytes.
static int edit_distance(const char *a, const char *b) {
    enum { LONGEST = 63 };
    int row[LONGEST + 1], a_length = (int)strnlen(a, LONGEST), b_length = (int)strnlen(b, LONGEST);
    for (int j = 0; j <= LONGEST; j++)
        row[j] = j;
    for (int i = 1; i <= a_length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= b_length; j++) {
            int replaced = diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            int shifted = 1 + MIN(row[j], row[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, shifted);
        }
    }
    return row[b_length];
}

static const char *closest(TextList choices, const char *mistyped) {
    const char *best = NULL;
    int length = (int)strlen(mistyped), best_distance = 2 + length / 4;
    for (int i = 0; i < choices.count; i++) {
        int distance = edit_distance(choices.items[i], mistyped);
        if (length >= 4 && strcasestr(choices.items[i], mistyped))
            distance = MIN(distance, 2);
        if (distance < best_distance && distance < length) {
            best = choices.items[i];
            best_distance = distance;
        }
    }
    return best;
}

Hint suggest(TextList choices, const char *mistyped) {
    Hint hint = {"there is nothing to choose from"};
    const char *best = closest(choices, mistyped);
    if (best) {
        snprintf(hint.text, sizeof hint.text, "did you mean '%s'?", best);
        return hint;
    }
    size_t at = 0;
    for (int i = 0; i < choices.count; i++) {
        bool full = at + 64 > sizeof hint.text;
        at += (size_t)snprintf(hint.text + at, sizeof hint.text - at, "%s%.40s", i ? ", " : "choose from ",
                               full ? "..." : choices.items[i]);
        if (full)
            break;
    }
    return hint;
}

bool text_ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcmp(text + length - ending_length, ending) == 0;
}

void tell_user(const char *format, ...) {
    char line[2048];
    PRINT_ARGUMENTS(line, format);
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    fprintf(stderr, "ufmsweep: %s\n", line);
}
