#include "report/latex.h"

#include "common/base/macros.h"
#include "report/escape.h"
#include "report/phrase.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PLUS_MINUS " ± "

// The user's own names stay as they are, even if they look like numbers.
static const char *const HEADINGS_OF_NAMES[] = {"target", "dataset", "init"};

// These have so many decimals. Other figures have so many digits, of which printing has dropped last zeros.
static const char *const HEADINGS_OF_DECIMALS[] = {"R²", "weight"};

// "-1.25", "0.031" and "-5" for (−1.25 ± 0.031) × 10⁻⁵. The last two may be empty.
typedef struct {
    ShortText value, deviation, exponent;
} Figure;

// Each count is the most among the column's figures, and the exponent the longest.
typedef struct {
    bool has_names, has_figures, is_scientific;
    int value_digits, deviation_digits; // that are significant; 0 if no zeros are to be put back
    int value_decimals, deviation_places, deviation_decimals;
    ShortText exponent;
} Column;

// False unless the text is a number, perhaps with its deviation.
static bool read_figure(const char *text, Figure *figure) {
    const char *sign = strstr(text, PLUS_MINUS);
    double number;
    *figure = (Figure){{""}, {""}, {""}};
    if (strlen(text) >= sizeof(ShortText) || strchr(text, '_'))
        return false;
    memcpy(figure->value.text, text, sign ? (size_t)(sign - text) : strlen(text));
    snprintf(figure->deviation.text, sizeof(ShortText), "%s", sign ? sign + strlen(PLUS_MINUS) : "");
    return parse_number(figure->value.text, &number) &&
           (!sign || parse_number(figure->deviation.text, &number));
}

static int count_decimals(const char *number) {
    const char *point = strchr(number, '.');
    return point ? (int)strcspn(point + 1, "e") : 0;
}

// Zeros at the end of a whole number do not count, and whole numbers alone have no digits to put back.
static int count_digits(const char *number) {
    const char *first = number + strspn(number, "-+0.");
    int size = (int)strcspn(first, "e");
    return strchr(number, '.') ? size - (memchr(first, '.', (size_t)size) != NULL) : 0;
}

static int exponent_of(double value) {
    return value == 0 ? 0 : (int)floor(log10(fabs(value)) + 1e-9);
}

// The number over 10^exponent, with the digits that it had and at least `digits`.
static ShortText divide(const char *number, int digits, int exponent) {
    const int most_decimals = 9;
    const char *letter = strchr(number, 'e');
    int own_exponent = letter ? (int)strtol(letter + 1, NULL, 10) : 0;
    double value = strtod(number, NULL);
    int decimals = count_decimals(number) - own_exponent;
    if (digits > 0)
        decimals = MAX(decimals, digits - 1 - exponent_of(value));
    ShortText text;
    snprintf(text.text, sizeof text, "%.*f", MIN(MAX(decimals + exponent, 0), most_decimals),
             value / pow(10, exponent));
    return text;
}

// In a column with powers of ten, every figure has its own. In any other, none has.
static Figure for_column(Figure figure, const Column *column) {
    double value = strtod(figure.value.text, NULL);
    int exponent = column->is_scientific ? exponent_of(value) : 0;
    if (value != 0)
        figure.value = divide(figure.value.text, column->value_digits, exponent);
    if (*figure.deviation.text)
        figure.deviation = divide(figure.deviation.text, column->deviation_digits, exponent);
    if (column->is_scientific && value != 0)
        snprintf(figure.exponent.text, sizeof(ShortText), "%d", exponent);
    return figure;
}

// In halves of a digit: a minus has three.
static size_t exponent_width(ShortText exponent) {
    return 2 * strlen(exponent.text) + (*exponent.text == '-');
}

static Column survey_column(const LatexCell *cells, int rows, int stride) {
    Column column = {text_find((TextList){HEADINGS_OF_NAMES, COUNT_OF(HEADINGS_OF_NAMES)}, cells->text) >= 0,
                     .exponent = {""}};
    bool has_digits =
        text_find((TextList){HEADINGS_OF_DECIMALS, COUNT_OF(HEADINGS_OF_DECIMALS)}, cells->text) < 0;
    Figure figure;
    for (size_t row = 1; row < (size_t)rows && !column.has_names; row++) {
        if (!read_figure(cells[row * stride].text, &figure))
            continue;
        column.has_figures = true;
        column.is_scientific |= strchr(figure.value.text, 'e') != NULL;
        column.value_digits = MAX(column.value_digits, has_digits ? count_digits(figure.value.text) : 0);
        column.deviation_digits = MAX(column.deviation_digits, count_digits(figure.deviation.text));
    }
    for (size_t row = 1; row < (size_t)rows && column.has_figures; row++) {
        if (!read_figure(cells[row * stride].text, &figure))
            continue;
        figure = for_column(figure, &column);
        column.value_decimals = MAX(column.value_decimals, count_decimals(figure.value.text));
        column.deviation_places = MAX(column.deviation_places, (int)strcspn(figure.deviation.text, "."));
        column.deviation_decimals = MAX(column.deviation_decimals, count_decimals(figure.deviation.text));
        if (exponent_width(figure.exponent) > exponent_width(column.exponent))
            column.exponent = figure.exponent;
    }
    return column;
}

