// Each `take` function moves past what it reads, and may leave the text anywhere if it fails.
#include "common/data/table/date.h"

#include "common/base/macros.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };
enum { FIRST_SHORT_YEAR = 69 }; // as POSIX has it: 69 is 1969, and 68 is 2068

// A number, or a month's name, which has no digits.
typedef struct {
    int value, digits;
} Part;

static bool take_word(const char **text, const char *word) {
    size_t length = strlen(word);
    bool matches = strncasecmp(*text, word, length) == 0;
    *text += matches ? length : 0;
    return matches;
}

static bool take_digits(const char **text, int least, int most, Part *part) {
    for (*part = (Part){0}; isdigit((unsigned char)**text) && part->digits < most; part->digits++)
        part->value = 10 * part->value + (*(*text)++ - '0');
    return part->digits >= least;
}

static bool take_part(const char **text, Part *part) {
    if (isdigit((unsigned char)**text))
        return take_digits(text, 1, 4, part);
    struct tm named = {0};
    bool may_be_month = **text && strchr("JFMASONDjfmasond", **text) && strpbrk(*text, "-/., ");
    const char *end = may_be_month ? strptime(*text, "%b", &named) : NULL; // which is slow
    *part = (Part){named.tm_mon + 1, 0};
    *text = end ? end : *text;
    return end != NULL;
}

static bool seconds_of_day(Part year, Part month, Part day, double *seconds) {
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 || day.digits > 2)
        return false;
    if (year.digits == 2)
        year.value += year.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    struct tm date = {.tm_year = year.value - 1900, .tm_mon = month.value - 1, .tm_mday = day.value};
    *seconds = (double)timegm(&date);
    return date.tm_mon == month.value - 1 && date.tm_mday == day.value; // the 31st of April would move on
}

// Between numbers, both marks are the same. Versions such as 1.2.10 are no dates.
static bool marks_fit(const Part *parts, const char *marks) {
    if (parts[0].digits == 0 || parts[1].digits == 0)
        return true;
    int digits = parts[0].digits + parts[1].digits + parts[2].digits;
    return marks[0] == marks[1] && strchr("-/.", marks[0]) && (marks[0] != '.' || digits >= 6);
}

static bool take_date(const char **text, DateOrder order, double *seconds) {
    static const Part first_day = {1, 1};
    Part parts[3];
    char marks[2];
    for (int i = 0; i < 3; i++) {
        if (!take_part(text, &parts[i]))
            return false;
        if (i == 1 && !**text && parts[0].digits == 0) // Jan 2020
            return parts[1].digits == 4 && seconds_of_day(parts[1], parts[0], first_day, seconds);
        if (i == 1 && !**text) // 2020-01
            return parts[0].digits == 4 && parts[1].digits == 2 && marks[0] == '-' &&
                   seconds_of_day(parts[0], parts[1], first_day, seconds);
        if (i == 2)
            break;
        size_t length = strspn(*text, "-/., ");
        if (length < 1 || length > 2)
            return false;
        marks[i] = **text;
        *text += length;
    }
    if (!marks_fit(parts, marks))
        return false;
    if (parts[0].digits == 4)
        order = DATE_ORDER_YMD;
    else if (parts[0].digits == 0)
        order = DATE_ORDER_MDY;
    else if (parts[1].digits == 0)
        order = DATE_ORDER_DMY;
    if (order == DATE_ORDER_YMD)
        return seconds_of_day(parts[0], parts[1], parts[2], seconds);
    bool is_day_first = order == DATE_ORDER_DMY;
    return order != DATE_ORDER_NONE &&
           seconds_of_day(parts[2], parts[is_day_first], parts[!is_day_first], seconds);
}

static bool take_time(const char **text, double *seconds) {
    Part hour, minute, second = {0};
    if (!take_digits(text, 1, 2, &hour) || !take_word(text, ":") || !take_digits(text, 2, 2, &minute) ||
        (take_word(text, ":") && !take_digits(text, 2, 2, &second)))
        return false;
    double fraction = 0, place = 1;
    if (take_word(text, ".") || take_word(text, ","))
        for (; isdigit((unsigned char)**text); ++*text)
            fraction += (**text - '0') * (place /= 10);
    *text += strspn(*text, " ");
    if (take_word(text, "am"))
        hour.value %= 12;
    else if (take_word(text, "pm"))
        hour.value = hour.value % 12 + 12;
    *seconds = hour.value * HOUR + minute.value * MINUTE + second.value + fraction;
    return minute.value < 60 && second.value <= 60;
}

// Gives 0 if there is none.
static bool take_zone(const char **text, double *seconds_ahead) {
    *seconds_ahead = 0;
    *text += strspn(*text, " ");
    if (take_word(text, "Z"))
        return true;
    if (!take_word(text, "UTC"))
        take_word(text, "GMT");
    int sign = take_word(text, "+") ? 1 : -take_word(text, "-");
    Part hours, minutes;
    if (sign == 0)
        return true;
    if (!take_digits(text, 2, 2, &hours))
        return false;
    take_word(text, ":");
    take_digits(text, 0, 2, &minutes);
    *seconds_ahead = sign * (hours.value * HOUR + minutes.value * MINUTE);
    return true;
}

static bool parse_moment(const char *text, DateOrder order, double *seconds) {
    double time = 0, seconds_ahead = 0;
    if (!take_date(&text, order, seconds))
        return false;
    bool has_time = take_word(&text, "T") || take_word(&text, " ") || take_word(&text, ", ");
    if (has_time && (!take_time(&text, &time) || !take_zone(&text, &seconds_ahead)))
        return false;
    *seconds += time - seconds_ahead;
    return !*text;
}

// pandas writes "2 days", "0 days 03:00:00" and "-1 days +23:00:00".
static bool parse_length_of_time(const char *text, double *seconds) {
    const char *rest = text;
    int sign = take_word(&rest, "-") ? -1 : 1;
    Part days;
    if (!take_digits(&rest, 1, 6, &days) || !take_word(&rest, " days"))
        return take_time(&text, seconds) && !*text;
    rest += strspn(rest, " +");
    *seconds = 0;
    if (*rest && !take_time(&rest, seconds))
        return false;
    *seconds += (double)sign * days.value * DAY;
    return !*rest;
}

// As pandas writes a period: 2020Q1.
static bool parse_quarter(const char *text, double *seconds) {
    Part year, quarter;
    return take_digits(&text, 4, 4, &year) && take_word(&text, "Q") && take_digits(&text, 1, 1, &quarter) &&
           !*text && seconds_of_day(year, (Part){3 * quarter.value - 2, 2}, (Part){1, 1}, seconds);
}

bool date_parse(const char *text, DateOrder order, double *seconds) {
    return parse_moment(text, order, seconds) || parse_length_of_time(text, seconds) ||
           parse_quarter(text, seconds);
}
