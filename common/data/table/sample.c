#include "common/data/table/sample.h"

#include "common/base/macros.h"
#include "common/data/source.h"
#include "common/data/table/number.h"

#include <math.h>
#include <string.h>

enum { LEAST_SAMPLE_ROWS = 16, SAMPLE_BYTES = 1 << 20 };

// How well a separator suits the text.
typedef struct {
    int64_t numbers, words; // in the rows that have numbers
    bool has_header;        // a row of words lies above a row of numbers with as many cells
} Score;

// Counts stop a little past the limit on columns.
Row survey_row(Scanner *scanner) {
    Row row = {.start = *scanner, .counts_up = true, .steps_evenly = true};
    double previous = NAN, step = NAN;
    for (bool more = true; more;) {
        Cell cell;
        double value;
        more = scan_cell(scanner, &cell);
        if (row.cells > MAX_COLUMNS)
            continue;
        row.cells++;
        if (cell.size == 0)
            continue;
        row.width = row.cells;
        row.filled++;
        Spelling spelling = cell_number(cell, &value);
        if (spelling == SPELLING_NONE) {
            row.gaps += cell_is_gap(cell);
            continue;
        }
        row.steps_evenly &= row.numbers < 2 || fabs(value - previous - step) < 1e-9 * fabs(step);
        step = value - previous;
        row.counts_up &= spelling == SPELLING_WHOLE && value == row.numbers;
        row.fractions += spelling != SPELLING_WHOLE;
        row.rises += value > previous;
        row.falls += value < previous;
        row.numbers++;
        previous = value;
    }
    return row;
}

static Score take_sample(Scanner text, char separator, Sample *sample) {
    Scanner scanner = text;
    scanner.separator = separator;
    Score score = {0};
    Row above = {0};
    sample->count = 0;
    while (sample->count < SAMPLE_ROWS && scan_to_row(&scanner) &&
           (sample->count < LEAST_SAMPLE_ROWS || scanner.at - text.at < SAMPLE_BYTES)) {
        Row row = sample->rows[sample->count++] = survey_row(&scanner);
        if (row.numbers > 0) {
            score.numbers += row.numbers;
            score.words += row.filled - row.numbers;
            score.has_header |= above.numbers == 0 && above.filled > 1 && above.cells == row.cells;
        }
        above = row;
    }
    return score;
}

// Spaces also occur within text, so they must do clearly better than a proper separator.
static bool separates_better(char separator, Score score, Score best, int rows) {
    if (score.has_header != best.has_header && 2 * score.numbers > best.numbers &&
        2 * best.numbers > score.numbers)
        return score.has_header;
    if (separator != ' ')
        return score.numbers > best.numbers || (score.numbers == best.numbers && score.words <= best.words);
    if (2 * best.numbers < rows)
        return score.numbers > best.numbers;
    return 2 * score.numbers > best.numbers && score.words < best.words;
}

static char choose_separator(Scanner text, Sample *sample) {
    char chosen = ',';
    Score best = take_sample(text, chosen, sample);
    for (const char *separator = ";\t| "; *separator; separator++) {
        if (!memchr(text.at, *separator, (size_t)MIN(text.end - text.at, SAMPLE_BYTES)))
            continue;
        Score score = take_sample(text, *separator, sample);
        if (separates_better(*separator, score, best, sample->count)) {
            chosen = *separator;
            best = score;
        }
    }
    return chosen;
}

bool sample_rows(Scanner text, Sample *sample) {
    if (!text.separator)
        text.separator = choose_separator(text, sample);
    return take_sample(text, text.separator, sample).numbers > 0;
}

char separator_of_words(Scanner text, Sample *sample) {
    for (const char *separator = "\t;,|"; *separator; separator++) {
        bool is_even = take_sample(text, *separator, sample).numbers == 0 && sample->count > 0;
        for (int i = 0; i < sample->count; i++)
            is_even &= sample->rows[i].cells == sample->rows[0].cells && sample->rows[i].cells > 1;
        if (is_even)
            return *separator;
    }
    return 0;
}
