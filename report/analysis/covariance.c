// Reads a covariance matrix with the data reader's eye for separators, headers and row labels, and refuses
// one that no data could have. The tolerance lets through a matrix that was printed with six digits.
#include "report/analysis/analysis.h"

#include "common/base/encoding.h"
#include "common/base/files.h"
#include "common/data/table/layout.h"
#include "common/data/table/marks.h"
#include "common/network/limits.h"

#include <math.h>

enum { LARGEST_FILE = 64 * MAX_TARGETS * MAX_TARGETS };

static const double TOLERANCE = 1e-5; // of a correlation

static int count_rows(Scanner scanner) {
    int rows = 0;
    for (; scan_to_row(&scanner); scan_past_line(&scanner))
        rows++;
    return rows;
}

static Status read_row(Reader text, const Layout *layout, const MarkRule *rule, Scanner *scanner,
                       double *values, Error *error) {
    long long line = line_number(text.bytes, scanner->at);
    int n = layout->names.count, column = 0;
    bool more = true;
    for (int place = 0; more; place++) {
        Cell cell;
        more = scan_cell(scanner, &cell);
        if (place >= layout->width && cell.size > 0)
            return BAD_INPUT(error, "line %lld has more than %s", line, format_count(n, "number").text);
        if (column == n || place != layout->places[column])
            continue;
        Spelling spelling = cell_number(cell, &values[column]);
        if (rule->roles[spelling] == MARK_THOUSANDS)
            values[column] = round(values[column] * 1000);
        if (spelling == SPELLING_NONE || rule->roles[spelling] == MARK_FOREIGN || !isfinite(values[column]))
            return BAD_INPUT(error, "line %lld, column '%s': it is not a finite number", line,
                             layout->names.items[column]);
        column++;
    }
    return column == n
               ? STATUS_OK
               : BAD_INPUT(error, "line %lld has %s, not %d", line, format_count(column, "number").text, n);
}

static Status check_variances(const double *matrix, TextList names, Error *error) {
    for (int i = 0; i < names.count; i++) {
        double variance = matrix[i * names.count + i];
        if (variance < 0 || variance > 1e100)
            return BAD_INPUT(error, "the variance of '%s' is %g, and must be from 0 to 1e100", names.items[i],
                             variance);
    }
    return STATUS_OK;
}

static Status symmetrize(double *matrix, TextList names, Error *error) {
    int n = names.count;
    for (int i = 0; i < n; i++) {
        for (int j = i + 1; j < n; j++) {
            double upper = matrix[i * n + j], lower = matrix[j * n + i];
            double deviations = sqrt(matrix[i * n + i]) * sqrt(matrix[j * n + j]);
            if (fabs(upper - lower) > TOLERANCE * deviations)
                return BAD_INPUT(error, "it is not symmetric: '%s' and '%s' have both %g and %g",
                                 names.items[i], names.items[j], upper, lower);
            if (fabs(upper) > (1 + TOLERANCE) * deviations)
                return BAD_INPUT(
                    error,
                    "it is not positive semi-definite: the covariance %g of '%s' and '%s' exceeds "
                    "the product of their deviations",
                    upper, names.items[i], names.items[j]);
            matrix[i * n + j] = matrix[j * n + i] = (upper + lower) / 2;
        }
    }
    return STATUS_OK;
}

// A spectrum holds zero for each negative eigenvalue, so their sum shows as an excess over the trace.
static Status check_definite(const Spectrum *spectrum, Error *error) {
    double excess = 0;
    for (int i = 0; i < spectrum->n; i++)
        excess += spectrum->correlation_eigenvalues[i] - spectrum_correlation(spectrum, i, i);
    if (excess <= TOLERANCE * spectrum->n)
        return STATUS_OK;
    return BAD_INPUT(error, "it is not positive semi-definite: its correlations have a negative eigenvalue");
}

static Status parse_covariance(Reader text, const TableOptions *options, Arena *arena, Spectrum *spectrum,
                               TextList *names, Error *error) {
    Layout layout;
    if (layout_detect(text, options, arena, &layout, error) != STATUS_OK)
        return STATUS_BAD_INPUT;
    if (layout.has_row_names) {
        layout.names = (TextList){layout.names.items + 1, layout.names.count - 1};
        layout.places++;
    }
    MarkRule rule = options->decimal ? mark_rule_given(options->decimal) : (MarkRule){0};
    int n = layout.names.count, rows = count_rows(layout.body);
    if (rows != n || n > MAX_TARGETS)
        return BAD_INPUT(error, "it has %s and %s, and must be square, with at most %d",
                         format_count(rows, "row").text, format_count(n, "column").text, MAX_TARGETS);
    double *matrix = ARENA_NEW(arena, double, n *n);
    if (!matrix)
        return NO_MEMORY(error);
    Scanner scanner = layout.body;
    for (int row = 0; row < n && scan_to_row(&scanner); row++)
        TRY(read_row(text, &layout, &rule, &scanner, matrix + row * n, error));
    *names = layout.names;
    TRY(check_variances(matrix, *names, error));
    TRY(symmetrize(matrix, *names, error));
    TRY(spectrum_of_covariance(matrix, n, arena, spectrum, error));
    return check_definite(spectrum, error);
}

static Status load(const char *path, const TableOptions *options, Buffer *bytes, DecodedText *decoded,
                   Arena *arena, Spectrum *spectrum, TextList *names, Error *error) {
    if (file_read(path, LARGEST_FILE, bytes, error) != STATUS_OK)
        return STATUS_BAD_INPUT;
    if (bytes->size == 0 || (!options->encoding && !looks_like_text(buffer_reader(bytes))))
        return BAD_INPUT(error, "%s is %s; write the matrix as a text table, such as CSV", path,
                         bytes->size ? "not text" : "empty");
    TRY_IN(decode_text(buffer_reader(bytes), options->encoding, decoded, error), error, "%s", path);
    TRY_IN(parse_covariance(decoded->text, options, arena, spectrum, names, error), error, "%s", path);
    return STATUS_OK;
}

Status covariance_load(const char *path, const TableOptions *options, Arena *arena, Spectrum *spectrum,
                       TextList *names, Error *error) {
    Buffer bytes = {0};
    DecodedText decoded = {0};
    Status status = load(path, options, &bytes, &decoded, arena, spectrum, names, error);
    buffer_free(&decoded.storage);
    buffer_free(&bytes);
    return status;
}
