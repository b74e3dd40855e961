#include "answer/outside.h"

#include "answer/cloud.h"

#include <math.h>
#include <time.h>

Outside find_outside(const Predictor *predictor, const float *cells) {
    const Domain *domain = &predictor->extras.domain;
    for (int i = 0; i < predictor->schema.input_names.count; i++) {
        if (cells[i] < domain->low[i] || cells[i] > domain->high[i])
            return (Outside){OUTSIDE_RANGE, i};
        if (isnan(cells[i]) && domain->takes_gaps[i] == 0)
            return (Outside){OUTSIDE_GAP, i};
    }
    int stray = cloud_find_stray(&domain->cloud, cells);
    return (Outside){stray < 0 ? INSIDE : OUTSIDE_CLOUD, stray};
}

static ShortText format_cell(const SchemaColumn *column, double cell) {
    const double last_second = 253402300799; // of the year 9999
    ShortText text;
    double value = cell + column->offset;
    time_t seconds = fabs(value) <= last_second ? (time_t)value : 0;
    struct tm parts;
    if (column->kind != COLUMN_DATE || !gmtime_r(&seconds, &parts) ||
        !strftime(text.text, sizeof text.text, "%Y-%m-%d %H:%M", &parts))
        snprintf(text.text, sizeof text.text, "%.*g", column->offset == 0 ? 6 : 12, value);
    return text;
}

Hint describe_outside(const Predictor *predictor, const float *cells, Outside outside) {
    const Domain *domain = &predictor->extras.domain;
    int i = outside.column;
    const SchemaColumn *column = &predictor->schema.inputs[i];
    const char *name = predictor->schema.input_names.items[i];
    ShortText cell = format_cell(column, cells[i]), least = format_cell(column, domain->least[i]);
    Hint hint;
    char *text = hint.text;
    if (outside.kind == OUTSIDE_GAP)
        snprintf(text, sizeof hint, "%.100s has a gap, and never had one", name);
    else if (outside.kind == OUTSIDE_CLOUD)
        snprintf(text, sizeof hint, "%.100s is %s, which it never was beside such other inputs", name,
                 cell.text);
    else if (column->kind == COLUMN_CATEGORY)
        snprintf(text, sizeof hint, "%.100s has a level that it never had", name);
    else if (domain->least[i] == domain->most[i])
        snprintf(text, sizeof hint, "%.100s is %s, and was always %s", name, cell.text, least.text);
    else
        snprintf(text, sizeof hint, "%.100s is %s, and was from %s to %s", name, cell.text, least.text,
                 format_cell(column, domain->most[i]).text);
    return hint;
}