static Phrase zeros(bool with_point, int count) {
    return phrase_format("%s%.*s", with_point && count > 0 ? "." : "", MAX(count, 0), "00000000000000000000");
}

static void put_blank(Buffer *out, Phrase as_wide_as) {
    if (*as_wide_as.text)
        buffer_print(out, "\\phantom{%s}", as_wide_as.text);
}

static Phrase missing_decimals(const char *number, int decimals) {
    return zeros(!strchr(number, '.'), decimals - count_decimals(number));
}

// The column is flush right, so each part is padded to the width of the column's widest.
static void put_figure(Buffer *out, Figure figure, const Column *column) {
    const char *value = figure.value.text, *deviation = figure.deviation.text;
    const char *bracket = column->is_scientific && column->deviation_places > 0 ? ")" : "";
    buffer_print(out, "%s%s%s", *deviation && *bracket ? "(" : "", *value == '-' ? "$-$" : "",
                 value + (*value == '-'));
    put_blank(out, missing_decimals(value, column->value_decimals));
    if (*deviation) {
        buffer_print(out, " $\\pm$ ");
        put_blank(out, zeros(false, column->deviation_places - (int)strcspn(deviation, ".")));
        buffer_print(out, "%s%s", deviation, bracket);
        put_blank(out, missing_decimals(deviation, column->deviation_decimals));
    } else if (column->deviation_places > 0) {
        put_blank(out, phrase_format(" $\\pm$ %s%s%s", zeros(false, column->deviation_places).text,
                                     zeros(true, column->deviation_decimals).text, bracket));
    }
    Phrase power = phrase_format("${}\\times 10^{%s}$", figure.exponent.text);
    Phrase widest = phrase_format("${}\\times 10^{%s}$", column->exponent.text);
    if (*figure.exponent.text && exponent_width(figure.exponent) == exponent_width(column->exponent))
        buffer_print(out, "%s", power.text);
    else if (*figure.exponent.text)
        buffer_print(out, "\\rlap{%s}\\phantom{%s}", power.text, widest.text);
    else if (column->is_scientific)
        put_blank(out, widest);
}

// As in "2e-05 to 3e-05", or "weight_decay 1e-05, silu".
static void put_words(Buffer *out, const char *text) {
    while (*text) {
        size_t size = MAX(strcspn(text, " ,"), (size_t)1);
        Phrase word = phrase_format("%.*s", (int)size, text);
        Figure figure;
        if (strchr(word.text, 'e') && read_figure(word.text, &figure)) {
            figure = for_column(figure, &(Column){.is_scientific = true});
            buffer_print(out, "$%s \\times 10^{%s}$", figure.value.text, figure.exponent.text);
        } else {
            escape_for_latex(out, word.text);
        }
        text += size;
    }
}

static void put_cell(Buffer *out, LatexCell cell, const Column *column) {
    Figure figure;
    buffer_print(out, "%s", cell.is_bold ? "\\textbf{" : "");
    if (column->has_names)
        escape_for_latex(out, cell.text);
    else if (column->has_figures && read_figure(cell.text, &figure))
        put_figure(out, for_column(figure, column), column);
    else
        put_words(out, cell.text);
    buffer_print(out, "%s", cell.is_bold ? "}" : "");
}

void latex_put_table(const LatexCell *cells, int rows, int columns, Buffer *out) {
    Column *surveyed = calloc((size_t)columns, sizeof(Column));
    out->failed |= !surveyed;
    if (!surveyed)
        return;
    // The series `b` has digits as wide as the plain ones, and the stretch keeps exponents off the rules.
    buffer_print(out, "\\begingroup\\renewcommand{\\bfdefault}{b}\\renewcommand{\\arraystretch}{1.2}\n"
                      "\\begin{tabular}{");
    for (int i = 0; i < columns; i++) {
        surveyed[i] = survey_column(cells + i, rows, columns);
        buffer_print(out, "%s", surveyed[i].has_figures ? "r" : "l");
    }
    buffer_print(out, "}\n\\hline\n");
    for (int row = 0; row < rows; row++) {
        for (int i = 0; i < columns; i++) {
            buffer_print(out, "%s", i ? " & " : "");
            put_cell(out, *cells++, &surveyed[i]);
        }
        buffer_print(out, " \\\\\n%s", row == 0 ? "\\hline\n" : "");
    }
    buffer_print(out, "\\hline\n\\end{tabular}\n\\endgroup\n");
    free(surveyed);
}
